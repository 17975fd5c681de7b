#pragma once

// A command's table. Its columns are stated once, for the help, for sorting and for every format.

#include <functional>
#include <utility>
#include <vector>

#include "tools/cli/arguments.h"
#include "tools/cli/table_format.h"

namespace afterglow {

enum class Shown : std::uint8_t { kByDefault, kOnRequest };

struct ColumnSpec {
  Heading heading;
  Shown shown = Shown::kByDefault;
};

template <class Value>
Cell ToCell(const Value& value) {
  if constexpr (requires { value.has_value(); }) {
    return value ? ToCell(*value) : Cell();
  } else if constexpr (std::is_integral_v<Value>) {
    return static_cast<std::int64_t>(value);
  } else {
    return std::string(value);
  }
}

template <class Row>
struct Column : ColumnSpec {
  // Called with a row, `get` gives a text for CellType::kText and otherwise an integer, either of
  // which may be optional. A pointer to a member will do.
  template <class Get>
  Column(std::string name, CellType type, Get get, Shown when = Shown::kByDefault)
      : ColumnSpec{{std::move(name), type}, when},
        cell_of([get](const Row& row) { return ToCell(std::invoke(get, row)); }) {}

  std::function<Cell(const Row&)> cell_of;
};

template <class Row>
using Columns = std::vector<Column<Row>>;

// Adds --store, --columns, --sort, --limit and --format, and lists the columns in the help.
Command WithTableOptions(Command command, const std::vector<ColumnSpec>& columns);

template <class Row>
Command TableCommand(const Columns<Row>& columns, Command command) {
  return WithTableOptions(std::move(command), {columns.begin(), columns.end()});
}

// What those options ask for.
struct TableLayout {
  // Throws UsageError for an unknown column or format.
  TableLayout(const std::vector<ColumnSpec>& columns, const Arguments& arguments);

  std::vector<Heading> headings;     // Of the printed columns.
  std::vector<std::size_t> sources;  // Those columns, then the ones that are only sorted by.
  std::vector<bool> is_text;         // For each source.
  std::vector<Grid::SortKey> order;
  std::size_t limit;
  void (*print)(std::span<const Heading>, const Grid&);
};

// Collects rows and prints them as the options ask. Without --sort they stay in order.
template <class Row>
class Table {
 public:
  Table(Columns<Row> columns, const Arguments& arguments)
      : columns_(std::move(columns)),
        layout_({columns_.begin(), columns_.end()}, arguments),
        grid_(layout_.is_text, layout_.order, layout_.limit) {}

  // How many more rows could still be printed.
  std::size_t Room() const {
    return layout_.order.empty() ? layout_.limit - grid_.size() : Command::kAnyNumber;
  }

  void Add(const Row& row) {
    if (Room() == 0) return;
    cells_.clear();
    for (const std::size_t source : layout_.sources)
      cells_.push_back(columns_[source].cell_of(row));
    grid_.Add(cells_);
  }

  ExitStatus Print() {
    grid_.Settle();
    layout_.print(layout_.headings, grid_);
    return ExitStatus::kDone;
  }

 private:
  Columns<Row> columns_;
  TableLayout layout_;
  Grid grid_;
  std::vector<Cell> cells_;
};

}  // namespace afterglow
