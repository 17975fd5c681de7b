#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

namespace afterglow {

// Nothing, a number or a text.
using Cell = std::variant<std::monostate, std::int64_t, std::string>;

// Rows of cells, of which it keeps the first few in a given order. A cell takes eight bytes and
// equal texts are held once, so that millions of rows fit. Use from one thread at a time.
class Grid {
 public:
  // Empty cells come last in either direction. Texts that spell numbers sort as numbers.
  struct SortKey {
    std::size_t column = 0;
    bool descending = false;
  };

  // `is_text` has an entry for each column. Rows that `order` leaves equal stay as they came.
  Grid(std::vector<bool> is_text, std::vector<SortKey> order, std::size_t limit);

  void Add(std::span<const Cell> row);
  // Puts the rows in order and drops those past the limit. Call it before reading.
  void Settle();

  std::size_t size() const { return rows_.size(); }
  std::optional<std::int64_t> Number(std::size_t row, std::size_t column) const;
  // Valid until the next change.
  std::optional<std::string_view> Text(std::size_t row, std::size_t column) const;

 private:
  static constexpr std::int64_t kEmpty = std::numeric_limits<std::int64_t>::min();

  struct SharedText {
    std::string text;
    std::optional<std::int64_t> number;
  };

  std::int64_t Intern(std::string_view text);
  bool Before(std::size_t first_cell, std::size_t other_first_cell) const;
  bool TextBefore(std::int64_t a, std::int64_t b) const;
  void DropRowsPastLimit();

  std::vector<bool> is_text_;
  std::vector<SortKey> order_;
  std::size_t limit_;
  std::deque<std::int64_t> cells_;  // A number, a position in `texts_`, or kEmpty.
  std::vector<std::size_t> rows_;   // Where each row starts in `cells_`.
  std::deque<SharedText> texts_;
  std::unordered_map<std::string_view, std::int64_t> text_positions_;
};

}  // namespace afterglow
