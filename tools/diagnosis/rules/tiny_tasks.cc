// A stage had so many short tasks that starting them cost more than their work.

#include <fmt/core.h>

#include "tools/diagnosis/rule.h"

namespace afterglow {
namespace {

constexpr double kManyTasks = 1000;
constexpr double kManyWaves = 20;
constexpr double kTinyTaskMillis = 500;
constexpr double kGoodWaves = 4;
constexpr double kGoodTaskMillis = 10'000;
// Part of a task's run time is set-up too, which Spark does not time: at most this much, and at
// most what the median task took in all.
constexpr double kMostSetUpMillis = 20;

void CheckTinyTasks(const StageTasks& tasks, const QueryPlan*, Findings& findings) {
  const auto count = static_cast<double>(tasks.all().size());
  const double slots = tasks.Slots();
  if (count < kManyTasks || count < kManyWaves * slots) return;
  std::vector<double> durations, run_times;
  double held = 0, running = 0;
  for (const TaskFacts& task : tasks.all()) {
    if (!task.Succeeded()) continue;
    durations.push_back(task.Duration());
    run_times.push_back(task.run_millis);
    held += task.Duration();
    running += task.run_millis;
  }
  const double median = Median(std::move(durations));
  if (run_times.empty() || median >= kTinyTaskMillis) return;

  const double set_up = std::min(Median(std::move(run_times)), kMostSetUpMillis);
  const double work = std::max(running - set_up * count, 0.0);
  const double enough = std::max(kGoodWaves * slots, work / kGoodTaskMillis);
  const double overhead = held > 0 ? std::clamp(1 - work / held, 0.0, 1.0) : 1;
  const auto length = static_cast<double>(tasks.stage().working.length());
  findings.push_back(
      {.millis_lost = tasks.WallTimeOf(length * overhead * (1 - enough / count)),
       .summary = fmt::format(
           "{} ran {} at a time and took {} at the median, about {:.0f}% of it overhead.",
           CountText(count, "task"), CountText(slots), TimeText(median), 100 * overhead),
       .advice = fmt::format(
           "Use about {} partitions: {}.", CountText(enough),
           ShuffleReadBytes(tasks.stage().metrics) > 0
               ? "lower spark.sql.shuffle.partitions or the number given to repartition()"
               : "ask the source for fewer, or coalesce() right after it"),
       .evidence = {{"tasks", count},
                    {"slots", slots},
                    {"medianMillis", median},
                    {"overheadShare", overhead}},
       .stage = tasks.stage().key});
}

}  // namespace

Rule TinyTasksRule() {
  return {.name = "tiny-tasks", .lacks = LacksTasks, .check_stage = CheckTinyTasks};
}

}  // namespace afterglow
