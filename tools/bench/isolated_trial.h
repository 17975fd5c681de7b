#pragma once

#include "tools/bench/trial.h"

namespace afterglow {

struct IsolatedResult : TrialResult {
  std::int64_t peak_memory = 0;  // The most bytes that were resident in its process.
};

// Runs a trial in a child process, so that it inherits no heap and no peak from an earlier one.
// It works in a new folder under `parent`, which it removes even on failure or Ctrl-C.
// Call it while the process has one thread. Throws std::runtime_error.
IsolatedResult RunIsolatedTrial(const Workload& workload, const TrialSettings& settings,
                                const std::filesystem::path& parent);

}  // namespace afterglow
