#pragma once

#include <map>
#include <set>

#include "listeners/app/live_stage.h"
#include "listeners/app/retention.h"

namespace afterglow {

// Holds the open stages and the scheduling pools, and writes each stage's operation graph.
class StageTracker {
 public:
  StageTracker(Publisher& publisher, Retention& retention)
      : publisher_(publisher), retention_(retention) {}

  void AddJob(const JobStart& event, const std::shared_ptr<LiveJob>& job);
  void Submit(const StageSubmitted& event, LiveJobs jobs);
  void Complete(LiveStage& stage, const StageInfo& info);
  // Closes an ended stage with its last straggler. Returns whether the stage is closed.
  bool TaskEnded(const TaskEnd& event, const TaskDelta& delta);
  // Closes, as skipped, the stages that an ending job never submitted.
  void SkipPending(LiveJob& job);

  // Null if the stage is not open.
  LiveStage* Find(StageKey key);
  // When the oldest open stage was submitted: 0 if one is still pending, nullopt if none is open.
  std::optional<Millis> EarliestSubmission() const;

 private:
  LiveStage& Open(const StageDescription& stage);
  // Writes the stage and forgets it.
  void Close(LiveStage& stage);
  void SetActiveInPool(const StageData& stage, bool active);

  Publisher& publisher_;
  Retention& retention_;
  std::map<StageKey, LiveStage> open_;
  std::map<std::string, LiveRecord<PoolData>> pools_;
  SparseBitset has_graph_;
  SparseBitset submitted_;
};

}  // namespace afterglow
