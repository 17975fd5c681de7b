// Tasks stood still while the JVM collected garbage.

#include <fmt/core.h>

#include "tools/diagnosis/rule.h"

namespace afterglow {
namespace {

constexpr double kHighGcShare = 0.10;
constexpr double kHealthyGcShare = 0.03;

void CheckGc(const StageTasks& tasks, const QueryPlan*, Findings& findings) {
  const auto gc = static_cast<double>(tasks.stage().metrics[TaskSlot("jvmGcTime")]);
  const double run = tasks.stage().TaskMillis();  // Spark counts GC from before a task is unpacked.
  if (run <= 0 || gc <= kHighGcShare * run) return;
  findings.push_back(
      {.millis_lost = tasks.SavingIf([](const TaskFacts& task) {
         return task.Duration() - std::max(task.gc_millis - kHealthyGcShare * task.Duration(), 0.0);
       }),
       .summary = fmt::format("Garbage collection took {:.0f}% of the tasks' run time: {} of {}.",
                              100 * gc / run, TimeText(gc), TimeText(run)),
       .advice =
           "Give each task more heap: raise spark.executor.memory or lower spark.executor.cores. "
           "If the job caches objects, cache them serialised.",
       .evidence = {{"gcMillis", gc}, {"runMillis", run}},
       .stage = tasks.stage().key});
}

}  // namespace

Rule GcRule() { return {.name = "gc", .lacks = LacksTasks, .check_stage = CheckGc}; }

}  // namespace afterglow
