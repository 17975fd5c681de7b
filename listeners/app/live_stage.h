#pragma once

#include <map>

#include "listeners/app/job_tracker.h"

namespace afterglow {

// Whether it has ended and no straggler is left.
bool IsDrained(const StageData& stage);

// One open attempt of a stage, with what each executor did for it. It passes events on to its jobs.
class LiveStage final : public LiveEntity {
 public:
  using Summaries = std::map<std::string, LiveRecord<StageExecutorSummary>>;  // By executor id.

  explicit LiveStage(Publisher& publisher) : LiveEntity(publisher), publisher_(publisher) {}

  void ListedBy(const std::shared_ptr<LiveJob>& job, const StageInfo& info);
  void Submit(const StageSubmitted& event, LiveJobs jobs);
  void Complete(const StageInfo& info);
  // Its job ended without submitting it.
  void Skip(LiveJob& job);

  void TaskStarted(const TaskInfo& info);
  void TaskEnded(const TaskEnd& event, const TaskDelta& delta);
  void AddMetrics(const std::string& executor_id, const TaskMetrics& growth);
  void AddPeakSample(const std::string& executor_id, const ExecutorMetrics& sample);
  void Exclude(const std::string& executor_id);

  void PublishWithSummaries();

  const StageData& data() const { return data_; }
  const LiveJobs& jobs() const { return jobs_; }
  const Summaries& summaries() const { return summaries_; }
  std::vector<std::string> ExcludedExecutors() const;

 private:
  void WriteTo(StatusWriter& writer) override;
  // Creates the summary if need be, and marks both it and the stage as changed.
  StageExecutorSummary& ChangeSummary(const std::string& executor_id);

  Publisher& publisher_;
  StageData data_;
  LiveJobs jobs_;
  SparseBitset completed_indices_;
  std::array<std::int64_t, kEnumNames<Locality>.size()> tasks_by_locality_ = {};
  Summaries summaries_;
};

}  // namespace afterglow
