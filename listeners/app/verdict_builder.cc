#include "listeners/app/verdict_builder.h"

#include <algorithm>

namespace afterglow {
namespace {

// How long clean-up may last after a failure this far into a run. In a short run, nothing tells
// a job that cleans up from one that carries on.
Millis CleanUpAllowance(Millis run_time) {
  return run_time < 60'000 ? 0 : std::min<Millis>(run_time / 20, 30'000);
}

// Structured Streaming names the run in the description of each batch.
std::string StreamRunIn(std::string_view description) {
  constexpr std::string_view kLabel = "\nrunId = ";
  const std::size_t at = description.find(kLabel);
  if (at == std::string_view::npos) return {};
  description.remove_prefix(at + kLabel.size());
  return std::string(description.substr(0, description.find('\n')));
}

std::string StreamRunOf(const Properties& job) {
  if (FindProperty(job, "spark.streaming.internal.batchTime") ||
      FindProperty(job, "spark.job.description").value_or("").starts_with("Streaming job ")) {
    return "DStream";
  }
  if (!FindProperty(job, "sql.streaming.queryId")) return {};
  return std::string(FindProperty(job, "spark.jobGroup.id").value_or("unknown"));
}

}  // namespace

void VerdictBuilder::On(const ApplicationEnd& event) { end_ = event; }

void VerdictBuilder::On(const JobStart& event) {
  Work job{.failures_before = failures_,
           .job_id = event.job_id,
           .query_id = FindIntProperty(event.properties, "spark.sql.execution.id"),
           .stream_run = StreamRunOf(event.properties)};
  if (const auto query = queries_.find(job.query_id.value_or(-1)); query != queries_.end()) {
    job.failures_before = query->second.failures_before;
  }
  for (const StageDescription& stage : event.stages) job.stage_ids.push_back(stage.info.key.id);
  jobs_[event.job_id] = std::move(job);
}

void VerdictBuilder::On(const JobEnd& event) {
  auto open = jobs_.extract(event.job_id);
  Work job = open ? std::move(open.mapped()) : Work{.job_id = event.job_id};
  const RootError error = RootErrorOf(event.failure.value_or(""));
  if (IsShutdown(error)) {
    // A stream is always in mid-work, and nobody waits for a job whose query is over.
    const bool awaited =
        job.stream_run.empty() && (!job.query_id || queries_.contains(*job.query_id));
    if (awaited && !standing_) NoteFailure(std::move(job), error.Text(), event.time);
    return;
  }
  if (ShowsGoingOn(job, event.time)) standing_.reset();
  if (!event.failure) return;
  const bool quotes_task = event.failure->starts_with("Job aborted");
  if (!quotes_task && IsCancellation(error)) return;
  // For an error with a class, Spark gives the job only the outermost message.
  std::string cause = (quotes_task ? error : job.task_error.value_or(error)).Text();
  NoteFailure(std::move(job), std::move(cause), event.time);
}

void VerdictBuilder::On(const SqlExecutionStart& event) {
  const auto root = queries_.find(event.root_execution_id);
  queries_[event.execution_id] = {
      .failures_before = root == queries_.end() ? failures_ : root->second.failures_before,
      .query_id = event.execution_id,
      .stream_run = StreamRunIn(event.description)};
}

void VerdictBuilder::On(const SqlExecutionEnd& event) {
  if (end_) return;  // The stop itself ended it.
  auto open = queries_.extract(event.execution_id);
  if (!event.error) return;
  Work query = open ? std::move(open.mapped()) : Work{.query_id = event.execution_id};
  if (event.error->empty()) {
    if (standing_ && standing_->work.query_id == event.execution_id) standing_.reset();
    return;
  }
  const RootError error = RootErrorOf(*event.error);
  if (IsCancellation(error)) return;
  // Of statements that fail in turn with no job, the last is the one that was not caught.
  if (standing_ && !standing_->work.job_id && query.failures_before == failures_) standing_.reset();
  NoteFailure(std::move(query), error.Text(), event.time);
}

void VerdictBuilder::On(const StreamingQueryTerminated& event) {
  const RootError error = RootErrorOf(event.exception.value_or(""));
  if (!event.exception) {
    // Stopping a stream breaks off its batch, with whatever error that makes.
    if (standing_ && standing_->work.stream_run == event.run_id) standing_.reset();
  } else if (!end_ && !IsCancellation(error)) {
    NoteFailure({.stream_run = event.run_id}, error.Text(), std::nullopt);
  }
}

Verdict VerdictBuilder::Build() const {
  const std::int64_t exit_code = end_ ? end_->exit_code.value_or(0) : 0;
  Verdict verdict{.ended = end_.has_value(), .failed = standing_ || exit_code != 0};
  if (standing_) {
    verdict.cause = standing_->cause;
    verdict.job_id = standing_->work.job_id;
    verdict.query_id = standing_->work.query_id;
  } else if (exit_code != 0) {
    verdict.cause = "Exit code " + std::to_string(exit_code);
  }
  return verdict;
}

void VerdictBuilder::NoteTaskError(const TaskEnd& event) {
  for (auto& [id, job] : jobs_) {
    if (std::ranges::find(job.stage_ids, event.stage.id) == job.stage_ids.end()) continue;
    job.task_error = RootErrorOf(event.error.value_or(""));
  }
}

void VerdictBuilder::NoteFailure(Work work, std::string cause, std::optional<Millis> time) {
  ++failures_;
  if (!standing_) standing_ = Standing{std::move(work), std::move(cause), time};
}

bool VerdictBuilder::ShowsGoingOn(const Work& job, std::optional<Millis> now) const {
  if (!standing_ || job.failures_before != failures_) return false;
  if (!now || !standing_->time) return true;
  return WrappingSub(*now, *standing_->time) >=
         CleanUpAllowance(WrappingSub(*standing_->time, start_time_));
}

}  // namespace afterglow
