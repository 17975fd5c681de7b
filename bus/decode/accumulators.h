#pragma once

// Private to bus/decode. Each function reads one JSON list of accumulators.

#include "bus/decode/json_value.h"
#include "bus/events/core_events.h"

namespace afterglow {

// Those that users see, in log order.
std::vector<Accumulator> DecodeVisibleAccumulators(const JsonValue& list);

// The same, in the order of the hash table in which Spark keeps a stage's.
std::vector<Accumulator> DecodeStageAccumulators(const JsonValue& list);

// The whole-number updates of those that are no task metrics.
std::vector<AccumulatorUpdate> DecodeSqlUpdates(const JsonValue& list);

// Sets the metrics that the list has an update for.
void DecodeMetricUpdates(const JsonValue& list, TaskMetrics& metrics);

}  // namespace afterglow
