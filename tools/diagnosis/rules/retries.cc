// Work failed and was done again. What a lost executor took with it has a rule of its own.

#include <fmt/core.h>

#include <map>

#include "store/model/error_text.h"
#include "tools/diagnosis/rule.h"

namespace afterglow {
namespace {

void CheckTaskRetries(const StageTasks& tasks, Findings& findings) {
  if (tasks.stage().tasks.failed == 0) return;
  std::map<std::int32_t, std::int64_t> last_attempt;
  for (const TaskFacts& task : tasks.all()) last_attempt[task.index] = task.id;
  const auto was_retried = [&](const TaskFacts& task) {
    return task.status == TaskStatus::kFailed && !FailedByLoss(task) &&
           task.id != last_attempt[task.index];
  };
  const auto first = std::ranges::find_if(tasks.all(), was_retried);
  if (first == tasks.all().end()) return;
  double count = 0, wasted = 0;
  for (const TaskFacts& task : tasks.all()) {
    if (!was_retried(task)) continue;
    ++count;
    wasted += task.Duration();
  }
  const RootError error = RootErrorOf(tasks.Text(first->error));
  findings.push_back(
      {.cause = "task",
       .millis_lost = tasks.SavingIf(
           [&](const TaskFacts& task) { return was_retried(task) ? 0 : task.Duration(); }),
       .hazard = true,
       .summary = fmt::format("{} failed and ran again, wasting {} of task time. The first: {}",
                              CountText(count, "task attempt"), TimeText(wasted), error.Text()),
       .advice =
           "Mend that error: a task that meets it spark.task.maxFailures times fails the job. "
           "If an outside service causes it, retry the call within the task.",
       .evidence = {{"failedAttempts", count},
                    {"wastedTaskMillis", wasted},
                    {"firstTaskId", static_cast<double>(first->id)}},
       .stage = tasks.stage().key,
       .executor_id = tasks.Text(first->executor),
       .host = tasks.Text(first->host),
       .subject = "task " + error.type});
}

void CheckStageRetry(const StageTasks& tasks, Findings& findings) {
  const RunStage& stage = tasks.stage();
  const auto was_lost_before = [&](const ExecutorData& executor) {
    return WasLost(executor) && executor.remove_time <= stage.time.begin;
  };
  if (stage.key.attempt == 0 || std::ranges::any_of(tasks.run().executors(), was_lost_before))
    return;
  const auto length = static_cast<double>(stage.working.length());
  findings.push_back(
      {.cause = "stage",
       .millis_lost = tasks.WallTimeOf(length),
       .hazard = true,
       .summary = fmt::format("The stage ran again, with {} for {}.",
                              CountText(stage.num_tasks, "task"), TimeText(length)),
       .advice =
           "A stage runs again when shuffle files cannot be fetched. Keep them apart from the "
           "executors with spark.shuffle.service.enabled=true, or raise "
           "spark.shuffle.io.maxRetries.",
       .evidence = {{"tasks", static_cast<double>(stage.num_tasks)}, {"stageMillis", length}},
       .stage = stage.key,
       .subject = "stage"});
}

void CheckRetries(const StageTasks& tasks, const QueryPlan*, Findings& findings) {
  CheckTaskRetries(tasks, findings);
  CheckStageRetry(tasks, findings);
}

}  // namespace

Rule RetriesRule() { return {.name = "retries", .lacks = LacksTasks, .check_stage = CheckRetries}; }

}  // namespace afterglow
