// Tasks ran out of execution memory, and wrote sorted runs to disk to read them again.

#include <fmt/core.h>

#include "tools/diagnosis/rule.h"

namespace afterglow {
namespace {

// Spark does not time a spill, so it is priced by its size.
constexpr double kSerialisedBytesPerMilli = 400'000;
constexpr double kDiskBytesPerMilli = 100'000;  // Written once and read once.
constexpr double kMostOfATaskSpilling = 0.5;
// On a slower disk or a fuller one, this much would hurt.
constexpr double kHazardousSpillBytes = 256 * kMiB;

double MillisSpilling(const TaskFacts& task) {
  return std::min(
      task.memory_spilled / kSerialisedBytesPerMilli + task.disk_spilled / kDiskBytesPerMilli,
      kMostOfATaskSpilling * task.Duration());
}

void CheckSpill(const StageTasks& tasks, const QueryPlan* plan, Findings& findings) {
  const RunStage& stage = tasks.stage();
  const auto memory = static_cast<double>(stage.metrics[TaskSlot("memoryBytesSpilled")]);
  const auto disk = static_cast<double>(stage.metrics[TaskSlot("diskBytesSpilled")]);
  if (disk <= 0) return;
  double spilling = 0, largest = 0;
  for (const TaskFacts& task : tasks.all()) {
    spilling += task.disk_spilled > 0 ? 1 : 0;
    largest = std::max(largest, task.memory_spilled);
  }
  const bool one_stands_out = tasks.all().size() > 2 && largest > memory / 2;
  const char* advice =
      one_stands_out
          ? "One task did most of it, so spread its data over more tasks before adding memory."
      : ShuffleReadBytes(stage.metrics) > 0
          ? "Give each task less data: raise spark.sql.shuffle.partitions, or the number given to "
            "repartition(). Or give it more memory: raise spark.executor.memory."
          : "Give each task less data: lower spark.sql.files.maxPartitionBytes, or read more "
            "partitions. Or give it more memory: raise spark.executor.memory.";
  findings.push_back(
      {.millis_lost = tasks.SavingIf(
           [](const TaskFacts& task) { return task.Duration() - MillisSpilling(task); }),
       .hazard = memory >= kHazardousSpillBytes,
       .summary =
           fmt::format("{} of {} spilled {} of memory, which took {} on disk.", CountText(spilling),
                       CountText(tasks.all().size(), "task"), BytesText(memory), BytesText(disk)),
       .advice = advice,
       .evidence = {{"memorySpilledBytes", memory},
                    {"diskSpilledBytes", disk},
                    {"tasksThatSpilled", spilling},
                    {"largestSpillBytes", largest}},
       .stage = stage.key,
       .sql_operator =
           RefTo(plan == nullptr ? nullptr : plan->OperatorWithMost(stage.key.id, "spill size"))});
}

}  // namespace

Rule SpillRule() { return {.name = "spill", .lacks = LacksTasks, .check_stage = CheckSpill}; }

}  // namespace afterglow
