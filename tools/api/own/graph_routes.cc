// A query with its plan, and the RDDs of stages: what Spark draws but has no route for.

#include <set>

#include "tools/api/own/routes.h"
#include "tools/api/routing/json_fields.h"
#include "tools/api/spark/sql_metric_text.h"

namespace afterglow {
namespace {

// A job's graph takes no further stage once it has this many.
constexpr std::size_t kMostGraphRdds = 5'000;

void WritePlanMetric(JsonWriter& json, const SqlMetricDef& metric, const SqlMetricValue& value) {
  const auto statistic = [&](std::string_view name, std::int64_t number) {
    json.Key(name).BeginObject();
    json.Field("value", number);
    json.Field("text", SqlMetricNumber(metric.type, number));
    json.EndObject();
  };
  json.BeginObject();
  json.Field("name", Trimmed(metric.name));
  json.Field("type", metric.type);
  if (metric.type != "average" || value.count < 2) statistic("total", value.total);
  if (SqlMetricHasSpread(metric.type, value)) {
    statistic("min", value.min);
    statistic("median", value.median);
    statistic("max", value.max);
    if (!value.max_on_driver) {
      json.Field("maxStageId", value.max_stage.id);
      json.Field("maxStageAttemptId", value.max_stage.attempt);
      json.Field("maxTaskId", value.max_task_id);
    }
  }
  json.EndObject();
}

void WriteMeasuredNode(JsonWriter& json, const PlanNode& node, const SqlMetrics& metrics) {
  std::set<std::int32_t> stage_ids;
  json.BeginObject();
  json.Field("id", node.id);
  json.Field("name", Trimmed(node.name));
  json.Field("description", node.description);
  json.Field("isCluster", node.is_cluster);
  json.Field("clusterId", node.cluster_id);
  json.Key("metrics").Array(node.metrics, [&](const SqlMetricDef& metric) {
    const SqlMetricValue* value = FindSqlMetric(metrics, metric.accumulator_id);
    if (value == nullptr) return;
    WritePlanMetric(json, metric, *value);
    stage_ids.insert(value->stage_ids.begin(), value->stage_ids.end());
  });
  json.Key("stageIds").Array(stage_ids);
  json.EndObject();
}

Response GetQueryWithPlan(const Request& request, const OpenAttempt& attempt) {
  const std::int64_t id = request.parameters.Long("{execution}");
  auto found = RequireRecord<SqlExecution>(attempt, id, "unknown query execution id: ");
  TakeErrorFromJobs(attempt.reader, found);
  return request.Json([attempt, query = std::move(found), now = request.now](JsonWriter& json) {
    const StatusReader& reader = attempt.reader;
    const SqlPlan plan = reader.Find<SqlPlan>(query.id).value_or(SqlPlan());
    const SqlMetrics metrics = reader.Find<SqlMetrics>(query.id).value_or(SqlMetrics());
    json.BeginObject();
    WriteRowFields(json, tables::Queries(), query, attempt.summary, now);
    json.Field("error", query.error);
    json.Field("details", query.details);
    WriteMapField(json, "modifiedConfigs", query.modified_configs);
    json.Key("nodes").Array(plan.nodes,
                            [&](const PlanNode& node) { WriteMeasuredNode(json, node, metrics); });
    json.Key("edges").Array(plan.edges, [&](const PlanEdge& edge) {
      json.BeginObject();
      json.Field("from", edge.from);
      json.Field("to", edge.to);
      json.EndObject();
    });
    json.EndObject();
  });
}

void WriteRddNode(JsonWriter& json, const RddNode& rdd) {
  json.BeginObject();
  json.Field("id", rdd.id);
  json.Field("name", rdd.name);
  json.Field("callSite", rdd.call_site);
  json.Key("scopes").Array(rdd.scopes,
                           [&](const OperationScope& scope) { json.Value(scope.name); });
  json.Key("parentIds").Array(rdd.parent_ids);
  json.Field("cached", rdd.cached);
  json.Field("barrier", rdd.barrier);
  json.EndObject();
}

// Returns how many RDDs it wrote. A stage that was not retained is left out.
std::size_t WriteStageGraph(JsonWriter& json, const StatusReader& reader, std::int32_t id) {
  const std::vector<StageData> attempts = reader.All<StageData>(id);
  const std::optional<StageGraph> graph = reader.Find<StageGraph>(id);
  if (attempts.empty() || !graph) return 0;
  json.BeginObject();
  json.Field("id", id);
  json.Field("attempt", attempts.back().info.key.attempt);
  json.Field("status", NameOf(attempts.back().status));
  json.Key("rdds").Array(graph->rdds, [&](const RddNode& rdd) { WriteRddNode(json, rdd); });
  json.EndObject();
  return graph->rdds.size();
}

Response StageGraphsResponse(const Request& request, const StatusReader& reader,
                             std::vector<std::int32_t> ids) {
  std::ranges::sort(ids, std::greater());
  return request.Json([reader, ids = std::move(ids)](JsonWriter& json) {
    std::size_t rdds = 0;
    json.BeginObject();
    json.Field("total", ids.size());
    json.Key("stages").Array(ids, [&](std::int32_t id) {
      if (rdds < kMostGraphRdds) rdds += WriteStageGraph(json, reader, id);
    });
    json.EndObject();
  });
}

Response GetJobGraph(const Request& request, const OpenAttempt& attempt) {
  const std::int32_t id = request.parameters.Int("{job}");
  const std::optional<JobData> job = attempt.reader.Find<JobData>(id);
  if (!job) throw ApiError(kHttpNotFound, "unknown job: " + std::to_string(id));
  return StageGraphsResponse(request, attempt.reader, job->stage_ids);
}

Response GetStageGraph(const Request& request, const OpenAttempt& attempt) {
  const std::int32_t id = request.parameters.Int("{stage}");
  if (attempt.reader.All<StageData>(id).empty()) {
    throw ApiError(kHttpNotFound, "unknown stage: " + std::to_string(id));
  }
  return StageGraphsResponse(request, attempt.reader, {id});
}

}  // namespace

void AddGraphRoutes(RouteTable& routes) {
  routes.AddForAttempt(kOwnApiRoot, "sql/{execution}", GetQueryWithPlan);
  routes.AddForAttempt(kOwnApiRoot, "jobs/{job}/graph", GetJobGraph);
  routes.AddForAttempt(kOwnApiRoot, "stages/{stage}/graph", GetStageGraph);
}

}  // namespace afterglow
