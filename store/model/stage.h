#pragma once

#include "store/model/task.h"

namespace afterglow {

// What the scheduler says of a stage. Each event that describes the stage replaces all of it.
struct StageInfo {
  StageKey key;
  std::string name;
  std::string details;
  std::int32_t num_tasks = 0;
  std::optional<Millis> submission_time;
  std::optional<Millis> completion_time;
  std::optional<std::string> failure_reason;
  std::vector<std::int32_t> parent_ids;
  std::vector<std::int32_t> rdd_ids;
  std::vector<Accumulator> accumulators;  // In the order of Spark's hash table.
  std::int32_t resource_profile_id = 0;
  bool shuffle_push_enabled = false;
  std::int32_t shuffle_mergers = 0;
  bool operator==(const StageInfo&) const = default;
};

struct StageData {
  StageInfo info;
  StageStatus status = StageStatus::kPending;
  std::optional<std::string> description;
  std::string pool = "default";
  std::vector<std::int32_t> job_ids;
  std::optional<Millis> first_task_launch_time;
  TaskCounts tasks;
  std::int64_t completed_indices = 0;
  std::optional<TaskCounts> speculation;  // Once a speculative task was seen.
  TaskMetrics metrics = {};               // Sums over its tasks.
  std::optional<ExecutorMetrics> peak_metrics;
  std::vector<NamedCount> kill_reasons;
  std::vector<NamedCount> localities;
  bool operator==(const StageData&) const = default;
};

// What one executor did for one stage.
struct StageExecutorSummary {
  StageKey stage;
  std::string executor_id;
  Millis task_time = 0;
  TaskCounts tasks;
  TaskMetrics metrics = {};
  bool excluded = false;
  std::optional<ExecutorMetrics> peak_metrics;
  bool operator==(const StageExecutorSummary&) const = default;
};

// The operation, such as "map" or "Exchange", that made an RDD.
struct OperationScope {
  std::string id;
  std::string name;
  bool operator==(const OperationScope&) const = default;
};

struct RddNode {
  std::int32_t id = 0;
  std::string name;
  std::string call_site;
  std::vector<OperationScope> scopes;  // Outermost first.
  std::vector<std::int32_t> parent_ids;
  bool cached = false;
  bool barrier = false;
  bool operator==(const RddNode&) const = default;
};

// The RDD operation graph, which all attempts of a stage share.
struct StageGraph {
  std::int32_t stage_id = 0;
  std::vector<RddNode> rdds;
  bool operator==(const StageGraph&) const = default;
};

struct PoolData {
  std::string name;
  std::vector<std::int32_t> active_stage_ids;
  bool operator==(const PoolData&) const = default;
};

}  // namespace afterglow
