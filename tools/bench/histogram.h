#pragma once

#include <cstdint>
#include <map>

namespace afterglow {

// Counts values cut to three significant digits, so that memory does not follow their number.
class Histogram {
 public:
  // `value` must not be negative.
  void Add(std::int64_t value) {
    std::int64_t unit = 1;
    while (value / unit >= 1000) unit *= 10;
    ++counts_[value - value % unit];
    ++size_;
  }

  std::int64_t size() const { return size_; }

  // The least value that `percent` of them do not exceed; 0 if there is none.
  std::int64_t Percentile(int percent) const {
    std::int64_t seen = 0;
    for (const auto& [value, count] : counts_) {
      seen += count;
      if (seen * 100 >= size_ * percent) return value;
    }
    return 0;
  }

 private:
  std::map<std::int64_t, std::int64_t> counts_;
  std::int64_t size_ = 0;
};

}  // namespace afterglow
