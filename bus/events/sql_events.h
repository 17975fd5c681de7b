#pragma once

#include "bus/events/core_events.h"
#include "store/model/sql.h"

namespace afterglow {

// A physical plan as Spark logs it: a tree in which reused parts are repeated.
struct SparkPlanInfo {
  std::string name;
  std::string description;
  std::vector<SqlMetricDef> metrics;
  std::vector<SparkPlanInfo> children;
  bool operator==(const SparkPlanInfo&) const = default;
};

struct SqlExecutionStart {
  std::int64_t execution_id = 0;
  std::int64_t root_execution_id = 0;
  Millis time = 0;
  std::string description;
  std::string details;
  std::string plan_text;
  SparkPlanInfo plan;
  Properties modified_configs;
  bool operator==(const SqlExecutionStart&) const = default;
};

struct SqlExecutionEnd {
  std::int64_t execution_id = 0;
  Millis time = 0;
  std::optional<std::string> error;  // Empty on success; absent before Spark 3.4.
  bool operator==(const SqlExecutionEnd&) const = default;
};

struct SqlAdaptiveExecutionUpdate {
  std::int64_t execution_id = 0;
  std::string plan_text;
  SparkPlanInfo plan;
  bool operator==(const SqlAdaptiveExecutionUpdate&) const = default;
};

struct SqlAdaptiveMetricUpdates {
  std::int64_t execution_id = 0;
  std::vector<SqlMetricDef> metrics;
  bool operator==(const SqlAdaptiveMetricUpdates&) const = default;
};

struct DriverAccumUpdates {
  std::int64_t execution_id = 0;
  std::vector<AccumulatorUpdate> updates;
  bool operator==(const DriverAccumUpdates&) const = default;
};

}  // namespace afterglow
