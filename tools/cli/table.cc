#include "tools/cli/table.h"

#include <fmt/format.h>

#include <algorithm>

#include "store/model/enums.h"
#include "tools/cli/spark_options.h"
#include "tools/cli/store_options.h"

namespace afterglow {
namespace {

std::vector<std::string_view> ColumnNames(const std::vector<ColumnSpec>& columns) {
  std::vector<std::string_view> names;
  names.reserve(columns.size());
  for (const ColumnSpec& column : columns) names.push_back(column.heading.name);
  return names;
}

std::size_t ColumnNamed(const std::vector<ColumnSpec>& columns, std::string_view name) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (EqualsIgnoringCase(columns[i].heading.name, name)) return i;
  }
  throw UsageError(fmt::format("there is no column '{}'; choose from {}", name,
                               fmt::join(ColumnNames(columns), ", ")));
}

std::vector<std::size_t> PrintedColumns(const std::vector<ColumnSpec>& columns,
                                        const std::vector<std::string>& names) {
  std::vector<std::size_t> printed;
  if (names.empty() || names == std::vector<std::string>{"all"}) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!names.empty() || columns[i].shown == Shown::kByDefault) printed.push_back(i);
    }
  } else {
    for (const std::string& name : names) printed.push_back(ColumnNamed(columns, name));
  }
  return printed;
}

auto PrinterFor(std::string_view format) {
  if (EqualsIgnoringCase(format, "table")) return PrintAligned;
  if (EqualsIgnoringCase(format, "json")) return PrintJson;
  if (EqualsIgnoringCase(format, "csv")) return PrintCsv;
  throw UsageError(fmt::format("--format takes table, json or csv, not '{}'", format));
}

}  // namespace

Command WithTableOptions(Command command, const std::vector<ColumnSpec>& columns) {
  command.options.insert(
      command.options.end(),
      {{"columns", "NAME,...",
        fmt::format("The columns to print, or all: {}", fmt::join(ColumnNames(columns), ", "))},
       {"sort", "NAME,...", "The columns to sort by; -NAME sorts descending"},
       {"limit", "N", "Print at most N rows"},
       {"format", "FORMAT", "table (the default), or json or csv, which hold raw numbers"},
       PropertiesFileOption(),
       StoreOption()});
  return command;
}

TableLayout::TableLayout(const std::vector<ColumnSpec>& columns, const Arguments& arguments)
    : sources(PrintedColumns(columns, arguments.List("columns"))),
      limit(arguments.Number("limit").value_or(std::numeric_limits<std::int64_t>::max())),
      print(PrinterFor(arguments.Text("format").value_or("table"))) {
  for (const std::size_t source : sources) headings.push_back(columns[source].heading);
  for (const std::string& key : arguments.List("sort")) {
    const bool descending = key.starts_with('-');
    const std::size_t source = ColumnNamed(columns, key.substr(descending ? 1 : 0));
    const std::size_t position = std::ranges::find(sources, source) - sources.begin();
    if (position == sources.size()) sources.push_back(source);
    order.push_back({position, descending});
  }
  for (const std::size_t source : sources) {
    is_text.push_back(columns[source].heading.type == CellType::kText);
  }
}

}  // namespace afterglow
