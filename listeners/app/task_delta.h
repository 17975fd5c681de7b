#pragma once

#include "bus/events/core_events.h"

namespace afterglow {

inline constexpr TaskCounts kTaskStarted = {.started = 1, .active = 1};

// What one task's end adds to the totals that it belongs to.
struct TaskDelta {
  explicit TaskDelta(const TaskEnd& event);

  TaskCounts counts;
  Millis duration = 0;
  // Beyond what heartbeats have reported. Absent if the task's start was not seen.
  std::optional<TaskMetrics> metrics;
};

void AddTo(TaskCounts& total, const TaskCounts& more);

// Takes the greater of each metric.
void RaisePeaks(std::optional<ExecutorMetrics>& peaks, const ExecutorMetrics& sample);

}  // namespace afterglow
