#pragma once

// A run as pieces of work that can be recognised in another run.

#include <vector>

#include "tools/analysis/compare/diff.h"

namespace afterglow {

// All attempts of one stage. Times are in milliseconds.
struct StageWork {
  std::vector<std::string> keys;
  std::int32_t id = 0;
  std::string name;
  std::string main_operator;                    // Empty outside SQL.
  StageStatus status = StageStatus::kComplete;  // Of the last attempt.
  Millis duration = 0;
  double wall = 0;     // Its share of the run's wall time, beside other stages.
  double retried = 0;  // The part of `wall` that went on failed and repeated tasks.
  double tasks = 0;
  double slots = 0;
  double input_bytes = 0;  // These three leave out what retries read and wrote.
  double input_records = 0;
  double shuffle_bytes = 0;
};

// A leaf of a plan: a scan, a range or the like. A cache stands for what fills it.
struct WorkSource {
  std::vector<std::string> keys;
  std::string name;
  double rows = 0;
};

// A query with its stages, or a stage that is in no query.
struct Work {
  std::vector<std::string> keys;
  const SqlExecution* query = nullptr;
  std::vector<StageWork> stages;
  std::string shape;  // The same for queries with the same operators.
  std::vector<WorkSource> sources;
  std::string write_target;
  bool failed = false;
  bool reads_cache = false;  // And computed none of it.

  // Over its stages.
  double Sum(double StageWork::*measure) const;
};

// Queries in order, then the other stages in order. `run` must outlive them. Throws StoreError.
std::vector<Work> WorkOf(const Run& run);

}  // namespace afterglow
