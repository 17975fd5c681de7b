#include "tools/cli/common_columns.h"
#include "tools/cli/filters.h"
#include "tools/cli/store_options.h"

namespace afterglow {
namespace {

Columns<StageData> StageColumns() {
  using enum CellType;
  using Row = StageData;
  Columns<Row> columns = {
      {"id", kId, [](const Row& stage) { return stage.info.key.id; }},
      {"attempt", kId, [](const Row& stage) { return stage.info.key.attempt; }},
      {"status", kText, [](const Row& stage) { return NameOf(stage.status); }},
      {"started", kInstant, [](const Row& stage) { return stage.info.submission_time; },
       Shown::kOnRequest},
      {"duration", kMillis,
       [](const Row& stage) {
         return Elapsed(stage.info.submission_time, stage.info.completion_time);
       }},
      {"tasks", kCount, [](const Row& stage) { return stage.info.num_tasks; }},
  };
  AddTaskCountColumns(columns);
  AddMetricColumns(columns, [](const Row& stage) { return &stage.metrics; });
  columns.insert(
      columns.end(),
      {{"pool", kText, &Row::pool, Shown::kOnRequest},
       {"description", kText, &Row::description, Shown::kOnRequest},
       {"error", kText, [](const Row& stage) { return Headline(stage.info.failure_reason); },
        Shown::kOnRequest},
       {"name", kText, [](const Row& stage) { return stage.info.name; }}});
  return columns;
}

ExitStatus RunStages(const Arguments& arguments) {
  Table table(StageColumns(), arguments);
  const auto statuses = ChosenEnums<StageStatus>(arguments, "status");
  const auto name = arguments.Text("name");
  const auto job_id = arguments.Number("job", 0, std::numeric_limits<std::int32_t>::max());
  const OpenAttempt app = OpenApp(arguments, arguments.operands().front());
  std::optional<JobData> job;
  if (job_id) {
    job = app.reader.Find<JobData>(static_cast<std::int32_t>(*job_id));
    if (!job)
      throw CommandError(ExitStatus::kNotFound, "there is no job " + std::to_string(*job_id));
  }
  app.reader.Scan<StageData>(kv::Order::kAscending, [&](const StageData& stage) {
    if (Passes(stage.status, statuses) && Mentions(stage.info.name, name) &&
        (!job || std::ranges::count(job->stage_ids, stage.info.key.id) > 0)) {
      table.Add(stage);
    }
    return table.Room() > 0;
  });
  return table.Print();
}

}  // namespace

Command StagesCommand() {
  return TableCommand(StageColumns(),
                      {.name = "stages",
                       .summary = "List an application's stage attempts",
                       .operands = "APP",
                       .min_operands = 1,
                       .max_operands = 1,
                       .options = {EnumOption<StageStatus>("status"),
                                   {"name", "TEXT", "Only those whose name holds this text"},
                                   {"job", "ID", "Only those of this job"}},
                       .notes = std::string(kAppNotes),
                       .examples = {"app-1 --sort -duration --limit 10",
                                    "app-1 --status failed --columns id,attempt,error"},
                       .run = RunStages});
}

}  // namespace afterglow
