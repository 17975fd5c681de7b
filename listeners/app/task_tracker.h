#pragma once

#include <map>
#include <unordered_map>

#include "bus/events/core_events.h"
#include "listeners/app/retention.h"
#include "listeners/live/anomaly_log.h"
#include "listeners/live/publisher.h"
#include "listeners/live/sparse_bitset.h"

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

// Holds running tasks and hands finished ones to the store, where each appears once.
// What it is built with must outlive it. Use from one thread at a time.
class TaskTracker {
 public:
  TaskTracker(Publisher& publisher, AnomalyLog& anomalies, Retention& retention);

  void Start(const TaskStart& event);
  // Returns what the heartbeat adds to the task's metrics, or nullopt if it is not running.
  std::optional<TaskMetrics> Report(const TaskProgress& progress);
  TaskDelta Finish(const TaskEnd& event);
  // Frees what is held for a stage that is no longer open, unless tasks of it still run.
  void ReleaseStage(StageKey stage);

 private:
  // The running tasks of one stage, which are one record.
  class RunningTasks final : public LiveEntity {
   public:
    RunningTasks(TaskTracker& tracker, StageKey stage)
        : LiveEntity(tracker.publisher_),
          retention(tracker.publisher_.writer(), stage, tracker.retention_.limits().tasks),
          tracker_(tracker),
          stage_(stage) {}

    StageKey stage() const { return stage_; }
    std::int64_t count = 0;
    bool in_store = false;
    TaskRetention retention;

   private:
    void WriteTo(StatusWriter& writer) override;

    TaskTracker& tracker_;
    const StageKey stage_;
  };

  struct LiveTask {
    RunningTasks* group = nullptr;
    bool in_store = false;
    TaskData data;
  };

  Publisher& publisher_;
  AnomalyLog& anomalies_;
  Retention& retention_;
  std::map<StageKey, RunningTasks> groups_;
  std::unordered_map<std::int64_t, LiveTask> running_;
  decltype(running_)::node_type spare_;  // Of a task that has ended, for the next that starts.
  SparseBitset started_;
};

}  // namespace afterglow
