#pragma once

// Private to listeners/progress.

#include <map>

#include "listeners/live/eviction_queue.h"
#include "listeners/progress/progress.h"
#include "store/model/application.h"
#include "store/model/executor.h"

namespace afterglow {

// Stands where the store would: the last snapshot of each entity, within the limits.
class ProgressView {
 public:
  explicit ProgressView(const ProgressLimits& limits) : limits_(limits) {}

  void Put(const JobData& job);
  void Put(const StageData& stage);
  void Put(const ExecutorData& executor);
  void Put(const PoolData& pool) { pools_[pool.name] = pool; }

  const std::map<std::int32_t, JobData>& jobs() const { return jobs_; }
  const std::map<StageKey, StageProgress>& stages() const { return stages_; }
  const std::map<std::string, ExecutorProgress>& executors() const { return executors_; }
  const std::map<std::string, PoolData>& pools() const { return pools_; }
  const ProgressTotals& totals() const { return totals_; }

  // A job that ended and was evicted may be put again by a straggler, so ends are counted apart.
  void CountJobEnd(JobStatus status);
  void CountTasks(const TaskCounts& change);

 private:
  const ProgressLimits limits_;
  std::map<std::int32_t, JobData> jobs_;
  std::map<StageKey, StageProgress> stages_;
  std::map<std::string, ExecutorProgress> executors_;
  std::map<std::string, PoolData> pools_;
  EvictionQueue<std::int32_t> ended_jobs_;
  EvictionQueue<StageKey> ended_stages_;
  EvictionQueue<std::string> dead_executors_;
  ProgressTotals totals_;
};

}  // namespace afterglow
