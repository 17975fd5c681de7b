#pragma once

#include <memory>

#include "listeners/progress/progress.h"
#include "store/model/application.h"

namespace afterglow {

class ProgressState;

// Reads what a JobProgressListener has heard, and may outlive it. Cheap to copy; any thread may use
// it. Each answer is a copy, taken between two events. Lists are in order of id.
class StatusTracker {
 public:
  explicit StatusTracker(std::shared_ptr<ProgressState> state) : state_(std::move(state)) {}

  // Its `source` is left empty.
  AttemptSummary Application() const;
  ProgressTotals Totals() const;

  // Nullopt if it is unknown or no longer retained.
  std::optional<JobData> Job(std::int32_t id) const;
  std::vector<JobData> Jobs(std::optional<JobStatus> status = std::nullopt) const;
  // With nullopt, the jobs that are in no group.
  std::vector<std::int32_t> JobIdsInGroup(const std::optional<std::string>& group) const;

  std::optional<StageProgress> Stage(StageKey key) const;
  std::vector<StageProgress> Stages(std::optional<StageStatus> status = std::nullopt) const;
  // The pools that have had a stage.
  std::vector<PoolData> Pools() const;

  std::vector<ExecutorProgress> Executors() const;

 private:
  std::shared_ptr<ProgressState> state_;
};

}  // namespace afterglow
