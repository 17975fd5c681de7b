#include "listeners/sql/live_execution.h"

#include <algorithm>

#include "listeners/sql/plan_graph.h"

namespace afterglow {

LiveExecution::LiveExecution(Publisher& publisher, const SqlExecutionStart& event,
                             Properties modified_configs)
    : summary_(publisher), plan_(publisher), metrics_(std::in_place, publisher, summary_.data) {
  summary_.data = {.id = event.execution_id,
                   .root_id = event.root_execution_id,
                   .description = event.description,
                   .details = event.details,
                   .submission_time = event.time,
                   .modified_configs = std::move(modified_configs)};
  summary_.Touch();
  SetPlan(event.plan, event.plan_text);
}

LiveExecution::LiveExecution(Publisher& publisher, SqlExecution closed)
    : summary_(publisher), plan_(publisher), reopened_(true) {
  summary_.data = std::move(closed);
  for (const std::int32_t id : summary_.data.stage_ids) listed_stages_.Insert(id);
}

void LiveExecution::SetPlan(const SparkPlanInfo& plan, const std::string& text) {
  plan_.data = BuildPlanGraph(plan, std::move(plan_.data));
  plan_.data.execution_id = summary_.data.id;
  plan_.data.text = text;
  plan_.Touch();
  has_new_plan_ = true;
  for (const PlanNode& node : plan_.data.nodes) AddMetrics(node.metrics);
}

void LiveExecution::AddMetrics(std::span<const SqlMetricDef> metrics) {
  if (metrics_) LearnMetrics(*metrics_->known, metrics);
}

void LiveExecution::AddDriverUpdates(std::span<const AccumulatorUpdate> updates) {
  if (!metrics_) return;
  metrics_->driver_updates.insert(metrics_->driver_updates.end(), updates.begin(), updates.end());
  metrics_->Touch();
}

void LiveExecution::StartJob(const JobStart& event, StageValuesIndex& index) {
  summary_.data.jobs.push_back({.id = event.job_id});
  ++running_jobs_;
  for (const StageDescription& stage : event.stages) {
    const std::int32_t id = stage.info.key.id;
    if (listed_stages_.Insert(id)) summary_.data.stage_ids.push_back(id);
    if (!metrics_ || metrics_->known->empty()) continue;
    // As in Spark, listing a stage again wipes what was gathered, for every execution that has it.
    StageValues fresh({.id = id}, stage.info.num_tasks, metrics_->known);
    std::shared_ptr<StageValues> values = index[id].values.lock();
    if (values) {
      *values = std::move(fresh);
    } else {
      values = std::make_shared<StageValues>(std::move(fresh));
    }
    index[id] = {values, summary_.data.id};
    metrics_->stages[id] = std::move(values);
  }
  MetricsChanged();
  UpdateStatus();
}

void LiveExecution::EndJob(const JobEnd& event) {
  std::vector<SqlJob>& jobs = summary_.data.jobs;
  const auto job = std::ranges::find(jobs.rbegin(), jobs.rend(), event.job_id, &SqlJob::id);
  if (job == jobs.rend()) return;
  job->status = event.failure ? JobStatus::kFailed : JobStatus::kSucceeded;
  --running_jobs_;
  UpdateStatus();
}

void LiveExecution::End(const SqlExecutionEnd& event) {
  summary_.data.completion_time = event.time;
  summary_.data.error = event.error;
  UpdateStatus();
  if (!metrics_) return;
  metrics_->Publish();
  metrics_.reset();
}

void LiveExecution::MetricsChanged() {
  if (metrics_) metrics_->Touch();
}

SqlExecution LiveExecution::Close() {
  if (has_new_plan_) plan_.Publish();
  summary_.Publish();
  return std::move(summary_.data);
}

void LiveExecution::UpdateStatus() {
  SqlExecution& data = summary_.data;
  summary_.Touch();
  if (!data.completion_time) return;
  // Old logs have no error text, and Spark forgets it on reopening: the jobs decide.
  const bool failed = data.error && !reopened_
                          ? !data.error->empty()
                          : std::ranges::count(data.jobs, JobStatus::kFailed, &SqlJob::status) > 0;
  data.status = failed ? SqlStatus::kFailed : SqlStatus::kCompleted;
}

}  // namespace afterglow
