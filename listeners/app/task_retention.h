#pragma once

#include <optional>
#include <set>

#include "store/status/status_writer.h"

namespace afterglow {

// Holds one stage attempt to its limit of tasks, and does nothing if there is none. Started tasks
// count; only finished ones go, the earliest first.
class TaskRetention {
 public:
  // `writer` must outlive it, and hold task blocks if there is a limit.
  TaskRetention(StatusWriter& writer, StageKey stage, std::optional<std::int64_t> limit)
      : writer_(writer), stage_(stage), limit_(limit) {}

  void TaskStarted();
  void TaskStored(const TaskInfo& task, std::int64_t block) {
    if (limit_) finished_.insert({task.finish_time, task.id, block});
  }

 private:
  struct FinishedTask {
    Millis finish_time;
    std::int64_t id;
    std::int64_t block;
    auto operator<=>(const FinishedTask&) const = default;
  };

  StatusWriter& writer_;
  const StageKey stage_;
  const std::optional<std::int64_t> limit_;
  std::int64_t counted_ = 0;
  std::set<FinishedTask> finished_;
};

}  // namespace afterglow
