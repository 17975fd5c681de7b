#include "tools/cli/common_columns.h"
#include "tools/cli/filters.h"
#include "tools/cli/store_options.h"

namespace afterglow {
namespace {

Columns<SqlExecution> SqlColumns() {
  using enum CellType;
  using Row = SqlExecution;
  return {
      {"id", kId, &Row::id},
      {"root", kId, &Row::root_id, Shown::kOnRequest},
      {"status", kText, [](const Row& sql) { return NameOf(sql.status); }},
      {"started", kInstant, &Row::submission_time},
      {"duration", kMillis,
       [](const Row& sql) { return Elapsed(sql.submission_time, sql.completion_time); }},
      {"jobs", kCount, [](const Row& sql) { return sql.jobs.size(); }},
      {"failed_jobs", kCount,
       [](const Row& sql) {
         return std::ranges::count(sql.jobs, JobStatus::kFailed, &SqlJob::status);
       }},
      {"error", kText, [](const Row& sql) { return Headline(sql.error); }, Shown::kOnRequest},
      {"name", kText, &Row::description},
  };
}

ExitStatus RunSql(const Arguments& arguments) {
  Table table(SqlColumns(), arguments);
  const auto statuses = ChosenEnums<SqlStatus>(arguments, "status");
  const auto name = arguments.Text("name");
  const OpenAttempt app = OpenApp(arguments, arguments.operands().front());
  app.reader.Scan<SqlExecution>(kv::Order::kAscending, [&](const SqlExecution& sql) {
    if (Passes(sql.status, statuses) && Mentions(sql.description, name)) table.Add(sql);
    return table.Room() > 0;
  });
  return table.Print();
}

}  // namespace

Command SqlCommand() {
  return TableCommand(
      SqlColumns(),
      {.name = "sql",
       .summary = "List an application's SQL executions",
       .operands = "APP",
       .min_operands = 1,
       .max_operands = 1,
       .options = {EnumOption<SqlStatus>("status"),
                   {"name", "TEXT", "Only those whose name holds this text"}},
       .notes = std::string(kAppNotes),
       .examples = {"app-1 --sort -duration --limit 5", "app-1 --status failed --columns id,error"},
       .run = RunSql});
}

}  // namespace afterglow
