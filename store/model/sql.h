#pragma once

// A SQL execution is three records, so that a listing reads neither plans nor metrics.

#include "store/model/basics.h"
#include "store/model/enums.h"

namespace afterglow {

struct SqlJob {
  std::int32_t id = 0;
  JobStatus status = JobStatus::kRunning;
  bool operator==(const SqlJob&) const = default;
};

struct SqlExecution {
  std::int64_t id = 0;
  std::int64_t root_id = 0;
  std::string description;
  std::string details;
  SqlStatus status = SqlStatus::kRunning;
  std::optional<std::string> error;
  Millis submission_time = 0;
  std::optional<Millis> completion_time;
  std::vector<SqlJob> jobs;  // In start order.
  std::vector<std::int32_t> stage_ids;
  Properties modified_configs;
  bool operator==(const SqlExecution&) const = default;
};

struct SqlMetricDef {
  std::string name;
  std::int64_t accumulator_id = 0;
  std::string type;  // "sum", "size", "timing", "nsTiming", "average" or "v2Custom_<class>".
  bool operator==(const SqlMetricDef&) const = default;
};

struct PlanNode {
  std::int32_t id = 0;  // Also its position in SqlPlan::nodes.
  std::string name;     // As logged, which may end in a space.
  std::string description;
  bool is_cluster = false;                 // A WholeStageCodegen group. It has no edges.
  std::optional<std::int64_t> cluster_id;  // The node id of the group that it is a member of.
  std::vector<SqlMetricDef> metrics;
  bool operator==(const PlanNode&) const = default;
};

// Rows flow from a child to its parent.
struct PlanEdge {
  std::int32_t from = 0;
  std::int32_t to = 0;
  bool operator==(const PlanEdge&) const = default;
};

// The latest plan of an execution.
struct SqlPlan {
  std::int64_t execution_id = 0;
  std::string text;
  std::vector<PlanNode> nodes;
  std::vector<PlanEdge> edges;
  bool operator==(const SqlPlan&) const = default;
};

// Statistics over the values that count for the metric's type: all for a sum or a custom type,
// those of 0 and above for sizes and times, those above 0 for an average.
struct SqlMetricValue {
  std::int64_t accumulator_id = 0;
  std::int64_t count = 0;
  std::int64_t total = 0;
  std::int64_t min = 0;
  std::int64_t median = 0;
  std::int64_t max = 0;
  bool max_on_driver = false;  // If so, the next two mean nothing.
  StageKey max_stage;
  std::int64_t max_task_id = 0;
  std::vector<std::int32_t> stage_ids;  // The stages whose tasks reported it.
  bool operator==(const SqlMetricValue&) const = default;
};

struct SqlMetrics {
  std::int64_t execution_id = 0;
  std::vector<SqlMetricValue> values;  // By accumulator id; only metrics that were reported.
  bool operator==(const SqlMetrics&) const = default;
};

}  // namespace afterglow
