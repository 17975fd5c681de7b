#pragma once

#include "listeners/sql/stage_values.h"

namespace afterglow {

// Pools the values of an execution's stages and of its driver. Of two stages with the same
// maximum, the earlier in `stages` is named.
std::vector<SqlMetricValue> AggregateMetrics(const KnownMetrics& known,
                                             std::span<const StageValues* const> stages,
                                             std::span<const AccumulatorUpdate> driver_updates);

}  // namespace afterglow
