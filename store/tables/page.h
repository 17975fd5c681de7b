#pragma once

// Filters, sorts and pages the rows of any table.

#include <deque>
#include <limits>
#include <unordered_map>

#include "store/tables/column.h"

namespace afterglow::tables {

// Says whether a row is wanted. Those made below refer to their columns, which must outlive them.
using Condition = std::function<bool(const Row&)>;

// With no `cells`, every row passes.
Condition IsAnyOf(const Column& column, std::vector<Cell> cells);
// The text holds `part`, whatever their letter case.
Condition Mentions(const Column& column, std::string_view part);
// `text` is the number in the first column, or each of its words is part of some text.
Condition Search(const Columns& columns, std::string_view text);

// Unknown cells come last in either direction.
struct SortKey {
  Column column;
  bool descending = false;
  bool by_number = false;  // Texts that spell numbers come after the others, by their value.
};

// To go before the other keys of a Search() for the same, if `text` is a number.
std::optional<SortKey> ExactIdFirst(const Columns& columns, std::string_view text);

struct Query {
  Columns columns;                    // Those to keep of each row.
  std::vector<Condition> conditions;  // Tried in this order, until one fails.
  std::vector<SortKey> order;         // Rows that it leaves equal stay as they came.
  std::size_t offset = 0;
  std::size_t limit = std::numeric_limits<std::int64_t>::max();
};

// The answer to a query: Add() the rows, Finish(), then read. Memory follows offset + limit. A
// number takes eight bytes and equal texts are held once, so that millions of rows fit. Use from
// one thread at a time.
class Page {
 public:
  explicit Page(Query query);
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;

  // How many more rows could make a difference. Only an unsorted page fills up.
  std::size_t Room() const;
  // Returns whether there is room for another. Reads no more of the row's cells than it must.
  bool Add(const Row& row);
  void Finish();

  const Columns& columns() const { return query_.columns; }
  std::size_t size() const { return rows_.size(); }
  Cell At(std::size_t row, std::size_t column) const;

 private:
  static constexpr std::int64_t kUnknown = std::numeric_limits<std::int64_t>::min();

  struct Held {
    Cell cell;
    std::optional<std::int64_t> number;  // What it spells, if it is a text.
  };

  std::int64_t Pack(Cell cell);
  bool Before(std::size_t first_cell, std::size_t other_first_cell) const;
  void SortAndCut();

  const Query query_;
  const std::size_t end_;
  std::vector<Type> types_;         // Of a row's cells: its sort keys, then its columns.
  std::deque<std::int64_t> cells_;  // A whole number, a position in `held_`, or kUnknown.
  std::vector<std::size_t> rows_;   // Where each row starts in `cells_`.
  bool cut_ = false;                // If so, the first `end_` rows are in order.
  std::deque<Held> held_;
  std::unordered_map<std::string_view, std::int64_t> text_positions_;
};

}  // namespace afterglow::tables
