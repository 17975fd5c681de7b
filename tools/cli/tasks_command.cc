#include "store/status/task_query.h"
#include "tools/cli/common_columns.h"
#include "tools/cli/filters.h"
#include "tools/cli/store_options.h"

namespace afterglow {
namespace {

struct TaskRow {
  StageKey stage;
  const TaskData& task;
  TaskTimes times;
};

Columns<TaskRow> TaskTableColumns() {
  using enum CellType;
  using enum Shown;
  using Row = TaskRow;
  Columns<Row> columns = {
      {"id", kId, [](const Row& row) { return row.task.info.id; }},
      {"stage", kId, [](const Row& row) { return row.stage.id; }},
      {"stage_attempt", kId, [](const Row& row) { return row.stage.attempt; }, kOnRequest},
      {"index", kId, [](const Row& row) { return row.task.info.index; }},
      {"attempt", kId, [](const Row& row) { return row.task.info.attempt; }},
      {"speculative", kId, [](const Row& row) { return row.task.info.speculative; }, kOnRequest},
      {"status", kText, [](const Row& row) { return NameOf(row.task.info.status); }},
      {"executor", kText, [](const Row& row) { return row.task.info.executor_id; }},
      {"host", kText, [](const Row& row) { return row.task.info.host; }, kOnRequest},
      {"locality", kText, [](const Row& row) { return NameOf(row.task.info.locality); },
       kOnRequest},
      {"started", kInstant, [](const Row& row) { return row.task.info.launch_time; }, kOnRequest},
      {"duration", kMillis,
       [](const Row& row) {
         return row.times.duration > 0 ? std::optional(row.times.duration) : std::nullopt;
       }},
      {"scheduler_delay", kMillis, [](const Row& row) { return row.times.scheduler_delay; },
       kOnRequest},
  };
  AddMetricColumns(columns,
                   [](const Row& row) { return row.task.metrics ? &*row.task.metrics : nullptr; });
  columns.emplace_back("error", kText, [](const Row& row) { return Headline(row.task.error); });
  return columns;
}

// STAGE or STAGE.ATTEMPT.
struct StageOperand {
  explicit StageOperand(const std::string& text) : id(Part(text, text.substr(0, text.find('.')))) {
    const std::size_t dot = text.find('.');
    if (dot != std::string::npos) attempt = Part(text, text.substr(dot + 1));
  }

  static std::int64_t Part(const std::string& text, const std::string& part) {
    if (const std::optional<std::int64_t> number = ParseInt(part)) return *number;
    throw UsageError("a stage is written as 7 or 7.1, not as '" + text + "'");
  }

  bool Names(StageKey key) const { return key.id == id && (!attempt || key.attempt == *attempt); }

  std::int64_t id;
  std::optional<std::int64_t> attempt;
};

std::vector<StageKey> StagesNamed(const StatusReader& reader,
                                  const std::optional<StageOperand>& operand) {
  std::vector<StageKey> keys;
  reader.Scan<StageData>(kv::Order::kAscending, [&](const StageData& stage) {
    if (!operand || operand->Names(stage.info.key)) keys.push_back(stage.info.key);
    return !operand || stage.info.key.id <= operand->id;
  });
  return keys;
}

ExitStatus RunTasks(const Arguments& arguments) {
  Table table(TaskTableColumns(), arguments);
  const std::vector<std::string>& operands = arguments.operands();
  std::optional<StageOperand> stage;
  if (operands.size() > 1) stage.emplace(operands[1]);
  TaskQuery query{.statuses = ChosenEnums<TaskStatus>(arguments, "status")};
  const auto executor = arguments.Text("executor");
  const auto host = arguments.Text("host");

  const OpenAttempt app = OpenApp(arguments, operands.front());
  const std::vector<StageKey> keys = StagesNamed(app.reader, stage);
  if (stage && keys.empty()) {
    throw CommandError(ExitStatus::kNotFound, "there is no stage " + operands[1]);
  }
  query.now = app.summary.last_updated;
  for (const StageKey key : keys) {
    if (table.Room() == 0) break;
    query.stage = key;
    if (!executor && !host) query.length = table.Room();
    ForEachTask(app.reader, query, [&](const TaskData& task) {
      if ((!executor || task.info.executor_id == *executor) && (!host || task.info.host == *host)) {
        table.Add({key, task, TimesOf(task, query.now)});
      }
    });
  }
  return table.Print();
}

}  // namespace

Command TasksCommand() {
  return TableCommand(
      TaskTableColumns(),
      {.name = "tasks",
       .summary = "List the tasks of an application, or of one stage",
       .operands = "APP [STAGE[.ATTEMPT]]",
       .min_operands = 1,
       .max_operands = 2,
       .options = {EnumOption<TaskStatus>("status"),
                   {"executor", "ID", "Only those that ran on this executor"},
                   {"host", "HOST", "Only those that ran on this host"}},
       .notes = std::string(kAppNotes),
       .examples = {"app-1 7 --sort -duration --limit 20", "app-1 --status failed,killed",
                    "app-1 --columns all --format csv > tasks.csv"},
       .run = RunTasks});
}

}  // namespace afterglow
