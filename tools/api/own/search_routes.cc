// Our own view of the listing: one row for each attempt.

#include "tools/api/own/routes.h"

namespace afterglow {
namespace {

struct AttemptPage {
  std::size_t total = 0;  // Of the attempts that pass the filter.
  Attempts rows;
};

Response AttemptPageResponse(const Request& request, const AttemptPage& page) {
  std::vector<FleetRun> runs;
  runs.reserve(page.rows.size());
  for (const AttemptSummary& row : page.rows) runs.push_back({row, request.history.TotalsOf(row)});
  return request.Json(
      [total = page.total, runs = std::move(runs), now = request.now](JsonWriter& json) {
        json.BeginObject();
        json.Field("total", total);
        WriteRuns(json.Key("attempts"), runs, now);
        json.EndObject();
      });
}

AttemptQuery RequestedAttemptQuery(const Parameters& parameters, Millis now) {
  const auto text = [&](std::string_view name) {
    return std::string(parameters.Find(name).value_or(""));
  };
  AttemptFilter filter{.text = text("q"),
                       .name = text("name"),
                       .id = text("id"),
                       .user = text("user"),
                       .since = parameters.Instant("since", now),
                       .before = parameters.Instant("before", now),
                       .statuses = parameters.Enums<AppStatus>("status"),
                       .outcomes = parameters.Enums<Outcome>("outcome"),
                       .now = now,
                       .job = parameters.Given("job"),
                       .queue = parameters.Given("queue")};
  const PageRequest page(parameters, kEnumNames<AttemptField>, "-startTime");
  return {std::move(filter), static_cast<AttemptField>(page.field),
          page.descending,   page.offset,
          page.limit,        /*count=*/true};
}

Response GetFoundAttempts(const Request& request) {
  AttemptPage page;
  page.total = request.history.List(RequestedAttemptQuery(request.parameters, request.now),
                                    [&](const Attempts& row) {
                                      page.rows.push_back(row.front());
                                      return true;
                                    });
  return AttemptPageResponse(request, page);
}

Response GetAttemptsOfApplication(const Request& request) {
  std::optional<Attempts> found = request.history.FindApplication(request.parameters.Text("{app}"));
  if (!found) throw NoSuchApp(request.parameters);
  return AttemptPageResponse(request, {found->size(), std::move(*found)});
}

}  // namespace

void WriteRuns(JsonWriter& json, const std::vector<FleetRun>& runs, Millis now) {
  json.Array(runs, [&](const FleetRun& run) {
    json.BeginObject();
    WriteFields(json, tables::Applications().rest,
                {run.summary, {.attempt = run.summary, .now = now, .run = &run}});
    json.EndObject();
  });
}

void AddSearchRoutes(RouteTable& routes) {
  const std::string root(kOwnApiRoot);
  routes.Add(root + "applications", GetFoundAttempts);
  routes.Add(root + "applications/{app}", GetAttemptsOfApplication);
}

}  // namespace afterglow
