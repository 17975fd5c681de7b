#pragma once

// Private to bus/decode: the families of events, and the parts that they share.
// Every function throws DecodeError if a required field is missing or any is mistyped.

#include <span>

#include "bus/decode/json.h"
#include "bus/events/event.h"

namespace afterglow {

struct EventType {
  std::string_view name;  // As in the "Event" field, without the package.
  Event (*decode)(const JsonValue& json);
};

std::span<const EventType> ApplicationEventTypes();
std::span<const EventType> ExecutorEventTypes();
std::span<const EventType> JobEventTypes();
std::span<const EventType> SqlEventTypes();
std::span<const EventType> StreamingEventTypes();
std::span<const EventType> TaskEventTypes();

// From the "Stage ID" and "Stage Attempt ID" of `json`.
StageKey DecodeStageKey(const JsonValue& json);
StorageLevel DecodeStorageLevel(const JsonValue& json);

// What is missing is zero.
TaskMetrics DecodeTaskMetrics(const JsonValue& json);
ExecutorMetrics DecodeExecutorMetrics(const JsonValue& json);

// Each of these reads one JSON list of accumulators.

// Those that users see, in log order.
std::vector<Accumulator> DecodeVisibleAccumulators(const JsonValue& list);

// The same, in the order of the hash table in which Spark keeps a stage's.
std::vector<Accumulator> DecodeStageAccumulators(const JsonValue& list);

// The whole-number updates of those that are no task metrics.
std::vector<AccumulatorUpdate> DecodeSqlUpdates(const JsonValue& list);

// Sets the metrics that the list has an update for.
void DecodeMetricUpdates(const JsonValue& list, TaskMetrics& metrics);

// What the general decoder and the shortcut for task events have in common.

// How the names of the accumulators that repeat a task's metrics begin.
inline constexpr char kTaskMetricPrefix[] = "internal.metrics.";

inline TaskStatus StatusOf(const TaskInfo& info, bool failed, bool killed) {
  if (info.finish_time == 0) {
    return info.result_fetch_time == 0 ? TaskStatus::kRunning : TaskStatus::kGetResult;
  }
  if (failed) return TaskStatus::kFailed;
  return killed ? TaskStatus::kKilled : TaskStatus::kSuccess;
}

}  // namespace afterglow
