#pragma once

#include <algorithm>

#include "store/model/sql.h"

namespace afterglow {

// The value of this accumulator, or null if nothing reported it. It lives as long as `metrics`.
inline const SqlMetricValue* FindSqlMetric(const SqlMetrics& metrics, std::int64_t accumulator_id) {
  const auto value =
      std::ranges::lower_bound(metrics.values, accumulator_id, {}, &SqlMetricValue::accumulator_id);
  return value != metrics.values.end() && value->accumulator_id == accumulator_id ? &*value
                                                                                  : nullptr;
}

}  // namespace afterglow
