#pragma once

// What a stage's record does not say, but the records around it do. Every call throws StoreError.

#include <map>
#include <set>

#include "store/status/status_reader.h"

namespace afterglow {

// When an executor is lost, Spark counts each task that had succeeded on it as failed too, and runs
// it again. The task's own row still says that it succeeded.
struct Resubmissions {
  std::set<std::int64_t> task_ids;
  std::map<std::string, std::int64_t> by_executor;
};
Resubmissions ResubmissionsIn(const StatusReader& reader, const StageData& stage);

// For a later attempt, the stage attempt whose failure made Spark run this one.
std::optional<StageData> CauseOfRetry(const StatusReader& reader, const StageData& stage);

// The attempt of each parent that had begun last when this one began.
std::vector<StageKey> ParentsOf(const StatusReader& reader, const StageData& stage);

// For a skipped stage, the job that failed before it could run; nullopt if it was not needed.
std::optional<std::int32_t> JobThatFailedFirst(const StatusReader& reader, const StageData& stage);

// By id. Spark sums up for an executor only once a task has ended, so those that only have running
// tasks are added.
std::vector<StageExecutorSummary> ExecutorsOf(const StatusReader& reader, StageKey stage);

}  // namespace afterglow
