#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace afterglow {

// A line on standard error that redraws itself, if that is a terminal. Quick work never shows it.
// Use from one thread at a time.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Clear(); }

  // `total` is 0 if it is unknown.
  void Update(std::uint64_t bytes, std::uint64_t total, std::string_view label);
  // Makes way for other output, until the next update.
  void Clear();

 private:
  using SteadyClock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kRedrawPeriod{100};

  SteadyClock::time_point last_drawn_ = SteadyClock::now();
  bool visible_ = false;
};

}  // namespace afterglow
