#include "tools/mcp/tools.h"

#include <fmt/format.h>

#include "store/files/remote/http.h"
#include "tools/api/own/routes.h"
#include "tools/api/routing/presented_history.h"
#include "tools/api/routing/target.h"
#include "tools/fleet/select.h"
#include "tools/fleet/tune.h"
#include "tools/mcp/plan_outline.h"
#include "tools/mcp/trimming.h"

namespace afterglow {

struct McpCall {
  const Properties& arguments;
  const Api& api;
  HistoryProvider& history;
  Millis now = 0;

  // Asks one of our own routes, with the arguments as its parameters.
  Response Get(const std::string& path, remote::Query defaults = {}) const {
    for (const auto& [name, value] : arguments) {
      if (name != "app") defaults[name == "sql" ? "q" : name] = value;
    }
    return api.GetFrom(history, remote::WithQuery(std::string(kOwnApiRoot) + path, defaults));
  }

  // The run that `app` names, by its id or as the latest of a job.
  Run App() const {
    const std::string name(FindProperty(arguments, "app").value_or(""));
    if (const Attempts attempts = AttemptsNamed(history, name); !attempts.empty()) {
      if (const auto reader =
              PresentedHistory(history, {.hides_secrets = true}).Open(attempts.front()))
        return {attempts.front(), *reader};
      throw ApiError(kHttpNotFound, name + ": " + WhyUnavailable(attempts.front()));
    }
    const std::optional<std::string> job = FindJob(history, name);
    if (std::optional<Run> run = job ? OpenLatestRun(history, *job, now) : std::nullopt)
      return std::move(*run);
    throw ApiError(kHttpNotFound,
                   fmt::format("there is no run or job '{}'; find_runs lists them", name));
  }

  Response GetOfApp(std::string_view route) const {
    return Get(fmt::format("applications/{}/{}", PathOf(IdOf(App().summary())), route));
  }
};

namespace {

Response AnswerQueryPlan(const McpCall& call) {
  const Parameters parameters(call.arguments, kHttpBadRequest);
  const auto query =
      parameters.Given("query") ? std::optional(parameters.Long("query")) : std::nullopt;
  return JsonResponse(kHttpOk, PlanOutlineOf(call.App(), query, parameters.Size("offset", 0)));
}

// All the columns' meanings would be more than an answer may hold.
Response AnswerSchema(const McpCall& call) {
  const std::optional<std::string_view> wanted = FindProperty(call.arguments, "table");
  const auto& all = tables::AllTables();
  if (wanted && std::ranges::count(all, *wanted, &tables::Table::name) == 0)
    throw ApiError(kHttpNotFound, fmt::format("there is no table '{}'", *wanted));
  return JsonResponse(
      kHttpOk, JsonText([&](JsonWriter& json) {
        json.BeginObject();
        json.Key("tables").Array(all, [&](const tables::Table* table) {
          if (wanted && table->name != *wanted) return;
          json.BeginObject();
          json.Field("name", table->name);
          json.Field("meaning", table->meaning);
          json.Key("columns").Array(table->columns, [&](const tables::Column& column) {
            json.Value(wanted ? fmt::format("{} {}: {}", column.name, SqlTypeOf(column.type),
                                            column.meaning)
                              : column.name);
          });
          json.EndObject();
        });
        json.EndObject();
      }));
}

std::vector<McpTool> DescribeMcpTools() {
  using enum McpArgument::Type;
  const McpArgument app = {"app", "A run's id, ID/ATTEMPT, or a job's name for its latest run",
                           kText, true};
  const McpArgument since = {"since",
                             "Only runs started since this date, or this long ago, as in 7d"};
  const McpArgument before = {"before", "Only runs started before then"};
  const McpArgument user = {"user", "Only this user's runs"};
  const McpArgument job = {"job", "Only this job's runs"};
  const McpArgument limit = {"limit", "The most rows (default: 10)", kNumber};
  return {
      {.name = "find_runs",
       .description = "List Spark runs, newest first, with each one's id, job, outcome and root "
                      "error. Times are in milliseconds.",
       .arguments = {{"q", "Part of the name, the user or the id"},
                     {"outcome", fmt::format("One of {}", fmt::join(kEnumNames<Outcome>, ", "))},
                     job,
                     user,
                     since,
                     before,
                     {"sort", "startTime or duration; a leading - puts the largest first"},
                     limit,
                     {"offset", "Rows to skip", kNumber}},
       .answer =
           [](const McpCall& call) {
             return call.Get("applications", {{"limit", "10"}});
           },
       .most_items = 50,
       .fields = {"total", "attempts", "id", "attemptId", "name", "job", "user", "outcome", "cause",
                  "startTime", "duration", "coreHours", "rules"}},
      {.name = "diagnose",
       .description =
           "Say whether a run failed and why, where its time went, and what would make it faster.",
       .arguments = {app},
       .answer = [](const McpCall& call) { return call.GetOfApp("diagnosis"); },
       .most_items = 10},
      {.name = "compare",
       .description = "Say why a run was slower or faster than another: input, plan, settings, "
                      "resources or retries.",
       .arguments = {app,
                     {"baseline",
                      "The other run's id (default: a typical earlier run of the job)"}},
       .answer = [](const McpCall& call) { return call.GetOfApp("compare"); },
       .most_items = 8},
      {.name = "tune",
       .description =
           "Recommend executors, memory and partitions for a run's job, by its recent runs.",
       .arguments = {app, {"cores", "Also predict the duration on this many cores", kNumber}},
       .answer = [](const McpCall& call) { return call.GetOfApp("tune"); }},
      {.name = "report",
       .description =
           "Sum up many runs: core-hours, failures by cause, waste, and jobs that grew slower.",
       .arguments = {since,
                     before,
                     user,
                     job,
                     {"by",
                      fmt::format("Instead of an overview, a row for each {}", Grouping::kChoices)},
                     {"limit", "The most rows in a list (default: 5)", kNumber}},
       .answer =
           [](const McpCall& call) {
             return call.Get("report", {{"limit", "5"}});
           },
       .most_items = 50},
      {.name = "query_plan",
       .description =
           "Show the operators of one SQL query of a run, as a tree with their rows and times, "
           "and list the run's longest queries.",
       .arguments = {app,
                     {"query", "Its SQL execution id (default: the longest)", kNumber},
                     {"offset", "Operators to skip, to see the rest of a large plan", kNumber}},
       .answer = AnswerQueryPlan,
       .most_items = 100},
      {.name = "select",
       .description = "Run one SELECT, in SQLite's dialect, over all runs and their stages, tasks "
                      "and queries. "
                      "Call schema first. It is much quicker with a condition on app_id.",
       .arguments = {{"sql", "The statement; median(X) and percentile(X, P) are there too", kText,
                      true}},
       .answer = [](const McpCall& call) { return call.Get("select"); },
       .most_items = 200},
      {.name = "schema",
       .description = "List the tables and columns that select can read.",
       .arguments = {{"table", "Show this table alone, with its columns' types and meanings"}},
       .answer = AnswerSchema}};
}

}  // namespace

std::span<const McpTool> McpTools() {
  static const std::vector<McpTool> tools = DescribeMcpTools();
  return tools;
}

McpResult CallMcpTool(const McpTool& tool, const Properties& arguments, const Api& api,
                      HistoryProvider& history, Millis now) {
  constexpr std::size_t kLongestComplaint = 2000;
  const Response response = AnswerOrError([&] {
    const Response whole = tool.answer({arguments, api, history, now});
    return whole.status == kHttpOk
               ? JsonResponse(kHttpOk, TrimmedJson(whole.Text(), tool.most_items, tool.fields))
               : whole;
  });
  if (response.status == kHttpOk) return {response.Text()};
  return {Shortened(response.Text(), kLongestComplaint), true};
}

}  // namespace afterglow
