#include "listeners/sql/sql_app_status_listener.h"

#include <algorithm>
#include <deque>

#include "listeners/live/eviction_queue.h"
#include "listeners/live/job_properties.h"
#include "listeners/sql/live_execution.h"

namespace afterglow {

// Holds the open executions and routes each event to the one that it concerns.
class SQLAppStatusListener::ExecutionTracker {
 public:
  ExecutionTracker(Publisher& publisher, AnomalyLog& anomalies, Redactor redactor,
                   std::optional<std::int64_t> limit)
      : publisher_(publisher),
        anomalies_(anomalies),
        redactor_(std::move(redactor)),
        limit_(limit) {}

  template <class Other>
  void On(const Other&) {}

  void On(const SqlExecutionStart& event) {
    Properties configs = event.modified_configs;
    redactor_.Redact(configs);
    std::ranges::sort(configs);
    open_.erase(event.execution_id);
    open_.try_emplace(event.execution_id, publisher_, event, std::move(configs));
  }

  void On(const SqlAdaptiveExecutionUpdate& event) {
    Reopen(event.execution_id);
    if (LiveExecution* execution = Find(event.execution_id, "SQLAdaptiveExecutionUpdate")) {
      execution->SetPlan(event.plan, event.plan_text);
      CloseIfOver(*execution);
    }
  }

  void On(const SqlAdaptiveMetricUpdates& event) {
    if (LiveExecution* execution = Find(event.execution_id, "SQLAdaptiveSQLMetricUpdates")) {
      execution->AddMetrics(event.metrics);
    }
  }

  void On(const DriverAccumUpdates& event) {
    if (LiveExecution* execution = Find(event.execution_id, "DriverAccumUpdates")) {
      execution->AddDriverUpdates(event.updates);
    }
  }

  void On(const SqlExecutionEnd& event) {
    if (LiveExecution* execution = Find(event.execution_id, "SQLExecutionEnd")) {
      execution->End(event);
      if (!CloseIfOver(*execution)) Count(execution->summary());
    }
  }

  void On(const JobStart& event) {
    const std::optional<std::int64_t> id = SqlExecutionIdOf(event.properties);
    if (!id || execution_of_job_.contains(event.job_id)) return;
    Reopen(*id);
    if (LiveExecution* execution = Find(*id, "JobStart")) {
      execution->StartJob(event, stages_);
      execution_of_job_[event.job_id] = *id;
      Count(execution->summary());
    }
  }

  void On(const JobEnd& event) {
    const auto link = execution_of_job_.extract(event.job_id);
    if (!link) return;
    if (LiveExecution* execution = Find(link.mapped(), "JobEnd")) {
      execution->EndJob(event);
      CloseIfOver(*execution);
    }
  }

  void On(const StageSubmitted& event) {
    if (StageValues* values = ChangeStage(event.stage.info.key.id))
      values->Submit(event.stage.info);
  }

  void On(const TaskStart& event) {
    if (StageValues* values = ChangeAttempt(event.stage)) values->TaskStarted(event.info);
  }

  void On(const TaskEnd& event) {
    if (StageValues* values = ChangeAttempt(event.stage)) values->TaskEnded(event);
  }

  void On(const ExecutorMetricsUpdate& event) {
    for (const TaskProgress& progress : event.tasks) {
      if (StageValues* values = ChangeAttempt(progress.stage)) values->TaskReported(progress);
    }
  }

 private:
  // A late job can reopen this many closed executions, which is all that Spark keeps by default.
  static constexpr std::size_t kReopenable = 1000;

  // Null, and counted as an anomaly, if the execution is not open.
  LiveExecution* Find(std::int64_t id, std::string_view event_type) {
    if (const auto found = open_.find(id); found != open_.end()) return &found->second;
    anomalies_.AddUnpaired(event_type, "SQL execution", id);
    return nullptr;
  }

  void Reopen(std::int64_t id) {
    if (open_.contains(id)) return;
    const auto found = std::ranges::find(closed_, id, &SqlExecution::id);
    if (found == closed_.end()) return;
    open_.try_emplace(id, publisher_, std::move(*found));
    closed_.erase(found);
  }

  // Returns whether it was over.
  bool CloseIfOver(LiveExecution& execution) {
    if (!execution.IsOver()) return false;
    const SqlExecution& closed = closed_.emplace_front(execution.Close());
    open_.erase(closed.id);
    for (const std::int32_t id : closed.stage_ids) {
      const auto stage = stages_.find(id);
      if (stage != stages_.end() && stage->second.values.expired()) stages_.erase(stage);
    }
    if (closed_.size() > kReopenable) closed_.pop_back();
    Count(closed);
    return true;
  }

  // Called where Spark's replay stores an execution, so that the survivors are the same at every
  // update period. Only a new one evicts others, and only the excess. It may free `execution`.
  void Count(const SqlExecution& execution) {
    if (!limit_ || !counted_.Set(execution.id, execution.completion_time)) return;
    for (const std::int64_t id : counted_.Take(counted_.size() - *limit_)) {
      if (open_.contains(id)) continue;  // It counts again when it closes.
      publisher_.writer().Delete<SqlExecution>(id);
      publisher_.writer().Delete<SqlPlan>(id);
      LiveMetrics::Delete(publisher_, id);
      std::erase_if(closed_, [id](const SqlExecution& closed) { return closed.id == id; });
    }
  }

  // The values of a stage that an execution follows, marked as changed; else null.
  StageValues* ChangeStage(std::int32_t stage_id) {
    const auto stage = stages_.find(stage_id);
    if (stage == stages_.end()) return nullptr;
    if (const auto owner = open_.find(stage->second.execution_id); owner != open_.end()) {
      owner->second.MetricsChanged();
    }
    return stage->second.values.lock().get();
  }

  StageValues* ChangeAttempt(StageKey key) {
    StageValues* values = ChangeStage(key.id);
    return values != nullptr && values->key() == key ? values : nullptr;
  }

  Publisher& publisher_;
  AnomalyLog& anomalies_;
  const Redactor redactor_;
  const std::optional<std::int64_t> limit_;
  EvictionQueue<std::int64_t> counted_;
  std::map<std::int64_t, LiveExecution> open_;
  std::deque<SqlExecution> closed_;  // The latest first.
  std::map<std::int32_t, std::int64_t> execution_of_job_;
  StageValuesIndex stages_;
};

SQLAppStatusListener::SQLAppStatusListener(Publisher& publisher, AnomalyLog& anomalies,
                                           const Redactor& redactor, const RetentionLimits& limits)
    : executions_(
          std::make_unique<ExecutionTracker>(publisher, anomalies, redactor, limits.executions)) {}

SQLAppStatusListener::~SQLAppStatusListener() = default;

void SQLAppStatusListener::OnEvent(const Event& event) {
  std::visit([this](const auto& typed) { executions_->On(typed); }, event);
}

}  // namespace afterglow
