#include "tools/cli/watch_narrator.h"

#include <fmt/core.h>

#include <utility>

#include "bus/events/overloaded.h"
#include "listeners/app/task_delta.h"
#include "tools/cli/terminal.h"
#include "tools/cli/watch_drawing.h"

namespace afterglow {
namespace {

constexpr Millis kProgressLinePeriod = 5000;

// ": " and the start of the text's first line, or nothing.
std::string Remark(const std::optional<std::string>& text) {
  constexpr std::size_t kMostCells = 160;
  if (!text || text->empty()) return {};
  return ": " + Abbreviated(Printable(text->substr(0, text->find('\n'))), kMostCells);
}

std::string AfterSpan(std::optional<Millis> start, std::optional<Millis> end) {
  return start && end ? " after " + BriefDuration(WrappingSub(*end, *start)) : "";
}

}  // namespace

std::optional<std::string> Narrator::Tell(const Event& any) {
  const std::string line = LineOfAny(any);
  if (line.empty()) return std::nullopt;
  const AttemptSummary application = tracker_.Application();
  return fmt::format(
      "{:>7}  {}", BriefDuration(WrappingSub(application.last_event_time, application.start_time)),
      line);
}

std::string Narrator::LineOfAny(const Event& any) {
  return std::visit(
      Overloaded{
          [](const ApplicationStart& event) { return "Application started" + Remark(event.name); },
          [](const ExecutorRemoved& event) {
            return fmt::format("Executor {} removed{}", Printable(event.executor_id),
                               Remark(event.reason));
          },
          [this](const JobStart& event) { return LineOf(event); },
          [this](const JobEnd& event) { return LineOf(event); },
          [this](const StageSubmitted& event) { return LineOf(event); },
          [this](const StageCompleted& event) { return LineOf(event); },
          [this](const TaskEnd& event) { return LineOf(event); },
          [](const auto&) { return std::string(); }},
      any);
}

std::string Narrator::LineOf(const JobStart& event) const {
  const std::optional<JobData> job = tracker_.Job(event.job_id);
  if (!job) return {};
  return fmt::format("Job {} started{}", job->id, Remark(job->description.value_or(job->name)));
}

std::string Narrator::LineOf(const JobEnd& event) const {
  const std::optional<JobData> job = tracker_.Job(event.job_id);
  return fmt::format("Job {} {}{}{}", event.job_id, event.failure ? "failed" : "succeeded",
                     AfterSpan(job ? job->submission_time : std::nullopt, event.time),
                     Remark(event.failure));
}

std::string Narrator::LineOf(const StageSubmitted& event) {
  const StageInfo& info = event.stage.info;
  active_stages_[info.key] = {.time = info.submission_time.value_or(0)};
  return fmt::format("  Stage {} started, {} task{}{}", StageLabel(info.key), info.num_tasks,
                     info.num_tasks == 1 ? "" : "s", Remark(info.name));
}

std::string Narrator::LineOf(const StageCompleted& event) {
  const StageInfo& info = event.stage.info;
  active_stages_.erase(info.key);
  const std::optional<StageProgress> stage = tracker_.Stage(info.key);
  return fmt::format("  Stage {} {}{}{}{}", StageLabel(info.key),
                     info.failure_reason ? "failed" : "completed",
                     AfterSpan(info.submission_time, info.completion_time),
                     stage ? ", " + StageFigures(*stage, 0) : "", Remark(info.failure_reason));
}

std::string Narrator::LineOf(const TaskEnd& event) {
  const auto active = active_stages_.find(event.stage);
  if (active == active_stages_.end()) return {};
  Told& told = active->second;
  if (TaskDelta(event).counts.failed > 0 && !std::exchange(told.failure, true)) {
    return fmt::format("  Stage {} lost task {} on executor {}{}", StageLabel(event.stage),
                       event.info.id, Printable(event.info.executor_id), Remark(event.error));
  }
  const Millis now = event.info.finish_time;
  if (!tells_progress_ || WrappingSub(now, told.time) < kProgressLinePeriod) return {};
  const std::optional<StageProgress> stage = tracker_.Stage(event.stage);
  if (!stage || stage->completed_indices >= stage->num_tasks) return {};
  const std::int64_t tenths = stage->completed_indices * 10 / stage->num_tasks;
  if (tenths == told.tenths) return {};
  told.time = now;
  told.tenths = tenths;
  return fmt::format("  Stage {} at {}", StageLabel(event.stage), StageFigures(*stage, now));
}

}  // namespace afterglow
