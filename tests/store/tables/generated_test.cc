// Makes docs/reference/columns.md and the pages' row types from the declarations, and fails if the
// files differ. With AFTERGLOW_REGENERATE=1 in its environment, it writes them instead.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <set>

#include "store/base/text.h"
#include "store/tables/tables.h"
#include "tests/support/files.h"

namespace afterglow::tables {
namespace {

void ExpectCurrent(const std::string& name, const std::string& text) {
  const std::string path = AFTERGLOW_SOURCE_DIR "/" + name;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  if (std::getenv("AFTERGLOW_REGENERATE") != nullptr) WriteFile(path, text);
  EXPECT_EQ(ReadFile(path), text) << "run this test with AFTERGLOW_REGENERATE=1";
}

struct TypeNames {
  std::string_view in_docs;
  std::string_view in_pages;
};

TypeNames NamesOf(Type type) {
  constexpr auto kNames = std::to_array<TypeNames>({{"number", "number"},
                                                    {"number", "number"},
                                                    {"bytes", "number"},
                                                    {"ms", "number"},
                                                    {"ns", "number"},
                                                    {"instant", "number"},
                                                    {"decimal", "number"},
                                                    {"flag", "boolean"},
                                                    {"text", "string"},
                                                    {"per second", "number"},
                                                    {"decimal", "number"},
                                                    {"list of ids", "number[]"}});
  static_assert(kNames.size() == static_cast<std::size_t>(Type::kIds) + 1);
  return kNames.at(static_cast<std::size_t>(type));
}

std::string MeaningOf(const Column& column) {
  if (column.choices.empty()) return column.meaning;
  return fmt::format("{}: {}", column.meaning, fmt::join(column.choices, ", "));
}

std::string LabelIn(const Columns& view, const Column& column) {
  const auto found = std::ranges::find(view, column.name, &Column::name);
  return found == view.end() ? "" : "`" + found->label + "`";
}

constexpr std::string_view kIntroduction = R"(# Columns

This page is generated from the declarations in `store/tables`.

Each column has a name of its own, which `export` and [`select`](../guides/fleet.md#sql) use. The
[command line's tables](command-line.md#tables) and [our REST rows](rest-api.md) show some of the
columns, often under another name. `--columns` and `--sort` take a column's own name too, even if
the command does not list it. Where a word is both, it means the column that the command lists.

Every table also has `app_id` and `attempt_id`. An instant is in milliseconds since 1970. A `?`
after the type means that the value may be unknown: it is then empty in CSV, `null` in JSON, and
left out of a REST row.
)";

TEST(GeneratedTest, TheReferenceIsCurrent) {
  std::string text(kIntroduction);
  for (const Table* table : AllTables()) {
    text += fmt::format(
        "\n## {}\n\nOne row for each {}.\n\n"
        "| Column | Type | Meaning | Command line | REST | Exported |\n|---|---|---|---|---|---|\n",
        table->name, table->meaning);
    for (const Column& column :
         std::span(table->columns).subspan(table == &Applications() ? 0 : 2)) {
      text += fmt::format(
          "| `{}` | {}{} | {} | {} | {} | {} |\n", column.name, NamesOf(column.type).in_docs,
          column.optional ? "?" : "", MeaningOf(column), LabelIn(table->command, column),
          LabelIn(table->rest, column), LabelIn(table->exported, column).empty() ? "" : "yes");
    }
  }
  ExpectCurrent("docs/reference/columns.md", text);
}

TEST(GeneratedTest, ThePagesRowTypesAreCurrent) {
  std::string text =
      "// The fields of our REST rows, generated from store/tables by the test store_tables.\n"
      "\nexport interface Rows {\n";
  for (const Table* table : AllTables()) {
    if (table->rest.empty()) continue;
    text += fmt::format("  {}: {{\n", table->name);
    for (const Column& column : table->rest) {
      text += fmt::format("    {}{}: {};\n", column.label, column.optional ? "?" : "",
                          NamesOf(column.type).in_pages);
    }
    text += "  };\n";
  }
  ExpectCurrent("tools/web/src/lib/rows.ts", text + "}\n");
}

TEST(DeclarationTest, NoViewHasALabelTwice) {
  for (const Table* table : AllTables()) {
    for (const Columns* view : {&table->columns, &table->command, &table->rest, &table->exported}) {
      std::set<std::string> labels;
      for (const Column& column : *view) {
        EXPECT_TRUE(labels.insert(LowerCase(column.label)).second)
            << table->name << " " << column.label;
      }
    }
  }
}

}  // namespace
}  // namespace afterglow::tables
