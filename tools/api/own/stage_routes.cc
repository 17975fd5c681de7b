// One stage with what it belongs to, and the pools that stages run in.

#include <fmt/core.h>

#include "store/model/sql_metrics.h"
#include "tools/analysis/query_plan.h"
#include "tools/analysis/stage_context.h"
#include "tools/api/own/routes.h"
#include "tools/api/routing/json_fields.h"

namespace afterglow {
namespace {

std::optional<std::int64_t> QueryOfStage(const StatusReader& reader, const StageData& stage) {
  for (const std::int32_t id : stage.job_ids) {
    const std::optional<JobData> job = reader.Find<JobData>(id);
    if (job && job->sql_execution_id && reader.Find<SqlExecution>(*job->sql_execution_id)) {
      return job->sql_execution_id;
    }
  }
  return std::nullopt;
}

// Those whose metrics the stage's tasks reported.
void WriteStageOperators(JsonWriter& json, const StatusReader& reader, std::int64_t query,
                         std::int32_t stage_id) {
  const SqlMetrics metrics = reader.Find<SqlMetrics>(query).value_or(SqlMetrics());
  const auto fed_by_stage = [&](const SqlMetricDef& metric) {
    const SqlMetricValue* value = FindSqlMetric(metrics, metric.accumulator_id);
    return value != nullptr && std::ranges::count(value->stage_ids, stage_id) > 0;
  };
  json.Array(reader.Find<SqlPlan>(query).value_or(SqlPlan()).nodes, [&](const PlanNode& node) {
    if (node.is_cluster || std::ranges::none_of(node.metrics, fed_by_stage)) return;
    json.BeginObject();
    json.Field("nodeId", node.id);
    json.Field("name", OperatorName(node));
    json.EndObject();
  });
}

void WriteStageExecutor(JsonWriter& json, const StatusReader& reader,
                        const StageExecutorSummary& summary, std::int64_t resubmitted) {
  const auto executor = reader.Find<ExecutorData>(summary.executor_id).value_or(ExecutorData());
  json.BeginObject();
  json.Field("id", summary.executor_id);
  json.Field("hostPort", executor.host_port);
  WriteMapField(json, "logs", executor.logs);
  json.Field("excluded", summary.excluded);
  json.Field("taskTime", summary.task_time);
  json.Field("completedTasks", summary.tasks.completed);
  json.Field("failedTasks", summary.tasks.failed);
  json.Field("killedTasks", summary.tasks.killed);
  json.Field("activeTasks", summary.tasks.active);
  json.Field("resubmittedTasks", resubmitted);
  json.Key("metrics").BeginObject();
  WriteMetricFields(json, summary.metrics);
  json.EndObject();
  json.Key("peaks").BeginObject();
  for (std::size_t slot = 0; summary.peak_metrics && slot < kExecutorMetrics.size(); ++slot) {
    const std::int64_t peak = (*summary.peak_metrics)[slot];
    if (peak > 0) json.Field(kExecutorMetrics[slot], peak);
  }
  json.EndObject();
  json.EndObject();
}

void WriteStageContext(JsonWriter& json, const StatusReader& reader, const StageData& stage) {
  const auto write_key = [&](StageKey key) {
    json.Field("id", key.id);
    json.Field("attempt", key.attempt);
  };
  json.Key("parents").Array(ParentsOf(reader, stage), [&](StageKey parent) {
    json.BeginObject();
    write_key(parent);
    json.EndObject();
  });
  if (const std::optional<StageData> failed = CauseOfRetry(reader, stage)) {
    json.Key("retriedAfter").BeginObject();
    write_key(failed->info.key);
    json.Field("failureReason", failed->info.failure_reason);
    json.EndObject();
  }
  json.Field("failedJobId", JobThatFailedFirst(reader, stage));
}

void WriteStageDetails(JsonWriter& json, const StatusReader& reader, const StageData& stage) {
  const StageInfo& info = stage.info;
  json.Field("details", info.details);
  json.Field("failureReason", info.failure_reason);
  json.Field("firstTaskLaunchTime", stage.first_task_launch_time);
  json.Field("resourceProfileId", info.resource_profile_id);
  if (stage.speculation) json.Field("speculativeTasks", stage.speculation->started);
  json.Key("jobIds").Array(stage.job_ids);
  json.Key("parentIds").Array(info.parent_ids);
  if (const std::optional<std::int64_t> query = QueryOfStage(reader, stage)) {
    json.Field("executionId", *query);
    WriteStageOperators(json.Key("operators"), reader, *query, info.key.id);
  }
  WriteCountsField(json, "localities", stage.localities);
  WriteCountsField(json, "killReasons", stage.kill_reasons);
  json.Key("metrics").BeginObject();
  WriteMetricFields(json, stage.metrics);
  json.EndObject();
  WriteAccumulatorsField(json, info.accumulators);
  WriteStageContext(json, reader, stage);
  Resubmissions resubmitted = ResubmissionsIn(reader, stage);
  json.Field("resubmittedTasks", resubmitted.task_ids.size());
  json.Key("executors").Array(ExecutorsOf(reader, info.key), [&](const StageExecutorSummary& each) {
    WriteStageExecutor(json, reader, each, resubmitted.by_executor[each.executor_id]);
  });
}

Response GetStageDetails(const Request& request, const OpenAttempt& attempt) {
  const std::int32_t id = request.parameters.Int("{stage}");
  const std::vector<StageData> attempts = RequireStageAttempts(attempt, id);
  const StageKey key = {id, request.parameters.Int("attempt", attempts.back().info.key.attempt)};
  return request.Json([=, stage = RequireStage(attempt, key), now = request.now](JsonWriter& json) {
    json.BeginObject();
    WriteRowFields(json, tables::Stages(), stage, attempt.summary, now);
    json.Key("attempts").Array(attempts, [&](const StageData& each) {
      json.BeginObject();
      json.Field("attempt", each.info.key.attempt);
      json.Field("status", NameOf(each.status));
      json.EndObject();
    });
    WriteStageDetails(json, attempt.reader, stage);
    json.EndObject();
  });
}

Response GetPools(const Request& request, const OpenAttempt& attempt) {
  std::map<std::string, std::map<StageStatus, std::int64_t>> pools;
  attempt.reader.Scan<StageData>(kv::Order::kAscending, [&](const StageData& stage) {
    ++pools[stage.pool][stage.status];
    return true;
  });
  return request.Json([pools = std::move(pools)](JsonWriter& json) {
    json.Array(pools, [&](const auto& pool) {
      json.BeginObject();
      json.Field("name", pool.first);
      WriteStatusesField(json, pool.second);
      json.EndObject();
    });
  });
}

}  // namespace

StageData RequireStage(const OpenAttempt& attempt, StageKey key) {
  std::optional<StageData> stage = attempt.reader.Find<StageData>(key.id, key.attempt);
  if (!stage) {
    throw ApiError(kHttpNotFound, fmt::format("unknown stage attempt: {}.{}", key.id, key.attempt));
  }
  return std::move(*stage);
}

void AddStageDetailRoutes(RouteTable& routes) {
  routes.AddForAttempt(kOwnApiRoot, "stages/{stage}", GetStageDetails);
  routes.AddForAttempt(kOwnApiRoot, "pools", GetPools);
}

}  // namespace afterglow
