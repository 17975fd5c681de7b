#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>

namespace afterglow {

// A set of numbers that is small when they are dense, and whose size no single number can drive.
// Use from one thread at a time.
class SparseBitset {
 public:
  // Returns whether the number is new.
  bool Insert(std::int64_t number) {
    if (const std::int64_t index = number >> kWordBits; index != latest_index_) {
      if (latest_ != 0) words_[latest_index_] = latest_;
      latest_ = WordAt(index);
      latest_index_ = index;
    }
    return (std::exchange(latest_, latest_ | Bit(number)) & Bit(number)) == 0;
  }

  bool Contains(std::int64_t number) const {
    return (WordAt(number >> kWordBits) & Bit(number)) != 0;
  }

 private:
  static constexpr int kWordBits = 6;
  static std::uint64_t Bit(std::int64_t number) { return std::uint64_t{1} << (number & 63); }

  std::uint64_t WordAt(std::int64_t index) const {
    if (index == latest_index_) return latest_;
    const auto found = words_.find(index);
    return found == words_.end() ? 0 : found->second;
  }

  std::unordered_map<std::int64_t, std::uint64_t> words_;
  // Numbers mostly come in order, so the word last changed is held here, and is stale there.
  std::int64_t latest_index_ = 0;
  std::uint64_t latest_ = 0;
};

// One number for a pair, such as a stage and a task index, that stays dense in `low`.
constexpr std::int64_t PackPair(std::int32_t high, std::int32_t low) {
  return (std::int64_t{high} << 32) | static_cast<std::uint32_t>(low);
}

}  // namespace afterglow
