#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "bus/decode/event_types.h"

namespace afterglow {
namespace {

std::optional<std::int64_t> WholeUpdate(const JsonValue& accumulator) {
  const JsonValue update = accumulator["Update"];
  if (update.IsInteger()) return update.Int64();
  return update.IsString() ? ParseInt(update.View()) : std::nullopt;
}

std::string_view AccumulatorName(const JsonValue& accumulator) {
  const JsonValue name = accumulator["Name"];
  return name ? name.View() : std::string_view();
}

std::uint32_t ScalaHash(std::int64_t id) {
  const auto hash =
      static_cast<std::uint32_t>(std::in_range<std::int32_t>(id) ? id : id ^ id >> 32);
  return hash ^ hash >> 16;
}

}  // namespace

std::vector<Accumulator> DecodeVisibleAccumulators(const JsonValue& list) {
  std::vector<Accumulator> visible;
  list.ForEach([&](const JsonValue& json) {
    if (json["Internal"].BoolOr(false) || json["Metadata"].Printed() == "sql") return;
    visible.push_back({.id = json["ID"].Int64(),
                       .name = json["Name"].OptionalString(),
                       .update = json["Update"].Printed(),
                       .value = json["Value"].Printed()});
  });
  return visible;
}

std::vector<Accumulator> DecodeStageAccumulators(const JsonValue& list) {
  std::size_t count = 0;
  list.ForEach([&](const JsonValue&) { ++count; });
  std::size_t buckets = 16;
  while (buckets / 4 * 3 <= count) buckets *= 2;

  std::vector<Accumulator> visible = DecodeVisibleAccumulators(list);
  std::ranges::sort(visible, {}, [&](const Accumulator& accumulator) {
    const std::uint32_t hash = ScalaHash(accumulator.id);
    return std::pair(hash % buckets, static_cast<std::int32_t>(hash));
  });
  return visible;
}

std::vector<AccumulatorUpdate> DecodeSqlUpdates(const JsonValue& list) {
  std::vector<AccumulatorUpdate> updates;
  list.ForEach([&](const JsonValue& json) {
    if (AccumulatorName(json).starts_with(kTaskMetricPrefix)) return;
    if (const auto value = WholeUpdate(json)) updates.push_back({json["ID"].Int64(), *value});
  });
  return updates;
}

void DecodeMetricUpdates(const JsonValue& list, TaskMetrics& metrics) {
  list.ForEach([&](const JsonValue& json) {
    const std::string_view name = AccumulatorName(json);
    if (!name.starts_with(kTaskMetricPrefix)) return;
    const auto* metric = std::ranges::find(
        kTaskMetrics, name.substr(std::strlen(kTaskMetricPrefix)), &TaskMetricDef::accumulator);
    if (metric == kTaskMetrics.end()) return;
    metrics[metric - kTaskMetrics.begin()] = WholeUpdate(json).value_or(0);
  });
}

namespace {

TaskInfo DecodeTaskInfo(const JsonValue& json) {
  TaskInfo info{.id = json["Task ID"].Int64(),
                .index = json["Index"].Int32(),
                .attempt = json["Attempt"].Int32Or(1),  // Spark's default, odd as it is.
                .partition_id = json["Partition ID"].Int32Or(-1),
                .launch_time = json["Launch Time"].Int64(),
                .result_fetch_time = json["Getting Result Time"].Int64Or(0),
                .finish_time = json["Finish Time"].Int64Or(0),
                .executor_id = json["Executor ID"].String(),
                .host = json["Host"].String(),
                .locality = ParseEnum<Locality>(json["Locality"].View()).value_or(Locality::kAny),
                .speculative = json["Speculative"].BoolOr(false),
                .accumulators = DecodeVisibleAccumulators(json["Accumulables"])};
  info.status = StatusOf(info, json["Failed"].BoolOr(false), json["Killed"].BoolOr(false));
  return info;
}

// As Java prints a StackTraceElement.
std::string DescribeFrame(const JsonValue& frame) {
  constexpr std::int64_t kNativeLine = -2;
  const std::int64_t line = frame["Line Number"].Int64Or(-1);
  std::string source = frame["File Name"].StringOr("Unknown Source");
  if (line == kNativeLine) source = "Native Method";
  if (line >= 0 && frame["File Name"]) source += fmt::format(":{}", line);
  return fmt::format("{}.{}({})", frame["Declaring Class"].View(), frame["Method Name"].View(),
                     source);
}

std::string DescribeException(const JsonValue& json) {
  if (const JsonValue trace = json["Full Stack Trace"]) return trace.String();
  std::string text = fmt::format("{}: {}\n", json["Class Name"].StringOr("null"),
                                 json["Description"].StringOr(""));
  std::string_view separator;
  json["Stack Trace"].ForEach([&](const JsonValue& frame) {
    text.append(std::exchange(separator, "\n")).append(8, ' ').append(DescribeFrame(frame));
  });
  return text;
}

std::string DescribeFetchFailure(const JsonValue& json) {
  std::string address = "null";
  if (const JsonValue manager = json["Block Manager Address"]) {
    address = fmt::format("BlockManagerId({}, {}, {}, None)", manager["Executor ID"].View(),
                          manager["Host"].View(), manager["Port"].Int32());
  }
  // Spark stands the smallest int in for a missing index, and writes that when it rewrites a log.
  constexpr std::int64_t kNoIndex = std::numeric_limits<std::int32_t>::min();
  const std::int64_t index = json["Map Index"].Int64Or(kNoIndex);
  return fmt::format(
      "FetchFailed({}, shuffleId={}, mapIndex={}, mapId={}, reduceId={}, message=\n{}\n)", address,
      json["Shuffle ID"].Int64(), index == kNoIndex ? "Unknown" : std::to_string(index),
      json["Map ID"].Int64(), json["Reduce ID"].Int64(),
      json["Message"].StringOr("Unknown reason"));
}

std::string DescribeLostExecutor(const JsonValue& json) {
  std::string text = fmt::format(
      "ExecutorLostFailure (executor {} exited {})", json["Executor ID"].StringOr("Unknown"),
      json["Exit Caused By App"].BoolOr(true) ? "caused by one of the running tasks"
                                              : "unrelated to the running tasks");
  if (const JsonValue reason = json["Loss Reason"]) text.append(" Reason: ").append(reason.View());
  return text;
}

std::optional<std::string> DescribeEndReason(TaskEndReason reason, const JsonValue& json) {
  switch (reason) {
    case TaskEndReason::kSuccess:
      return std::nullopt;
    case TaskEndReason::kResubmitted:
      return "Resubmitted (resubmitted due to lost executor)";
    case TaskEndReason::kFetchFailed:
      return DescribeFetchFailure(json);
    case TaskEndReason::kExceptionFailure:
      return DescribeException(json);
    case TaskEndReason::kTaskResultLost:
      return "TaskResultLost (result lost from block manager)";
    case TaskEndReason::kTaskKilled:
      return json["Kill Reason"].StringOr("unknown reason");
    case TaskEndReason::kTaskCommitDenied:
      return fmt::format(
          "TaskCommitDenied (Driver denied task commit) for job: {}, partition: {}, "
          "attemptNumber: {}",
          json["Job ID"].Int64Or(-1), json["Partition ID"].Int64Or(-1),
          json["Attempt Number"].Int64Or(-1));
    case TaskEndReason::kExecutorLostFailure:
      return DescribeLostExecutor(json);
    case TaskEndReason::kUnknownReason:
      break;
  }
  return "UnknownReason";
}

Event DecodeTaskStart(const JsonValue& json) {
  return TaskStart{DecodeStageKey(json), DecodeTaskInfo(json["Task Info"].Required())};
}

Event DecodeTaskGettingResult(const JsonValue& json) {
  return TaskGettingResult{DecodeTaskInfo(json["Task Info"].Required())};
}

Event DecodeTaskEnd(const JsonValue& json) {
  const JsonValue info = json["Task Info"].Required();
  const JsonValue ending = json["Task End Reason"].Required();
  const TaskEndReason reason =
      ParseEnum<TaskEndReason>(ending["Reason"].View()).value_or(TaskEndReason::kUnknownReason);
  return TaskEnd{.stage = DecodeStageKey(json),
                 .info = DecodeTaskInfo(info),
                 .reason = reason,
                 .error = DescribeEndReason(reason, ending),
                 .metrics = DecodeTaskMetrics(json["Task Metrics"]),
                 .executor_metrics = DecodeExecutorMetrics(json["Task Executor Metrics"]),
                 .sql_updates = DecodeSqlUpdates(info["Accumulables"])};
}

}  // namespace

TaskMetrics DecodeTaskMetrics(const JsonValue& json) {
  TaskMetrics metrics;
  for (std::size_t slot = 0; slot < metrics.size(); ++slot) {
    metrics[slot] = json.AtPath(kTaskMetrics[slot].in_log).Int64Or(0);
  }
  return metrics;
}

std::span<const EventType> TaskEventTypes() {
  static constexpr EventType kTypes[] = {
      {"SparkListenerTaskStart", DecodeTaskStart},
      {"SparkListenerTaskGettingResult", DecodeTaskGettingResult},
      {"SparkListenerTaskEnd", DecodeTaskEnd},
  };
  return kTypes;
}

}  // namespace afterglow
