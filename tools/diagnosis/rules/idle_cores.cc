// A stage had too few tasks for the cores that the application held.

#include <fmt/core.h>

#include "tools/diagnosis/rule.h"

namespace afterglow {
namespace {

constexpr double kMostBusyShare =
    0.55;  // Half, with room for tasks' clocks to differ from the driver's.
constexpr Millis kLeastIdleStage = 4000;
constexpr double kShortestUsefulTask = 1000;

std::string_view LacksCores(const Run& run) {
  return run.SlotsDuring(run.time()) > 0 ? "" : "the log does not say how many cores there were";
}

void CheckIdleCores(const StageTasks& tasks, const QueryPlan*, Findings& findings) {
  const RunStage& stage = tasks.stage();
  const double slots = tasks.Slots();
  const double busy = tasks.run().BusySlotsDuring(stage.working);
  // A later attempt reruns only what was lost, and a stage that was cut short has no metrics.
  if (stage.key.attempt > 0 || stage.status != StageStatus::kComplete ||
      stage.working.length() < kLeastIdleStage || 2.0 * stage.num_tasks > slots ||
      busy > kMostBusyShare * slots) {
    return;
  }
  const auto length = static_cast<double>(stage.working.length());
  findings.push_back(
      {.millis_lost =
           tasks.WallTimeOf(length - std::max(length * busy / slots, kShortestUsefulTask)),
       .summary =
           fmt::format("The stage ran {} for {}, while there were cores for {}.",
                       CountText(stage.num_tasks, "task"), TimeText(length), CountText(slots)),
       .advice =
           fmt::format(ShuffleReadBytes(stage.metrics) > 0
                           ? fmt::runtime("Split it into at least {} tasks. Look for repartition() "
                                          "or coalesce() to a small "
                                          "number, a window without partitionBy(), or a high "
                                          "spark.sql.adaptive.coalescePartitions.minPartitionSize.")
                           : fmt::runtime("Split it into at least {} tasks. Look for coalesce(), "
                                          "an unsplittable file such as "
                                          "gzip, or a JDBC read without numPartitions."),
                       CountText(slots)),
       .evidence = {{"tasks", static_cast<double>(stage.num_tasks)},
                    {"slots", slots},
                    {"busySlots", busy},
                    {"stageMillis", length}},
       .stage = stage.key});
}

}  // namespace

Rule IdleCoresRule() {
  return {.name = "idle-cores", .lacks = LacksCores, .check_stage = CheckIdleCores};
}

}  // namespace afterglow
