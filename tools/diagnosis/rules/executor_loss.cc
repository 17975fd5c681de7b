// An executor died or was taken away, with its running tasks and its shuffle files.

#include <fmt/core.h>

#include <map>

#include "store/model/error_text.h"
#include "tools/diagnosis/rule.h"

namespace afterglow {
namespace {

struct Loss {
  const ExecutorData* executor = nullptr;
  double tasks = 0;
  double task_millis = 0;
  double millis_lost = 0;
  std::optional<StageKey> stage;  // The first that it hurt.
};
using Losses = std::map<std::string_view, Loss>;  // By executor id.

void ChargeLostTasks(const StageTasks& tasks, Losses& losses) {
  double all_millis = 0;
  for (const TaskFacts& task : tasks.all()) all_millis += FailedByLoss(task) ? task.Duration() : 0;
  const double saving = tasks.SavingIf(
      [](const TaskFacts& task) { return FailedByLoss(task) ? 0 : task.Duration(); });
  for (const TaskFacts& task : tasks.all()) {
    const auto found = FailedByLoss(task) ? losses.find(tasks.Text(task.executor)) : losses.end();
    if (found == losses.end()) continue;
    Loss& loss = found->second;
    ++loss.tasks;
    loss.task_millis += task.Duration();
    if (all_millis > 0) loss.millis_lost += saving * task.Duration() / all_millis;
    if (!loss.stage) loss.stage = tasks.stage().key;
  }
}

// A stage that runs again is put down to the last loss before it.
void ChargeReruns(const Run& run, Losses& losses) {
  std::map<Millis, Loss*> by_time;
  for (auto& [id, loss] : losses) by_time[loss.executor->remove_time.value_or(0)] = &loss;
  for (const RunStage& stage : run.stages()) {
    const auto later = by_time.upper_bound(stage.time.begin);
    if (stage.key.attempt == 0 || later == by_time.begin()) continue;
    Loss& loss = *std::prev(later)->second;
    loss.millis_lost +=
        static_cast<double>(stage.working.length()) * run.ShareOfWallTime(stage.working);
    if (!loss.stage) loss.stage = stage.key;
  }
}

void CheckExecutorLoss(const Run& run, Findings& findings) {
  Millis last_work = 0;
  for (const RunStage& stage : run.stages()) last_work = std::max(last_work, stage.time.end);
  Losses losses;
  for (const ExecutorData& executor : run.executors()) {
    if (WasLost(executor)) losses[executor.id].executor = &executor;
  }
  if (losses.empty()) return;
  for (const RunStage& stage : run.stages()) {
    if (stage.tasks.failed > 0) ChargeLostTasks(StageTasks(run, stage), losses);
  }
  ChargeReruns(run, losses);

  for (const auto& [id, loss] : losses) {
    const ExecutorData& executor = *loss.executor;
    const Millis when =
        std::clamp(executor.remove_time.value_or(0), run.time().begin, run.time().end);
    if (!loss.stage && when > last_work) continue;  // At shutdown.
    const std::string reason = executor.remove_reason.value_or("");
    findings.push_back(
        {.millis_lost = loss.millis_lost,
         .hazard = true,
         .summary = fmt::format("Executor {} on {} was lost after {}, with {}: {}", id,
                                executor.host, TimeText(when - run.time().begin),
                                CountText(loss.tasks, "task"), RootErrorOf(reason).Text()),
         .advice =
             "Read the end of that executor's log. Exit code 137 is a SIGKILL, most often for "
             "memory: raise spark.executor.memoryOverhead. On machines that get reclaimed, set "
             "spark.decommission.enabled=true.",
         .evidence = {{"lostTasks", loss.tasks},
                      {"lostTaskMillis", loss.task_millis},
                      {"lostAfterMillis", static_cast<double>(when - run.time().begin)}},
         .stage = loss.stage,
         .executor_id = executor.id,
         .host = executor.host,
         .subject = "executors"});
  }
}

}  // namespace

Rule ExecutorLossRule() { return {.name = "executor-loss", .check_run = CheckExecutorLoss}; }

}  // namespace afterglow
