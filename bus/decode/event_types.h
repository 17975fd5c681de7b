#pragma once

// Private to bus/decode: the families of events, one to a file, and the parts that they share.
// Every function throws DecodeError if a required field is missing or any is mistyped.

#include <span>

#include "bus/decode/json_value.h"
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

}  // namespace afterglow
