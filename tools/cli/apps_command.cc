#include <tuple>

#include "store/model/clock.h"
#include "store/model/format.h"
#include "tools/api/attempt_search.h"
#include "tools/cli/common_columns.h"
#include "tools/cli/filters.h"
#include "tools/cli/store_options.h"

namespace afterglow {
namespace {

Columns<AttemptSummary> AppColumns(Millis now) {
  using enum CellType;
  using Row = AttemptSummary;
  return {
      {"id", kText, &Row::app_id},
      {"attempt", kText, &Row::attempt_id},
      {"status", kText, [](const Row& app) { return NameOf(StatusOf(app)); }},
      {"outcome", kText, [now](const Row& app) { return NameOf(OutcomeOf(app, now)); }},
      {"started", kInstant, &Row::start_time},
      {"ended", kInstant, &Row::end_time, Shown::kOnRequest},
      {"duration", kMillis, [](const Row& app) { return Elapsed(app.start_time, app.end_time); }},
      {"user", kText, &Row::user},
      {"spark", kText, &Row::spark_version},
      {"exit_code", kId, &Row::exit_code, Shown::kOnRequest},
      {"log_size", kBytes, [](const Row& app) { return app.source.size; }, Shown::kOnRequest},
      {"log", kText, [](const Row& app) { return app.source.location; }, Shown::kOnRequest},
      {"log_deleted", kText, [](const Row& app) { return app.source.deleted ? "yes" : "no"; }},
      {"name", kText, &Row::name},
      {"cause", kText,
       [now](const Row& app) {
         const std::string_view cause = CauseOf(app, now);
         return cause.empty() ? std::nullopt : std::optional<std::string>(cause);
       },
       Shown::kOnRequest},
  };
}

std::optional<Millis> DateOption(const Arguments& arguments, const std::string& option) {
  const std::optional<std::string> text = arguments.Text(option);
  if (!text) return std::nullopt;
  if (const std::optional<Millis> date = ParseDate(*text)) return date;
  throw UsageError("--" + option + " takes 2025-03-01 or 2025-03-01T12:00:00.000Z, not '" + *text +
                   "'");
}

Attempts NewestAttemptsFirst(const Arguments& arguments) {
  Attempts all;
  const auto history = arguments.operands().empty() ? OpenHistory(arguments)
                                                    : ReadLogs(arguments, arguments.operands());
  history->ForEachApplication(
      [&](const Attempts& attempts) { all.insert(all.end(), attempts.begin(), attempts.end()); });
  std::ranges::stable_sort(all, [](const AttemptSummary& a, const AttemptSummary& b) {
    return std::tie(b.start_time, a.app_id) < std::tie(a.start_time, b.app_id);
  });
  return all;
}

ExitStatus RunApps(const Arguments& arguments) {
  const Millis now = SystemClock().Now();
  Table table(AppColumns(now), arguments);
  const AttemptFilter filter{.name = arguments.Text("name").value_or(""),
                             .user = arguments.Text("user").value_or(""),
                             .since = DateOption(arguments, "since"),
                             .before = DateOption(arguments, "before"),
                             .statuses = ChosenEnums<AppStatus>(arguments, "status"),
                             .outcomes = ChosenEnums<Outcome>(arguments, "outcome"),
                             .now = now};
  for (const AttemptSummary& app : NewestAttemptsFirst(arguments)) {
    if (filter.Admits(app)) table.Add(app);
  }
  return table.Print();
}

}  // namespace

Command AppsCommand() {
  return TableCommand(
      AppColumns(0),
      {.name = "apps",
       .summary = "List application attempts, newest first",
       .operands = "[LOG]...",
       .max_operands = Command::kAnyNumber,
       .options = {EnumOption<AppStatus>("status"),
                   EnumOption<Outcome>("outcome"),
                   {"name", "TEXT", "Only those whose name holds this text"},
                   {"user", "USER", "Only this user's"},
                   {"since", "DATE", "Only those started at or after this date (UTC)"},
                   {"before", "DATE", "Only those started before this date (UTC)"}},
       .notes = "Lists the store or, if any are named, those logs.",
       .examples = {"--name nightly --since 2025-03-01", "--sort -duration --limit 10",
                    "--outcome failed,vanished --columns id,name,cause",
                    "/var/log/spark-events --format csv"},
       .run = RunApps});
}

}  // namespace afterglow
