#include "tools/cli/common_columns.h"
#include "tools/cli/filters.h"
#include "tools/cli/store_options.h"

namespace afterglow {
namespace {

Columns<JobData> JobColumns() {
  using enum CellType;
  Columns<JobData> columns = {
      {"id", kId, &JobData::id},
      {"status", kText, [](const JobData& job) { return NameOf(job.status); }},
      {"started", kInstant, &JobData::submission_time},
      {"duration", kMillis,
       [](const JobData& job) { return Elapsed(job.submission_time, job.completion_time); }},
      {"sql", kId, &JobData::sql_execution_id},
      {"stages", kCount, [](const JobData& job) { return job.stage_ids.size(); }},
      {"tasks", kCount, &JobData::num_tasks},
  };
  AddTaskCountColumns(columns);
  columns.insert(
      columns.end(),
      {{"skipped", kCount, &JobData::skipped_tasks},
       {"group", kText, &JobData::group, Shown::kOnRequest},
       {"error", kText, [](const JobData& job) { return Headline(job.failure_reason); },
        Shown::kOnRequest},
       {"name", kText, [](const JobData& job) { return job.description.value_or(job.name); }}});
  return columns;
}

ExitStatus RunJobs(const Arguments& arguments) {
  Table table(JobColumns(), arguments);
  const auto statuses = ChosenEnums<JobStatus>(arguments, "status");
  const auto name = arguments.Text("name");
  const auto group = arguments.Text("group");
  const auto sql = arguments.Number("sql");
  const OpenAttempt app = OpenApp(arguments, arguments.operands().front());
  app.reader.Scan<JobData>(kv::Order::kAscending, [&](const JobData& job) {
    if (Passes(job.status, statuses) && Mentions(job.description.value_or(job.name), name) &&
        (!group || job.group == group) && (!sql || job.sql_execution_id == sql)) {
      table.Add(job);
    }
    return table.Room() > 0;
  });
  return table.Print();
}

}  // namespace

Command JobsCommand() {
  return TableCommand(JobColumns(),
                      {.name = "jobs",
                       .summary = "List an application's jobs",
                       .operands = "APP",
                       .min_operands = 1,
                       .max_operands = 1,
                       .options = {EnumOption<JobStatus>("status"),
                                   {"name", "TEXT", "Only those whose name holds this text"},
                                   {"group", "GROUP", "Only those of this job group"},
                                   {"sql", "ID", "Only those of this SQL execution"}},
                       .notes = std::string(kAppNotes),
                       .examples = {"app-1 --status failed --columns id,error",
                                    "./eventlog.zstd --sort -duration --limit 5"},
                       .run = RunJobs});
}

}  // namespace afterglow
