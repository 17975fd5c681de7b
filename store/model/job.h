#pragma once

#include "store/model/task.h"

namespace afterglow {

struct JobData {
  std::int32_t id = 0;
  std::string name;
  std::optional<std::string> description;
  std::optional<std::string> group;
  std::vector<std::string> tags;
  std::optional<std::int64_t> sql_execution_id;
  JobStatus status = JobStatus::kRunning;
  std::optional<std::string> failure_reason;
  std::optional<Millis> submission_time;
  std::optional<Millis> completion_time;
  std::vector<std::int32_t> stage_ids;
  std::int64_t num_tasks = 0;
  TaskCounts tasks;
  std::int64_t skipped_tasks = 0;
  std::int64_t completed_indices = 0;
  std::int32_t active_stages = 0;
  std::int32_t completed_stages = 0;
  std::int32_t skipped_stages = 0;
  std::int32_t failed_stages = 0;
  std::vector<NamedCount> kill_reasons;
  bool operator==(const JobData&) const = default;
};

}  // namespace afterglow
