#pragma once

#include <cstdint>
#include <optional>

namespace afterglow {

// How many of each kind to keep, or nullopt for all. None may be negative.
struct RetentionLimits {
  std::optional<std::int64_t> jobs;            // spark.ui.retainedJobs
  std::optional<std::int64_t> stages;          // spark.ui.retainedStages
  std::optional<std::int64_t> tasks;           // spark.ui.retainedTasks, for each stage attempt
  std::optional<std::int64_t> dead_executors;  // spark.ui.retainedDeadExecutors
  std::optional<std::int64_t> executions;      // spark.sql.ui.retainedExecutions
};

}  // namespace afterglow
