#pragma once

#include <map>
#include <unordered_map>

#include "listeners/app/retention.h"
#include "listeners/app/task_delta.h"
#include "listeners/app/task_retention.h"
#include "listeners/live/anomaly_log.h"
#include "listeners/live/publisher.h"
#include "listeners/live/sparse_bitset.h"

namespace afterglow {

// Holds running tasks and hands finished ones to the store, where each appears once.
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
  SparseBitset started_;
};

}  // namespace afterglow
