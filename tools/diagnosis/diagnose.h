#pragma once

#include "tools/diagnosis/finding.h"
#include "tools/diagnosis/run.h"
#include "tools/diagnosis/wall_time.h"

namespace afterglow {

// A rule that could not see everything.
struct LackOfData {
  std::string_view rule;
  std::string_view reason;
};

// Why a run took as long as it did.
struct Diagnosis {
  WallTime wall_time;
  std::vector<Finding> findings;  // The costliest first.
  std::vector<LackOfData> lacked_data;
};

// Reads each stage's tasks and each query's plan once, and holds one of each at a time.
// Throws StoreError.
Diagnosis Diagnose(const Run& run);

}  // namespace afterglow
