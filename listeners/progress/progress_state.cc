#include "listeners/progress/progress_state.h"

namespace afterglow {

ProgressState::ProgressState(const ProgressLimits& limits)
    : view_(limits),
      publisher_([this](const LiveEntity& entity) { CopyToView(entity); }, SystemClock()),
      application_(SystemClock()),
      jobs_(publisher_),
      stages_(publisher_, no_retention_),
      executors_(publisher_, no_retention_) {}

void ProgressState::OnEvent(const Event& any) {
  // Here the end event ends the application, even while its log is still named as in progress.
  if (std::holds_alternative<LogSourceUpdate>(any)) return;
  const std::lock_guard lock(mutex_);
  application_.OnEvent(any);
  std::visit([this](const auto& event) { this->On(event); }, any);
}

AttemptSummary ProgressState::Application() {
  const std::lock_guard lock(mutex_);
  return application_.Summary();
}

void ProgressState::On(const JobStart& event) { stages_.AddJob(event, jobs_.Start(event)); }

void ProgressState::On(const JobEnd& event) {
  const std::shared_ptr<LiveJob> job = jobs_.Remove(event.job_id);
  if (!job) return;
  stages_.SkipPending(*job);
  job->End(event);
  view_.CountJobEnd(job->data().status);
}

void ProgressState::On(const StageSubmitted& event) {
  stages_.Submit(event, jobs_.JobsOfStage(event.stage.info.key.id));
}

void ProgressState::On(const StageCompleted& event) {
  if (LiveStage* stage = stages_.Find(event.stage.info.key))
    stages_.Complete(*stage, event.stage.info);
}

void ProgressState::On(const TaskStart& event) {
  view_.CountTasks(kTaskStarted);
  if (LiveStage* stage = stages_.Find(event.stage)) stage->TaskStarted(event.info);
  executors_.TaskStarted(event.info);
}

void ProgressState::On(const TaskEnd& event) {
  const TaskDelta delta(event);
  view_.CountTasks(delta.counts);
  executors_.TaskEnded(event, delta);
  stages_.TaskEnded(event, delta);
}

void ProgressState::On(const ExecutorRemoved& event) {
  executors_.Remove(event);
  executors_.ReleaseRemoved(std::nullopt);  // It would be held only for its peaks.
}

void ProgressState::CopyToView(const LiveEntity& entity) {
  if (const auto* job = dynamic_cast<const LiveJob*>(&entity)) {
    view_.Put(job->data());
  } else if (const auto* stage = dynamic_cast<const LiveStage*>(&entity)) {
    view_.Put(stage->data());
  } else if (const auto* executor = dynamic_cast<const LiveRecord<ExecutorData>*>(&entity)) {
    view_.Put(executor->data);
  } else if (const auto* pool = dynamic_cast<const LiveRecord<PoolData>*>(&entity)) {
    view_.Put(pool->data);
  }
}

}  // namespace afterglow
