// Rules about work that had to be done again.

#include <fmt/core.h>
#include <re2/re2.h>

#include <cmath>
#include <map>

#include "store/model/error_text.h"
#include "tools/analysis/rule.h"
#include "tools/analysis/totals.h"

namespace afterglow {
namespace {

// Work failed and was done again. Lost executors and memory have rules of their own.

void CheckTaskRetries(const StageTasks& tasks, Findings& findings) {
  if (tasks.stage().tasks.failed == 0) return;
  std::map<std::int32_t, std::int64_t> last_attempt;
  for (const TaskFacts& task : tasks.all()) last_attempt[task.index] = task.id;
  const auto was_retried = [&](const TaskFacts& task) {
    return task.status == TaskStatus::kFailed && !FailedByLoss(task) &&
           MemoryThatRanOut(tasks.Text(task.error)) == MemoryKind::kNone &&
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
  if (error.type.ends_with("RejectedExecutionException")) return;  // Its executor was dying.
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
  const RunStage* before = nullptr;
  for (const RunStage* each : tasks.run().AttemptsOf(stage.key.id)) {
    if (each->key.attempt < stage.key.attempt) before = each;
  }
  // All of a barrier stage runs again, so it is the first attempt that was wasted.
  const bool is_barrier =
      before != nullptr && before->failure.find("barrier task") != std::string::npos;
  const auto length =
      static_cast<double>(is_barrier ? Interval{before->working.begin, stage.working.begin}.length()
                                     : stage.working.length());
  findings.push_back(
      {.cause = "stage",
       .millis_lost = is_barrier ? length : tasks.WallTimeOf(length),
       .hazard = true,
       .summary = is_barrier ? "The whole barrier stage ran again, as one of its tasks failed: " +
                                   RootErrorOf(before->failure).Text()
                             : fmt::format("The stage ran again, with {} for {}.",
                                           CountText(stage.num_tasks, "task"), TimeText(length)),
       .advice = is_barrier ? "Mend that error, or retry the call within the task."
                            : "A stage runs again when shuffle files cannot be fetched. Keep them "
                              "apart from the "
                              "executors with spark.shuffle.service.enabled=true, or raise "
                              "spark.shuffle.io.maxRetries.",
       .evidence = {{"tasks", static_cast<double>(stage.num_tasks)}, {"stageMillis", length}},
       .stage = stage.key,
       .subject = is_barrier ? "barrier" : "stage"});
}

void CheckRetries(const StageTasks& tasks, const QueryPlan*, Findings& findings) {
  CheckTaskRetries(tasks, findings);
  CheckStageRetry(tasks, findings);
}

// An executor died or was taken away, with its running tasks and its shuffle files.

struct Loss {
  const ExecutorData* executor = nullptr;
  double tasks = 0;
  double task_millis = 0;
  double millis_lost = 0;
  std::optional<StageKey> stage;  // The first that it hurt.
};
using Losses = std::map<std::string_view, Loss>;  // By executor id.

void ChargeLostTasks(const StageTasks& tasks, Losses& losses) {
  std::map<std::int32_t, Millis> last_launch;
  for (const TaskFacts& task : tasks.all()) last_launch[task.index] = task.time.begin;
  // A finished task whose output went with its executor is resubmitted in the same attempt.
  const auto loss_of = [&](const TaskFacts& task) -> Loss* {
    const bool was_redone = task.Succeeded() && last_launch[task.index] >= task.time.end &&
                            last_launch[task.index] > task.time.begin;
    const auto found =
        was_redone || FailedByLoss(task) ? losses.find(tasks.Text(task.executor)) : losses.end();
    return found == losses.end() ? nullptr : &found->second;
  };
  Interval unharmed = tasks.stage().working;
  double all_millis = 0;
  for (const TaskFacts& task : tasks.all()) {
    const Loss* loss = loss_of(task);
    if (loss == nullptr) continue;
    all_millis += task.Duration();
    unharmed = Interval{unharmed.begin, loss->executor->remove_time.value_or(0)}.Within(unharmed);
  }
  // The executor's cores were missed too, until another came.
  const double saving = tasks.WallTimeOf(
      static_cast<double>(tasks.stage().working.length()) -
      tasks.Makespan(
          [&](const TaskFacts& task) { return loss_of(task) != nullptr ? 0 : task.Duration(); },
          std::max(tasks.Slots(), std::round(tasks.run().SlotsDuring(unharmed)))));
  for (const TaskFacts& task : tasks.all()) {
    Loss* loss = loss_of(task);
    if (loss == nullptr) continue;
    ++loss->tasks;
    loss->task_millis += task.Duration();
    if (all_millis > 0) loss->millis_lost += saving * task.Duration() / all_millis;
    if (!loss->stage) loss->stage = tasks.stage().key;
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

std::string_view AdviceOnLoss(const Run& run, const std::string& reason) {
  if (MemoryThatRanOut(reason) != MemoryKind::kNone)
    return "It ran out of memory; see that finding.";
  static const RE2 exit_code(R"((?i)(?:code|status)\D{0,4}(\d+))");
  int code = 0;
  RE2::PartialMatch(reason, exit_code, &code);
  if (code == 137) {
    return "Exit code 137 is a SIGKILL, most often for memory: raise "
           "spark.executor.memoryOverhead.";
  }
  if (code == 134 || code == 139)
    return "That exit code is a crash in native code. Look for the JVM's hs_err file on that host.";
  if (reason.find("heartbeat") != std::string::npos) {
    return "It fell silent, as in a long garbage collection or on a machine that went away. Read "
           "the end of its log.";
  }
  return FindProperty(run.environment().spark, "spark.decommission.enabled") == "true"
             ? "Read the end of that executor's log, and ask the cluster manager why it went."
             : "Read the end of that executor's log. On machines that get reclaimed, set "
               "spark.decommission.enabled=true.";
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
    if (when > last_work) continue;  // At shutdown.
    const std::string reason = executor.remove_reason.value_or("");
    findings.push_back(
        {.millis_lost = loss.millis_lost,
         .hazard = true,
         .summary = fmt::format("Executor {} on {} was lost after {}, with {}: {}", id,
                                executor.host, TimeText(LifeOf(run, executor).length()),
                                CountText(loss.tasks, "task"), RootErrorOf(reason).Text()),
         .advice = std::string(AdviceOnLoss(run, reason)),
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

Rule RetriesRule() { return {.name = "retries", .lacks = LacksTasks, .check_stage = CheckRetries}; }

Rule ExecutorLossRule() { return {.name = "executor-loss", .check_run = CheckExecutorLoss}; }

}  // namespace afterglow
