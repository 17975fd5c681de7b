#include "listeners/progress/progress_view.h"

#include "listeners/app/live_stage.h"

namespace afterglow {
namespace {

// Notes when `id` ended, if it has, and forgets the ended ones beyond `limit`.
template <class Id, class Value>
void Retain(const Id& id, std::optional<Millis> end, std::int64_t limit, EvictionQueue<Id>& ended,
            std::map<Id, Value>& values) {
  ended.Erase(id);
  if (end) ended.Set(id, end);
  for (const Id& evicted : ended.Take(ended.size() - limit)) values.erase(evicted);
}

std::int64_t& TotalOf(StageTotals& totals, StageStatus status) {
  switch (status) {
    case StageStatus::kPending:
      return totals.pending;
    case StageStatus::kActive:
      return totals.active;
    case StageStatus::kComplete:
      return totals.complete;
    case StageStatus::kFailed:
      return totals.failed;
    default:
      return totals.skipped;
  }
}

}  // namespace

void ProgressView::Put(const JobData& job) {
  const auto [entry, is_new] = jobs_.try_emplace(job.id);
  if (!is_new && entry->second.status == JobStatus::kRunning) --totals_.jobs.running;
  entry->second = job;
  std::optional<Millis> end;
  if (job.status == JobStatus::kRunning) {
    ++totals_.jobs.running;
  } else {
    end = job.completion_time.value_or(0);
  }
  Retain(job.id, end, limits_.jobs, ended_jobs_, jobs_);
}

void ProgressView::Put(const StageData& stage) {
  const StageInfo& info = stage.info;
  const auto [entry, is_new] = stages_.try_emplace(info.key);
  if (!is_new) --TotalOf(totals_.stages, entry->second.status);
  ++TotalOf(totals_.stages, stage.status);
  entry->second = {.key = info.key,
                   .name = info.name,
                   .description = stage.description,
                   .pool = stage.pool,
                   .status = stage.status,
                   .failure_reason = info.failure_reason,
                   .submission_time = info.submission_time,
                   .completion_time = info.completion_time,
                   .num_tasks = info.num_tasks,
                   .completed_indices = stage.completed_indices,
                   .tasks = stage.tasks};
  // One with stragglers stays, since it will be put again. Skipped ones go before all others.
  std::optional<Millis> end;
  if (IsDrained(stage)) end = info.completion_time.value_or(-1);
  Retain(info.key, end, limits_.stages, ended_stages_, stages_);
}

void ProgressView::Put(const ExecutorData& executor) {
  executors_[executor.id] = {.id = executor.id,
                             .host_port = executor.host_port,
                             .active = !executor.remove_time,
                             .cores = executor.cores,
                             .tasks = executor.tasks,
                             .task_time = executor.task_time};
  Retain(executor.id, executor.remove_time, limits_.dead_executors, dead_executors_, executors_);
}

void ProgressView::CountJobEnd(JobStatus status) {
  ++(status == JobStatus::kFailed ? totals_.jobs.failed : totals_.jobs.succeeded);
}

void ProgressView::CountTasks(const TaskCounts& change) { AddTo(totals_.tasks, change); }

}  // namespace afterglow
