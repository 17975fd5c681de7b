#pragma once

// Spark's quantiles: of n ascending values, q is the one at position floor(q * n), kept in range.

#include <span>
#include <vector>

#include "store/status/status_reader.h"
#include "store/status/task_values.h"

namespace afterglow {

using QuantileValues = std::vector<std::int64_t>;  // One per quantile asked for.

// `quantiles` must ascend. Gives zeros if there are no values.
QuantileValues Quantiles(std::span<const std::int64_t> values, std::span<const double> quantiles);

// The quantiles of each of `values`, which must be numbers, over the stage's successful tasks that
// have metrics; nullopt if it has none. Throws StoreError on failure.
// To answer as Spark does, duration, scheduler delay and getting-result time rank the other tasks
// too, while n still counts the successful ones: their quantile 1 is then not the maximum.
std::optional<std::vector<QuantileValues>> TaskQuantiles(const StatusReader& reader, StageKey stage,
                                                         std::span<const TaskValue> values,
                                                         std::span<const double> quantiles,
                                                         Millis now);

}  // namespace afterglow
