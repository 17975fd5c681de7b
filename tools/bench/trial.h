#pragma once

// One measurement: an application is written as if it were running, but as fast as possible.

#include <cstdint>
#include <filesystem>

#include "store/kv/database.h"
#include "tools/bench/workload.h"

namespace afterglow {

// The events' own timestamps drive the period, so counts do not depend on the machine's speed.
// A flush publishes what is due and commits. With a period, one follows the first event that is
// that long after the last flush. With kOnCompletionOnly, one follows the end of each stage, job
// and query. The last flush writes all that is left.
struct TrialSettings {
  Millis update_period = 0;
  bool sync = false;
};

struct TrialResult {
  std::int64_t events = 0;
  std::int64_t elapsed_nanos = 0;  // Until the last flush is done.
  std::int64_t flushes = 0;
  std::int64_t flush_p50_micros = 0;
  std::int64_t flush_p99_micros = 0;
  std::int64_t records = 0;
  kv::WriteTotals written;  // This and the size are taken once the database is sealed.
  std::int64_t store_bytes = 0;
};

// Leaves a sealed database at `database`, where there must be none yet. Throws StoreError, and
// what the workload throws.
TrialResult RunTrial(const Workload& workload, const TrialSettings& settings,
                     const std::filesystem::path& database);

}  // namespace afterglow
