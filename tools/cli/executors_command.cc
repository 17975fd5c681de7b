#include "tools/api/entity_json.h"
#include "tools/cli/common_columns.h"
#include "tools/cli/filters.h"
#include "tools/cli/store_options.h"

namespace afterglow {
namespace {

constexpr auto kExecutorStatuses = std::to_array<std::string_view>({"ACTIVE", "REMOVED"});

std::size_t ExecutorStatusOf(const ExecutorData& executor) { return executor.remove_time ? 1 : 0; }

std::optional<std::int64_t> PeakHeapOf(const ExecutorData& executor) {
  if (!executor.peak_metrics) return std::nullopt;
  return (*executor.peak_metrics)[ExecutorSlot("JVMHeapMemory")];
}

Columns<ExecutorData> ExecutorColumns() {
  using enum CellType;
  using Row = ExecutorData;
  Columns<Row> columns = {
      {"id", kText, &Row::id},
      {"status", kText, [](const Row& row) { return kExecutorStatuses.at(ExecutorStatusOf(row)); }},
      {"host", kText, &Row::host},
      {"added", kInstant, &Row::add_time, Shown::kOnRequest},
      {"removed", kInstant, &Row::remove_time, Shown::kOnRequest},
      {"cores", kCount, &Row::cores},
      {"peak_heap", kBytes, PeakHeapOf, Shown::kOnRequest},
      {"task_time", kMillis, &Row::task_time},
  };
  AddTaskCountColumns(columns);
  AddMetricColumns(columns, [](const Row& row) { return &row.metrics; });
  columns.emplace_back("reason", kText, [](const Row& row) { return Headline(row.remove_reason); });
  return columns;
}

ExitStatus RunExecutors(const Arguments& arguments) {
  Table table(ExecutorColumns(), arguments);
  const auto statuses = ChosenPositions(arguments, "status", kExecutorStatuses);
  const auto host = arguments.Text("host");
  const OpenAttempt app = OpenApp(arguments, arguments.operands().front());
  std::vector<ExecutorData> executors =
      ListExecutors(app.reader, app.summary, app.summary.last_event_time);
  std::ranges::stable_sort(executors, {}, [](const ExecutorData& row) { return ParseInt(row.id); });
  for (const ExecutorData& executor : executors) {
    if (Passes(ExecutorStatusOf(executor), statuses) && (!host || executor.host == *host)) {
      table.Add(executor);
    }
  }
  return table.Print();
}

}  // namespace

Command ExecutorsCommand() {
  return TableCommand(
      ExecutorColumns(),
      {.name = "executors",
       .summary = "List an application's executors and its driver",
       .operands = "APP",
       .min_operands = 1,
       .max_operands = 1,
       .options = {{"status", "NAME,...", "Only these of: " + ChoiceList(kExecutorStatuses)},
                   {"host", "HOST", "Only those on this host"}},
       .notes = std::string(kAppNotes),
       .examples = {"app-1 --status removed",
                    "app-1 --columns id,gc_time,peak_heap --sort -gc_time"},
       .run = RunExecutors});
}

}  // namespace afterglow
