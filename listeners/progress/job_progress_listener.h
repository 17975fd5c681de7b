#pragma once

#include "bus/dispatch/spark_listener.h"
#include "listeners/progress/status_tracker.h"

namespace afterglow {

// Keeps an application's progress in memory: what is open, a limited number of what has ended, and
// a bit for each stage seen. It needs no store, and is meant for a queue of its own.
class JobProgressListener final : public SparkListener {
 public:
  static constexpr std::string_view kQueue = "jobProgress";

  explicit JobProgressListener(const ProgressLimits& limits = {});

  void OnEvent(const Event& event) override;

  StatusTracker tracker() const { return StatusTracker(state_); }

 private:
  const std::shared_ptr<ProgressState> state_;
};

}  // namespace afterglow
