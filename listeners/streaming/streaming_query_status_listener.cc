#include "listeners/streaming/streaming_query_status_listener.h"

#include <algorithm>

#include "bus/events/overloaded.h"

namespace afterglow {

void StreamingQueryStatusListener::OnEvent(const Event& event) {
  std::visit(Overloaded{[this](const StreamingQueryStarted& e) { OnStarted(e); },
                        [this](const StreamingQueryProgress& e) { OnProgress(e); },
                        [this](const StreamingQueryTerminated& e) { OnTerminated(e); },
                        [this](const ApplicationEnd& e) { OnApplicationEnd(e); },
                        [this](const JobEnd& e) { NoteTime(e.time); },
                        [this](const SqlExecutionEnd& e) { NoteTime(e.time); }, [](const auto&) {}},
             event);
}

void StreamingQueryStatusListener::OnStarted(const StreamingQueryStarted& event) {
  NoteTime(event.time);
  LiveRun& run = Open(event.run_id, event.query_id);
  run.data.name = event.name;
  if (event.time) run.data.start_time = event.time;
  run.Touch();
}

void StreamingQueryStatusListener::OnProgress(const StreamingQueryProgress& event) {
  StreamingProgress report = event.progress;
  report.sequence = reports_++;
  redactor_.Redact(report);
  publisher_.writer().Put(report);
  NoteTime(WrappingAdd(report.time, report.duration));

  CountIfNotOpen("QueryProgressEvent", report.run_id);
  LiveRun& run = Open(report.run_id, event.query_id);
  if (!run.data.name) run.data.name = event.name;
  if (!run.data.start_time) run.data.start_time = report.time;
  run.data.totals += TotalsOf(report);
  run.TouchUrgently();  // Paging relies on the totals counting every committed report.
}

void StreamingQueryStatusListener::OnTerminated(const StreamingQueryTerminated& event) {
  CountIfNotOpen("QueryTerminatedEvent", event.run_id);
  LiveRun& run = Open(event.run_id, event.query_id);
  run.data.exception = event.exception;
  run.data.error_class = event.error_class;
  End(run);
  open_.erase(event.run_id);
}

// A driver that shuts down often logs no termination.
void StreamingQueryStatusListener::OnApplicationEnd(const ApplicationEnd& event) {
  NoteTime(event.time);
  for (auto& entry : open_) End(entry.second);
  open_.clear();
}

StreamingQueryStatusListener::LiveRun& StreamingQueryStatusListener::Open(
    const std::string& run_id, const std::string& query_id) {
  const auto [entry, is_new] = open_.try_emplace(run_id, publisher_);
  LiveRun& run = entry->second;
  if (is_new) run.data = {.run_id = run_id, .part = parts_++, .query_id = query_id, .active = true};
  return run;
}

void StreamingQueryStatusListener::CountIfNotOpen(std::string_view event_type,
                                                  const std::string& run_id) {
  if (open_.contains(run_id)) return;
  anomalies_.Add(AnomalyKind::kUnpairedEvent, event_type, "run " + run_id + " is not open");
}

void StreamingQueryStatusListener::End(LiveRun& run) {
  run.data.active = false;
  run.data.end_time = latest_time_;
  run.Publish();
}

void StreamingQueryStatusListener::NoteTime(std::optional<Millis> time) {
  latest_time_ = std::max(latest_time_, time);
}

}  // namespace afterglow
