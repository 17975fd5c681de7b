#include "tools/history/scan_schedule.h"

#include <algorithm>

#include "tools/history/history_provider.h"

namespace afterglow {

bool ScanSchedule::BeginScan() {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, rested_, [&] { return stopped_; });
  changed_.wait_until(lock, due_, [&] { return stopped_ || wanted_; });
  wanted_ = false;
  started_ = Time::now();
  ++begun_;
  return !stopped_;
}

void ScanSchedule::EndScan() {
  const std::lock_guard lock(mutex_);
  const Time::time_point now = Time::now();
  due_ = now + interval_;
  // Capped, since a first scan that opened every log says little of the next.
  rested_ = now + std::min<Time::duration>(4 * (now - started_), std::chrono::seconds(2));
  ++ended_;
  changed_.notify_all();
}

void ScanSchedule::AwaitFreshScan(std::chrono::milliseconds patience,
                                  const std::function<bool()>& enough) {
  constexpr std::chrono::milliseconds kPoll(20);
  const Time::time_point deadline = Time::now() + patience;
  std::unique_lock lock(mutex_);
  const std::int64_t fresh = begun_ + 1;
  wanted_ = true;
  changed_.notify_all();
  while (ended_ < fresh && Time::now() < deadline && !enough()) {
    if (stopped_) throw ServiceStopping();
    changed_.wait_for(lock, kPoll);
  }
}

void ScanSchedule::Stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  changed_.notify_all();
}

}  // namespace afterglow
