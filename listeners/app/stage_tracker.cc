#include "listeners/app/stage_tracker.h"

#include <algorithm>
#include <limits>

namespace afterglow {

void StageTracker::AddJob(const JobStart& event, const std::shared_ptr<LiveJob>& job) {
  for (const StageDescription& stage : event.stages) {
    const StageKey key = stage.info.key;
    // Spark would reopen an attempt that has run, and overwrite it with an empty, skipped one.
    if (!open_.contains(key) && submitted_.Contains(PackPair(key.attempt, key.id))) {
      job->StageSkipped(stage.info);
    } else {
      Open(stage).ListedBy(job, stage.info);
    }
  }
}

void StageTracker::Submit(const StageSubmitted& event, LiveJobs jobs) {
  const StageKey key = event.stage.info.key;
  submitted_.Insert(PackPair(key.attempt, key.id));
  LiveStage& stage = Open(event.stage);
  stage.Submit(event, std::move(jobs));
  SetActiveInPool(stage.data(), true);
}

void StageTracker::Complete(LiveStage& stage, const StageInfo& info) {
  stage.Complete(info);
  SetActiveInPool(stage.data(), false);
  if (IsDrained(stage.data())) {
    Close(stage);
  } else {
    stage.PublishWithSummaries();
    retention_.CountStage(stage.data());
  }
}

bool StageTracker::TaskEnded(const TaskEnd& event, const TaskDelta& delta) {
  LiveStage* stage = Find(event.stage);
  if (stage == nullptr) return true;
  stage->TaskEnded(event, delta);
  if (!IsDrained(stage->data())) return false;
  for (const auto& job : stage->jobs()) {
    job->Publish();
    retention_.RecountJob(job->data());
  }
  Close(*stage);
  return true;
}

void StageTracker::SkipPending(LiveJob& job) {
  for (const std::int32_t id : job.data().stage_ids) {
    auto next = open_.lower_bound({id, std::numeric_limits<std::int32_t>::min()});
    while (next != open_.end() && next->first.id == id) {
      LiveStage& stage = (next++)->second;
      if (stage.data().status != StageStatus::kPending) continue;
      stage.Skip(job);
      Close(stage);
    }
  }
}

void StageTracker::Close(LiveStage& stage) {
  stage.PublishWithSummaries();
  const StageKey key = stage.data().info.key;
  for (const auto& [id, summary] : stage.summaries()) retention_.AddSummary(key, id);
  retention_.StageClosed(stage.data());
  open_.erase(key);
}

LiveStage* StageTracker::Find(StageKey key) {
  const auto found = open_.find(key);
  return found == open_.end() ? nullptr : &found->second;
}

std::optional<Millis> StageTracker::EarliestSubmission() const {
  std::optional<Millis> earliest;
  for (const auto& [key, stage] : open_) {
    const Millis time = stage.data().info.submission_time.value_or(0);
    if (!earliest || time < *earliest) earliest = time;
  }
  return earliest;
}

LiveStage& StageTracker::Open(const StageDescription& stage) {
  const bool lacks_graph = retention_.StageOpened(stage.info.key);
  if (publisher_.has_store() && (has_graph_.Insert(stage.info.key.id) || lacks_graph)) {
    StageGraph graph{.stage_id = stage.info.key.id};
    graph.rdds.reserve(stage.rdds.size());
    for (const RddInfo& rdd : stage.rdds) graph.rdds.push_back(rdd.node);
    publisher_.writer().Put(graph);
  }
  return open_.try_emplace(stage.info.key, publisher_).first->second;
}

void StageTracker::SetActiveInPool(const StageData& stage, bool active) {
  if (!active && !pools_.contains(stage.pool)) return;
  LiveRecord<PoolData>& pool = pools_.try_emplace(stage.pool, publisher_).first->second;
  pool.data.name = stage.pool;
  std::erase(pool.data.active_stage_ids, stage.info.key.id);
  if (active) pool.data.active_stage_ids.push_back(stage.info.key.id);
  pool.Touch();
}

}  // namespace afterglow
