#include "listeners/app/task_delta.h"

#include <algorithm>

namespace afterglow {
namespace {

TaskCounts CountsOfEnd(TaskEndReason reason) {
  switch (reason) {
    case TaskEndReason::kSuccess:
      return {.active = -1, .completed = 1};
    case TaskEndReason::kTaskKilled:
    case TaskEndReason::kTaskCommitDenied:
      return {.active = -1, .killed = 1};
    case TaskEndReason::kResubmitted:  // A second end, of a task whose output was lost.
      return {.failed = 1};
    default:
      return {.active = -1, .failed = 1};
  }
}

}  // namespace

TaskDelta::TaskDelta(const TaskEnd& event) : counts(CountsOfEnd(event.reason)) {
  const TaskInfo& info = event.info;
  if (info.finish_time != 0) duration = WrappingSub(info.finish_time, info.launch_time);
}

void AddTo(TaskCounts& total, const TaskCounts& more) {
  total.started += more.started;
  total.active += more.active;
  total.completed += more.completed;
  total.failed += more.failed;
  total.killed += more.killed;
}

void RaisePeaks(std::optional<ExecutorMetrics>& peaks, const ExecutorMetrics& sample) {
  // A task that failed before its executor measured anything reports a heap of -1.
  if (!peaks && sample[ExecutorSlot("JVMHeapMemory")] < 0) return;
  if (!peaks) peaks.emplace();
  for (std::size_t slot = 0; slot < sample.size(); ++slot) {
    (*peaks)[slot] = std::max((*peaks)[slot], sample[slot]);
  }
}

}  // namespace afterglow
