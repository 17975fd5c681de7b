#pragma once

#include <map>
#include <memory>

#include "listeners/sql/live_metrics.h"

namespace afterglow {

// Finds the values of a stage id for as long as an execution holds them.
struct FollowedStage {
  std::weak_ptr<StageValues> values;
  std::int64_t execution_id = 0;  // The last to list the stage.
};
using StageValuesIndex = std::map<std::int32_t, FollowedStage>;

// One open SQL execution: its summary, its plan and its metrics, each written on its own.
class LiveExecution {
 public:
  LiveExecution(Publisher& publisher, const SqlExecutionStart& event, Properties modified_configs);
  // Reopens a closed execution for a late job. Its plan and metrics stay as they are.
  LiveExecution(Publisher& publisher, SqlExecution closed);

  void SetPlan(const SparkPlanInfo& plan, const std::string& text);
  void AddMetrics(std::span<const SqlMetricDef> metrics);
  void AddDriverUpdates(std::span<const AccumulatorUpdate> updates);
  void StartJob(const JobStart& event, StageValuesIndex& index);
  void EndJob(const JobEnd& event);
  // Freezes the metrics.
  void End(const SqlExecutionEnd& event);
  void MetricsChanged();

  const SqlExecution& summary() const { return summary_.data; }
  // Whether its own end and those of all its jobs have been seen, in any order.
  bool IsOver() const { return summary_.data.completion_time && running_jobs_ == 0; }
  // Writes it for the last time.
  SqlExecution Close();

 private:
  void UpdateStatus();

  LiveRecord<SqlExecution> summary_;
  LiveRecord<SqlPlan> plan_;
  std::optional<LiveMetrics> metrics_;  // Absent once they are frozen.
  SparseBitset listed_stages_;
  std::int64_t running_jobs_ = 0;
  bool has_new_plan_ = false;
  bool reopened_ = false;
};

}  // namespace afterglow
