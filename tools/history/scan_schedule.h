#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>

namespace afterglow {

// When to scan: at once, then periodically, and sooner if someone waits for it. However many ask,
// the scanner rests between scans. Any thread may use it.
class ScanSchedule {
 public:
  explicit ScanSchedule(std::chrono::milliseconds interval) : interval_(interval) {}

  // For the scanning thread. Waits until a scan is due; false once stopped.
  bool BeginScan();
  void EndScan();

  // Waits for a scan that starts after this call to end, or for `enough` to hold.
  // Throws ServiceStopping.
  void AwaitFreshScan(std::chrono::milliseconds patience, const std::function<bool()>& enough);
  void Stop();

 private:
  using Time = std::chrono::steady_clock;

  const std::chrono::milliseconds interval_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Time::time_point started_;
  Time::time_point due_;
  Time::time_point rested_;
  std::int64_t begun_ = 0;
  std::int64_t ended_ = 0;
  bool wanted_ = false;
  bool stopped_ = false;
};

}  // namespace afterglow
