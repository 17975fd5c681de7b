#include "tools/api/outcome_json.h"

#include "tools/api/api.h"
#include "tools/api/routes.h"

namespace afterglow {
namespace {

void WriteFailureFields(JsonWriter& json, const Failure& failure) {
  if (!failure.error.type.empty()) json.Field("exception", failure.error.type);
  json.Field("message", failure.error.message);
  json.Field("time", failure.time);
  if (failure.stage) {
    json.Field("stageId", failure.stage->id);
    json.Field("stageAttemptId", failure.stage->attempt);
  }
  json.Field("taskId", failure.task_id);
  json.Field("executorId", failure.executor_id);
  json.Field("host", failure.host);
  json.Field("jobId", failure.job_id);
  json.Field("sqlExecutionId", failure.query_id);
}

Response GetOutcome(const Request& request, const OpenAttempt& attempt) {
  return request.Json(
      [report = ExplainOutcome(attempt.summary, attempt.reader, request.now)](JsonWriter& json) {
        json.BeginObject();
        WriteOutcomeFields(json, report);
        json.EndObject();
      });
}

}  // namespace

void WriteOutcomeFields(JsonWriter& json, const OutcomeReport& report) {
  json.Field("outcome", NameOf(report.outcome));
  json.Key("evidence").Array(report.evidence);
  if (report.cause) {
    json.Key("cause").BeginObject();
    WriteFailureFields(json, *report.cause);
    json.EndObject();
  }
  json.Key("failures").Array(report.failures, [&](const FailureGroup& group) {
    json.BeginObject();
    json.Field("role", NameOf(group.role));
    json.Field("tasks", group.tasks);
    json.Field("jobs", group.jobs);
    json.Field("queries", group.queries);
    WriteFailureFields(json, group.first);
    json.EndObject();
  });
}

void AddOutcomeRoute(RouteTable& routes) {
  routes.AddForAttempt(kOwnApiRoot, "outcome", GetOutcome);
}

}  // namespace afterglow
