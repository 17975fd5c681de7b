#include "tools/cli/filters.h"
#include "tools/cli/store_options.h"
#include "tools/cli/table.h"

namespace afterglow {
namespace {

constexpr auto kSectionNames =
    std::to_array<std::string_view>({"jvm", "spark", "hadoop", "system", "metrics", "classpath"});
constexpr std::array kSectionMembers = {&Environment::jvm,     &Environment::spark,
                                        &Environment::hadoop,  &Environment::system,
                                        &Environment::metrics, &Environment::classpath};

struct EnvRow {
  std::string_view section;
  const Property& property;
};

Columns<EnvRow> EnvColumns() {
  return {
      {"section", CellType::kText, &EnvRow::section},
      {"key", CellType::kText, [](const EnvRow& row) { return row.property.key; }},
      {"value", CellType::kText, [](const EnvRow& row) { return row.property.value; }},
  };
}

ExitStatus RunEnv(const Arguments& arguments) {
  Table table(EnvColumns(), arguments);
  const auto sections = ChosenPositions(arguments, "section", kSectionNames);
  const auto key = arguments.Text("key");
  const OpenAttempt app = OpenApp(arguments, arguments.operands().front());
  const Environment environment = app.reader.Find<Environment>().value_or(Environment());
  for (std::size_t section = 0; section < kSectionNames.size(); ++section) {
    if (!Passes(section, sections)) continue;
    for (const Property& property : environment.*kSectionMembers.at(section)) {
      if (Mentions(property.key, key)) table.Add({kSectionNames.at(section), property});
    }
  }
  return table.Print();
}

}  // namespace

Command EnvCommand() {
  return TableCommand(
      EnvColumns(),
      {.name = "env",
       .summary = "List an application's settings, with secrets redacted",
       .operands = "APP",
       .min_operands = 1,
       .max_operands = 1,
       .options = {{"section", "NAME,...", "Only these of: " + ChoiceList(kSectionNames)},
                   {"key", "TEXT", "Only those whose key holds this text"}},
       .notes = std::string(kAppNotes),
       .examples = {"app-1 --section spark", "app-1 --key memory"},
       .run = RunEnv});
}

}  // namespace afterglow
