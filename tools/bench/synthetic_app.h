#pragma once

#include <cstdint>

#include "tools/bench/workload.h"

namespace afterglow {

// A made-up application. Its stages run one after another, each as a job of its own, on executors
// of four cores. Every task succeeds, after 50 to 450 ms.
struct SyntheticApp {
  std::int32_t tasks = 2000;  // In all, shared evenly among the stages.
  std::int32_t stages = 10;
  std::int32_t concurrency = 16;  // How many tasks run at once.
  std::uint64_t seed = 1;
};

// Makes the events as they are needed, in order of time, so memory follows only the concurrency.
// A seed gives the same events on every platform. The three counts must be positive.
Workload SyntheticWorkload(const SyntheticApp& app);

}  // namespace afterglow
