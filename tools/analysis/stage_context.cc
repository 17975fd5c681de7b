#include "tools/analysis/stage_context.h"

#include <algorithm>

#include "store/status/task_query.h"

namespace afterglow {
namespace {

// Every attempt of the job's stages.
std::vector<StageData> StagesOfJob(const StatusReader& reader, const JobData& job) {
  std::vector<StageData> stages;
  for (const std::int32_t id : job.stage_ids)
    std::ranges::move(reader.All<StageData>(id), std::back_inserter(stages));
  return stages;
}

}  // namespace

Resubmissions ResubmissionsIn(const StatusReader& reader, const StageData& stage) {
  struct OnExecutor {
    std::int64_t unexplained = 0;  // Failures that no row shows.
    std::vector<std::int64_t> succeeded;
  };
  if (stage.tasks.failed <= 0) return {};
  const StageKey key = stage.info.key;
  std::map<std::string, OnExecutor, std::less<>> lost;
  for (const auto& summary : reader.All<StageExecutorSummary>(key.id, key.attempt)) {
    if (summary.tasks.failed <= 0 || summary.tasks.completed <= 0) continue;
    const std::optional<ExecutorData> executor = reader.Find<ExecutorData>(summary.executor_id);
    if (!executor || executor->remove_time || executor->true_life)
      lost[summary.executor_id].unexplained = summary.tasks.failed;
  }
  if (lost.empty()) return {};
  ForEachTaskBlock(reader, key, [&](std::string_view bytes) {
    const TaskBlock block(bytes);
    const TaskRanks ranks(block, /*now=*/0);
    const std::vector<std::int64_t> ids = block.Column(TaskColumn::kId);
    const std::vector<std::int64_t> executors = block.Column(TaskColumn::kExecutorId);
    for (std::size_t row = 0; row < ids.size(); ++row) {
      const auto on = lost.find(block.Text(executors[row]).value_or(""));
      if (on == lost.end()) continue;
      if (ranks.status(row) == TaskStatus::kFailed) --on->second.unexplained;
      if (ranks.status(row) == TaskStatus::kSuccess) on->second.succeeded.push_back(ids[row]);
    }
  });
  Resubmissions found;
  for (const auto& [id, on] : lost) {
    const std::int64_t count = std::min(on.unexplained, std::ssize(on.succeeded));
    if (count <= 0) continue;
    found.by_executor[id] = count;
    found.task_ids.insert(on.succeeded.begin(), on.succeeded.begin() + count);
  }
  return found;
}

std::optional<StageData> CauseOfRetry(const StatusReader& reader, const StageData& stage) {
  if (stage.info.key.attempt == 0 || !stage.info.submission_time) return std::nullopt;
  std::optional<StageData> latest;
  for (const std::int32_t job : stage.job_ids) {
    for (StageData& other : StagesOfJob(reader, reader.Find<JobData>(job).value_or(JobData()))) {
      const std::optional<Millis> end = other.info.completion_time;
      if (other.status == StageStatus::kFailed && end && end <= stage.info.submission_time &&
          other.info.key != stage.info.key && (!latest || latest->info.completion_time < end))
        latest = std::move(other);
    }
  }
  return latest;
}

std::vector<StageKey> ParentsOf(const StatusReader& reader, const StageData& stage) {
  const std::optional<Millis> start = stage.info.submission_time;
  std::vector<StageKey> parents;
  for (const std::int32_t id : stage.info.parent_ids) {
    StageKey& parent = parents.emplace_back(StageKey{id, 0});
    for (const StageData& attempt : reader.All<StageData>(id)) {
      if (!start || attempt.info.submission_time <= start) parent = attempt.info.key;
    }
  }
  return parents;
}

std::optional<std::int32_t> JobThatFailedFirst(const StatusReader& reader, const StageData& stage) {
  if (stage.status != StageStatus::kSkipped) return std::nullopt;
  for (const std::int32_t id : stage.job_ids) {
    const JobData job = reader.Find<JobData>(id).value_or(JobData());
    if (job.status != JobStatus::kFailed) continue;
    // A stage begins only when the output of all before it is there. Parents have lower ids.
    std::vector<StageData> stages = StagesOfJob(reader, job);
    std::ranges::sort(stages, std::greater(),
                      [](const StageData& each) { return each.info.key.id; });
    std::set<std::int32_t> had_output;
    for (const StageData& each : stages) {
      if (each.info.submission_time || had_output.contains(each.info.key.id))
        had_output.insert(each.info.parent_ids.begin(), each.info.parent_ids.end());
    }
    if (!had_output.contains(stage.info.key.id)) return id;
  }
  return std::nullopt;
}

std::vector<StageExecutorSummary> ExecutorsOf(const StatusReader& reader, StageKey stage) {
  std::map<std::string, StageExecutorSummary> by_id;
  for (StageExecutorSummary& summary : reader.All<StageExecutorSummary>(stage.id, stage.attempt)) {
    summary.tasks.active = 0;
    by_id[summary.executor_id] = summary;
  }
  if (const auto bytes = reader.snapshot().Get(TaskBlockKey(stage, kRunningTasksBlock))) {
    const TaskBlock running(*bytes);
    for (const std::int64_t text : running.Column(TaskColumn::kExecutorId)) {
      const std::string id(running.Text(text).value_or(""));
      ++by_id.try_emplace(id, StageExecutorSummary{stage, id}).first->second.tasks.active;
    }
  }
  std::vector<StageExecutorSummary> summaries;
  summaries.reserve(by_id.size());
  for (auto& [id, summary] : by_id) summaries.push_back(std::move(summary));
  return summaries;
}

}  // namespace afterglow
