#include "tools/server/logs_route.h"

#include <set>

#include "tools/api/api.h"

namespace afterglow {
namespace {

constexpr std::int32_t kDefaultLogsPerPage = 100;

struct LogPage {
  std::size_t total = 0;                                                // That pass both filters.
  std::array<std::int64_t, kEnumNames<LogState>.size()> by_state = {};  // That have the text.
  std::vector<SeenLog> logs;
};

bool LogMentions(const SeenLog& log, std::string_view text) {
  return ContainsIgnoringCase(log.location, text) || ContainsIgnoringCase(log.reason, text) ||
         (log.attempt && ContainsIgnoringCase(log.attempt->app_id, text));
}

// Each attempt that can be seen, with the location of its log.
std::set<std::pair<AttemptId, std::string>> VisibleLogs(HistoryProvider& history) {
  std::set<std::pair<AttemptId, std::string>> logs;
  history.ForEachApplication([&](const Attempts& attempts) {
    for (const AttemptSummary& attempt : attempts)
      logs.emplace(IdOf(attempt), attempt.source.location);
  });
  return logs;
}

LogPage FindLogPage(const HistoryService& service, const Request& request) {
  const Parameters& parameters = request.parameters;
  const auto visible =
      request.history.HidesAny() ? std::optional(VisibleLogs(request.history)) : std::nullopt;
  const std::vector<LogState> states = parameters.Enums<LogState>("state");
  const std::string_view text = parameters.Find("q").value_or("");
  const std::size_t offset = parameters.Size("offset", 0);
  const std::size_t limit = parameters.Size("limit", kDefaultLogsPerPage);
  LogPage page;
  service.ForEachLog([&](const SeenLog& log) {
    if (visible && (!log.attempt || !visible->contains({*log.attempt, log.location}))) return;
    if (!LogMentions(log, text)) return;
    ++page.by_state.at(static_cast<std::size_t>(log.state));
    if (!Passes(log.state, states)) return;
    if (page.total++ >= offset && page.logs.size() < limit) page.logs.push_back(log);
  });
  return page;
}

void WriteSeenLog(JsonWriter& json, const SeenLog& log) {
  json.BeginObject();
  json.Field("location", log.location);
  json.Field("state", NameOf(log.state));
  if (!log.reason.empty()) json.Field("reason", log.reason);
  if (log.attempt) {
    json.Field("appId", log.attempt->app_id);
    json.Field("attemptId", log.attempt->attempt_id);
  }
  json.EndObject();
}

void WriteLogPage(JsonWriter& json, const LogPage& page) {
  json.BeginObject();
  json.Field("total", page.total);
  json.Key("states").BeginObject();
  for (std::size_t i = 0; i < page.by_state.size(); ++i) {
    json.Field(kEnumNames<LogState>[i], page.by_state[i]);
  }
  json.EndObject();
  json.Key("logs").Array(page.logs, [&](const SeenLog& log) { WriteSeenLog(json, log); });
  json.EndObject();
}

}  // namespace

void AddLogsRoute(RouteTable& routes, const HistoryService& service) {
  routes.Add(std::string(kOwnApiRoot) + "logs", [&service](const Request& request) {
    return request.Json(
        [page = FindLogPage(service, request)](JsonWriter& json) { WriteLogPage(json, page); });
  });
}

}  // namespace afterglow
