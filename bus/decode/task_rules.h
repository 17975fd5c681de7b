#pragma once

// Private to bus/decode: what the general decoder and the shortcut for task events have in common.

#include "store/model/task.h"

namespace afterglow {

// How the names of the accumulators that repeat a task's metrics begin.
inline constexpr std::string_view kTaskMetricPrefix = "internal.metrics.";

inline TaskStatus StatusOf(const TaskInfo& info, bool failed, bool killed) {
  if (info.finish_time == 0) {
    return info.result_fetch_time == 0 ? TaskStatus::kRunning : TaskStatus::kGetResult;
  }
  if (failed) return TaskStatus::kFailed;
  return killed ? TaskStatus::kKilled : TaskStatus::kSuccess;
}

}  // namespace afterglow
