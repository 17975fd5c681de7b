// The download of an application's event logs. Without ACLs it needs the listing alone.

#include <fmt/core.h>

#include <set>

#include "bus/log/event_log.h"
#include "tools/api/spark/routes.h"
#include "tools/api/spark/zip_writer.h"
#include "tools/ingest/log_probe.h"

namespace afterglow {
namespace {

// Safe in a header without quotes, and as one step of a path on any system.
std::string SafeFileName(std::string_view name) {
  std::string safe(name);
  for (char& c : safe) {
    const bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    if (!letter && (c < '0' || c > '9') && c != '.' && c != '-') c = '_';
  }
  if (safe.starts_with('.')) safe.front() = '_';
  return safe;
}

// As in Spark, naming no attempt means all of them, provided that one has no id or the id 1.
Attempts AttemptsToDownload(const Request& request) {
  const Parameters& parameters = request.parameters;
  Attempts attempts =
      request.history.FindApplication(parameters.Text("{app}")).value_or(Attempts());
  const auto is_first = [](const AttemptSummary& a) { return a.attempt_id.value_or("1") == "1"; };
  if (const auto named = parameters.Find("{attempt}")) {
    std::erase_if(attempts, [&](const AttemptSummary& a) { return a.attempt_id != named; });
  } else if (std::ranges::none_of(attempts, is_first)) {
    attempts.clear();
  }
  if (attempts.empty()) {
    throw ApiError(kHttpNotFound, fmt::format("no such app: {}/{}", parameters.Text("{app}"),
                                              parameters.Find("{attempt}").value_or("1")));
  }
  return attempts;
}

std::optional<EventLog> CurrentLogOf(const AttemptSummary& attempt) {
  const LogSource& source = attempt.source;
  // A shared log would give away the other applications in it.
  if (source.deleted || source.shared) return std::nullopt;
  std::optional<EventLog> log = FindLogAgain(source.location);
  if (!log || log->IsStream()) return std::nullopt;
  if (log->fingerprint == source.fingerprint) return log;
  // Another application's log may have taken its place.
  const AttemptSummary now = LogProber(SystemClock()).Probe(*log).summary;
  if (now.app_id != attempt.logged_id.value_or(attempt.app_id) ||
      now.start_time != attempt.start_time || now.attempt_id != attempt.attempt_id ||
      now.user != attempt.user)
    return std::nullopt;
  return log;
}

void ZipLog(ZipWriter& zip, const EventLog& log, std::string folder) {
  const LogLayout layout = LayoutOf(log);
  if (!layout.folder.empty()) {
    folder += SafeFileName(layout.folder) + '/';
    zip.Begin(folder, 0, log.modified_ms);
  }
  if (!layout.marker.empty()) zip.Begin(folder + SafeFileName(layout.marker), 0, log.modified_ms);
  for (const LogPart& part : log.parts) {
    zip.Begin(folder + SafeFileName(FileNameOf(part)), part.size, part.file.modified_ms);
    CopyStoredBytes(part, [&](std::string_view bytes) { zip.Write(bytes); });
  }
}

void ZipLogs(const std::vector<EventLog>& logs, const Sink& sink) {
  ZipWriter zip(sink);
  std::multiset<std::string> names;
  for (const EventLog& log : logs) {
    // Logs from different folders may have one name.
    const std::string folder = LayoutOf(log).folder;
    const std::string name = SafeFileName(folder.empty() ? FileNameOf(log.parts.front()) : folder);
    ZipLog(zip, log, names.contains(name) ? fmt::format("log-{}/", names.size() + 1) : "");
    names.insert(name);
  }
  zip.Finish();
}

Response GetEventLogs(const Request& request) {
  Attempts attempts = AttemptsToDownload(request);
  if (request.history.viewer() != nullptr) {
    // Only a whole reading shows whether a log holds somebody else's application too.
    for (const AttemptSummary& attempt : attempts) request.history.Open(attempt);
    attempts = AttemptsToDownload(request);
  }
  std::vector<EventLog> logs;
  for (const AttemptSummary& attempt : attempts) {
    if (std::optional<EventLog> log = CurrentLogOf(attempt)) logs.push_back(std::move(*log));
  }
  std::string name = attempts.front().app_id;
  if (const auto attempt = request.parameters.Find("{attempt}")) name.append("-").append(*attempt);
  if (logs.empty()) {
    throw ApiError(kHttpNotFound, fmt::format("the event log of {} was deleted or replaced, came "
                                              "from a pipe, or holds other applications too; "
                                              "the other routes answer from the store",
                                              name));
  }
  const std::string file = SafeFileName("eventLogs-" + name + ".zip");
  return {.content_type = std::string(kBinaryContent),
          .headers = {{"Content-Disposition", "attachment; filename=" + file}},
          .body = [logs = std::move(logs)](const Sink& sink) { ZipLogs(logs, sink); }};
}

// Whether that would give this attempt's log.
Response GetLogAvailability(const Request& request, const OpenAttempt& attempt) {
  return request.Json([available = CurrentLogOf(attempt.summary).has_value()](JsonWriter& json) {
    json.BeginObject();
    json.Field("available", available);
    json.EndObject();
  });
}

}  // namespace

void AddLogDownloadRoute(RouteTable& routes) {
  routes.AddForAttempt(kOwnApiRoot, "log", GetLogAvailability);
  const std::string root(kSparkApiRoot);
  routes.Add(root + "applications/{app}/logs", GetEventLogs);
  routes.Add(root + "applications/{app}/{attempt}/logs", GetEventLogs);
}

}  // namespace afterglow
