#include "store/status/task_values.h"
#include "tools/api/entity_json.h"
#include "tools/api/json_fields.h"

namespace afterglow {
namespace {

void WriteTaskMetricsField(JsonWriter& json, const TaskMetrics& metrics) {
  json.Key("taskMetrics").BeginObject();
  NestedFields fields(json);
  for (std::size_t slot = 0; slot < kTaskMetrics.size(); ++slot) {
    fields.Key(kTaskMetrics[slot].in_task_json).Value(metrics[slot]);
  }
  fields.Finish();
  json.EndObject();
}

}  // namespace

void TaskWriter::Write(JsonWriter& json, const TaskData& task) {
  const TaskInfo& info = task.info;
  const TaskTimes times = TimesOf(task, now_);
  json.BeginObject();
  json.Field("taskId", info.id);
  json.Field("index", info.index);
  json.Field("attempt", info.attempt);
  json.Field("partitionId", info.partition_id);
  WriteDateField(json, "launchTime", info.launch_time);
  if (info.result_fetch_time > 0) WriteDateField(json, "resultFetchStart", info.result_fetch_time);
  if (times.duration > 0) json.Field("duration", times.duration);
  json.Field("executorId", info.executor_id);
  json.Field("host", info.host);
  json.Field("status", NameOf(info.status));
  json.Field("taskLocality", NameOf(info.locality));
  json.Field("speculative", info.speculative);
  WriteAccumulatorsField(json, info.accumulators);
  json.Field("errorMessage", task.error);
  if (task.metrics) WriteTaskMetricsField(json, *task.metrics);
  WriteMapField(json, "executorLogs", LogsOf(info.executor_id));
  json.Field("schedulerDelay", times.scheduler_delay);
  json.Field("gettingResultTime", times.getting_result);
  json.EndObject();
}

const Properties& TaskWriter::LogsOf(const std::string& executor_id) {
  const auto [entry, is_new] = logs_.try_emplace(executor_id);
  if (is_new) entry->second = reader_.Find<ExecutorData>(executor_id).value_or(ExecutorData()).logs;
  return entry->second;
}

}  // namespace afterglow
