// Our own view of the listing: one row for each attempt.

#include "store/model/format.h"
#include "tools/api/api.h"
#include "tools/api/attempt_search.h"
#include "tools/api/routes.h"

namespace afterglow {
namespace {

constexpr std::int32_t kDefaultAttemptRows = 100;
constexpr std::size_t kMostAttemptRows = 10'000;

void WriteAttemptRow(JsonWriter& json, const AttemptSummary& attempt, Millis now) {
  json.BeginObject();
  json.Field("id", attempt.app_id);
  json.Field("attemptId", attempt.attempt_id);
  json.Field("name", attempt.name);
  json.Field("user", attempt.user);
  json.Field("status", NameOf(StatusOf(attempt)));
  json.Field("outcome", NameOf(OutcomeOf(attempt, now)));
  if (const std::string_view cause = CauseOf(attempt, now); !cause.empty()) {
    json.Field("cause", cause);
  }
  json.Field("startTime", attempt.start_time);
  json.Field("endTime", attempt.end_time);
  if (attempt.end_time) json.Field("duration", WrappingSub(*attempt.end_time, attempt.start_time));
  json.Field("lastUpdated", attempt.last_updated);
  json.Field("sparkVersion", attempt.spark_version);
  json.Field("exitCode", attempt.exit_code);
  json.Field("logLocation", attempt.source.location);
  json.Field("logSize", attempt.source.size);
  json.Field("logDeleted", attempt.source.deleted);
  json.EndObject();
}

Response AttemptPageResponse(const Request& request, AttemptPage page) {
  return request.Json([page = std::move(page), now = request.now](JsonWriter& json) {
    json.BeginObject();
    json.Field("total", page.total);
    json.Key("attempts").Array(page.rows, [&](const auto& row) {
      WriteAttemptRow(json, row, now);
    });
    json.EndObject();
  });
}

// A date, or milliseconds as the rows have them.
std::optional<Millis> RequestedInstant(const Parameters& parameters, std::string_view name) {
  const std::optional<Millis> millis = ParseInt(parameters.Find(name).value_or(""));
  return millis ? millis : parameters.Date(name);
}

AttemptQuery RequestedAttemptQuery(const Parameters& parameters, Millis now) {
  const auto text = [&](std::string_view name) {
    return std::string(parameters.Find(name).value_or(""));
  };
  AttemptQuery query{.filter = {.text = text("q"),
                                .name = text("name"),
                                .id = text("id"),
                                .user = text("user"),
                                .since = RequestedInstant(parameters, "since"),
                                .before = RequestedInstant(parameters, "before"),
                                .statuses = parameters.Enums<AppStatus>("status"),
                                .outcomes = parameters.Enums<Outcome>("outcome"),
                                .now = now},
                     .offset = parameters.Size("offset", 0),
                     .limit = parameters.Size("limit", kDefaultAttemptRows)};
  if (query.limit > kMostAttemptRows) {
    parameters.Reject("limit", "at most " + std::to_string(kMostAttemptRows));
  }
  if (const std::string sort = text("sort"); !sort.empty()) {
    query.descending = sort.starts_with('-');
    const auto field = ParseEnum<AttemptField>(sort.substr(query.descending ? 1 : 0));
    if (!field) parameters.Reject("sort", sort, kEnumNames<AttemptField>);
    query.sort_by = *field;
  }
  return query;
}

Response GetFoundAttempts(const Request& request) {
  return AttemptPageResponse(
      request,
      SearchAttempts(request.history, RequestedAttemptQuery(request.parameters, request.now)));
}

Response GetAttemptsOfApplication(const Request& request) {
  std::optional<Attempts> found = request.history.FindApplication(request.parameters.Text("{app}"));
  if (!found) throw NoSuchApp(request.parameters);
  return AttemptPageResponse(request, {found->size(), std::move(*found)});
}

}  // namespace

void AddSearchRoutes(RouteTable& routes) {
  const std::string root(kOwnApiRoot);
  routes.Add(root + "applications", GetFoundAttempts);
  routes.Add(root + "applications/{app}", GetAttemptsOfApplication);
}

}  // namespace afterglow
