#include "listeners/app/task_tracker.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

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
  // Most tasks end between two of their executor's measurements, and report only zeros.
  if (std::reduce(sample.begin(), sample.end(), std::int64_t{0}, std::bit_or()) == 0) return;
  for (std::size_t slot = 0; slot < sample.size(); ++slot) {
    (*peaks)[slot] = std::max((*peaks)[slot], sample[slot]);
  }
}

namespace {

// Replaces the task's metrics, and sets `growth` to how much they grew.
void ReplaceMetrics(TaskData& task, const TaskMetrics& metrics,
                    std::optional<TaskMetrics>& growth) {
  if (task.metrics) {
    growth = Difference(metrics, *task.metrics);
  } else {
    growth = metrics;
  }
  task.metrics = metrics;
}

}  // namespace

TaskTracker::TaskTracker(Publisher& publisher, AnomalyLog& anomalies, Retention& retention)
    : publisher_(publisher), anomalies_(anomalies), retention_(retention) {
  if (retention.limits().tasks) publisher.writer().HoldTaskBlocks();
}

void TaskTracker::Start(const TaskStart& event) {
  if (!started_.Insert(event.info.id)) {
    anomalies_.Add(AnomalyKind::kUnpairedEvent, "TaskStart",
                   fmt::format("task {} had started already", event.info.id));
    return;
  }
  RunningTasks& group = groups_.try_emplace(event.stage, *this, event.stage).first->second;
  ++group.count;
  group.Touch();
  group.retention.TaskStarted();
  if (spare_) spare_.key() = event.info.id;
  LiveTask& task = spare_ ? running_.insert(std::exchange(spare_, {})).position->second
                          : running_[event.info.id];
  task.group = &group;
  task.in_store = false;
  task.data.info = event.info;
  task.data.metrics.reset();
  task.data.end_reason.reset();
  task.data.error.reset();
}

std::optional<TaskMetrics> TaskTracker::Report(const TaskProgress& progress) {
  const auto found = running_.find(progress.task_id);
  if (found == running_.end()) return std::nullopt;
  found->second.group->Touch();
  std::optional<TaskMetrics> growth;
  ReplaceMetrics(found->second.data, progress.metrics, growth);
  return growth;
}

TaskDelta TaskTracker::Finish(const TaskEnd& event) {
  TaskDelta delta(event);
  const auto found = running_.find(event.info.id);
  if (found == running_.end()) {
    if (event.reason != TaskEndReason::kResubmitted) {
      anomalies_.AddUnpaired("TaskEnd", "task", event.info.id);
    }
    return delta;
  }
  LiveTask& task = found->second;
  task.data.info = event.info;
  task.data.end_reason = event.reason;
  task.data.error = event.error;
  ReplaceMetrics(task.data, event.metrics, delta.metrics);
  const std::int64_t block = publisher_.writer().AddTask(task.group->stage(), task.data);
  task.group->retention.TaskStored(task.data.info, block);
  retention_.AddTaskBlock(task.group->stage(), block);

  --task.group->count;
  // The commit that shows the task finished must not also show it running.
  if (task.in_store) task.group->TouchUrgently();
  spare_ = running_.extract(found);
  return delta;
}

void TaskTracker::ReleaseStage(StageKey stage) {
  const auto found = groups_.find(stage);
  if (found == groups_.end() || found->second.count > 0) return;
  found->second.Publish();
  groups_.erase(found);
  publisher_.writer().SealTasks(stage);
}

void TaskTracker::RunningTasks::WriteTo(StatusWriter& writer) {
  if (count == 0 && !in_store) return;
  std::vector<const TaskData*> tasks;
  for (auto& [id, task] : tracker_.running_) {
    if (task.group != this) continue;
    task.in_store = true;
    tasks.push_back(&task.data);
  }
  std::ranges::sort(tasks, {}, [](const TaskData* task) { return task->info.id; });
  writer.SetRunningTasks(stage_, tasks);
  in_store = !tasks.empty();
}

}  // namespace afterglow
