#pragma once

// What a StatusTracker answers with, beside the shared records.

#include "store/model/job.h"
#include "store/model/stage.h"

namespace afterglow {

// One attempt of a stage.
struct StageProgress {
  StageKey key;
  std::string name;
  std::optional<std::string> description;
  std::string pool;
  StageStatus status = StageStatus::kPending;
  std::optional<std::string> failure_reason;
  std::optional<Millis> submission_time;
  std::optional<Millis> completion_time;
  std::int64_t num_tasks = 0;
  std::int64_t completed_indices = 0;  // Of `num_tasks`: one that succeeded twice counts once.
  TaskCounts tasks;
};

// An executor, or the driver.
struct ExecutorProgress {
  std::string id;
  std::string host_port;
  bool active = true;
  std::int32_t cores = 0;
  TaskCounts tasks;
  Millis task_time = 0;
};

struct JobTotals {
  std::int64_t running = 0;
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
  bool operator==(const JobTotals&) const = default;
};

struct StageTotals {
  std::int64_t pending = 0;
  std::int64_t active = 0;
  std::int64_t complete = 0;
  std::int64_t failed = 0;
  std::int64_t skipped = 0;
  bool operator==(const StageTotals&) const = default;
};

// Counts since the application began, which include what is no longer retained.
struct ProgressTotals {
  JobTotals jobs;
  StageTotals stages;  // Attempts.
  TaskCounts tasks;
};

// How many that have ended are remembered. The earliest to end go first. None may be negative.
struct ProgressLimits {
  std::int64_t jobs = 1000;
  std::int64_t stages = 1000;
  std::int64_t dead_executors = 100;
};

}  // namespace afterglow
