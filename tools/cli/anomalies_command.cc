#include <fmt/format.h>

#include "tools/cli/filters.h"
#include "tools/cli/store_options.h"
#include "tools/cli/table.h"

namespace afterglow {
namespace {

Columns<AnomalyCount> AnomalyColumns() {
  using enum CellType;
  using Row = AnomalyCount;
  return {
      {"kind", kText, [](const Row& row) { return NameOf(row.kind); }},
      {"count", kCount, &Row::count},
      {"subject", kText, &Row::subject},
      {"examples", kText,
       [](const Row& row) { return fmt::format("{}", fmt::join(row.examples, "; ")); }},
  };
}

ExitStatus RunAnomalies(const Arguments& arguments) {
  Table table(AnomalyColumns(), arguments);
  const auto kinds = ChosenEnums<AnomalyKind>(arguments, "kind");
  const OpenAttempt app = OpenApp(arguments, arguments.operands().front());
  const Anomalies anomalies = app.reader.Find<Anomalies>().value_or(Anomalies());
  for (const AnomalyCount& count : anomalies.counts) {
    if (Passes(count.kind, kinds)) table.Add(count);
  }
  return table.Print();
}

}  // namespace

Command AnomaliesCommand() {
  return TableCommand(AnomalyColumns(),
                      {.name = "anomalies",
                       .summary = "List what was odd about an application's log",
                       .operands = "APP",
                       .min_operands = 1,
                       .max_operands = 1,
                       .options = {EnumOption<AnomalyKind>("kind")},
                       .notes = std::string(kAppNotes),
                       .examples = {"app-1", "./eventlog.zstd --kind skipped-line --format json"},
                       .run = RunAnomalies});
}

}  // namespace afterglow
