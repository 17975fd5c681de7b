#pragma once

#include "store/model/basics.h"
#include "store/model/enums.h"
#include "store/model/metrics.h"

namespace afterglow {

// An accumulator that users see: neither internal nor a SQL metric.
struct Accumulator {
  std::int64_t id = 0;
  std::optional<std::string> name;
  std::optional<std::string> update;
  std::optional<std::string> value;
  bool operator==(const Accumulator&) const = default;
};

// What the scheduler says of one task attempt. As in the log, a time of 0 means "not yet".
struct TaskInfo {
  std::int64_t id = 0;
  std::int32_t index = 0;
  std::int32_t attempt = 0;
  std::int32_t partition_id = -1;
  Millis launch_time = 0;
  Millis result_fetch_time = 0;
  Millis finish_time = 0;
  std::string executor_id;
  std::string host;
  Locality locality = Locality::kProcessLocal;
  TaskStatus status = TaskStatus::kRunning;
  bool speculative = false;
  std::vector<Accumulator> accumulators;
  bool operator==(const TaskInfo&) const = default;
};

struct TaskData {
  TaskInfo info;
  std::optional<TaskMetrics> metrics;
  std::optional<TaskEndReason> end_reason;
  std::optional<std::string> error;
  bool operator==(const TaskData&) const = default;
};

// How the tasks of a job, stage or executor have fared. Counts follow events, so a log that
// lost a task's start makes `active` negative, as in Spark.
struct TaskCounts {
  std::int64_t started = 0;
  std::int64_t active = 0;
  std::int64_t completed = 0;
  std::int64_t failed = 0;
  std::int64_t killed = 0;
  bool operator==(const TaskCounts&) const = default;
};

}  // namespace afterglow
