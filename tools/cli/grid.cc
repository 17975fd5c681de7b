#include "tools/cli/grid.h"

#include <algorithm>
#include <utility>

#include "store/model/basics.h"

namespace afterglow {

Grid::Grid(std::vector<bool> is_text, std::vector<SortKey> order, std::size_t limit)
    : is_text_(std::move(is_text)), order_(std::move(order)), limit_(limit) {}

void Grid::Add(std::span<const Cell> row) {
  rows_.push_back(cells_.size());
  for (const Cell& cell : row) {
    if (const auto* text = std::get_if<std::string>(&cell)) {
      cells_.push_back(Intern(*text));
    } else {
      const auto* number = std::get_if<std::int64_t>(&cell);
      cells_.push_back(number != nullptr ? *number : kEmpty);
    }
  }
  // Letting as many spare rows gather as are kept makes the sorts cost little for each row.
  constexpr std::size_t kFewestSpareRows = 1024;
  if (size() > limit_ && size() - limit_ > std::max(limit_, kFewestSpareRows)) Settle();
}

void Grid::Settle() {
  std::ranges::stable_sort(rows_, [this](std::size_t a, std::size_t b) { return Before(a, b); });
  if (size() > limit_) DropRowsPastLimit();
}

std::optional<std::int64_t> Grid::Number(std::size_t row, std::size_t column) const {
  const std::int64_t cell = cells_[rows_[row] + column];
  if (cell == kEmpty) return std::nullopt;
  return cell;
}

std::optional<std::string_view> Grid::Text(std::size_t row, std::size_t column) const {
  const std::optional<std::int64_t> position = Number(row, column);
  if (!position) return std::nullopt;
  return texts_[*position].text;
}

std::int64_t Grid::Intern(std::string_view text) {
  if (const auto found = text_positions_.find(text); found != text_positions_.end()) {
    return found->second;
  }
  const std::int64_t position = std::ssize(texts_);
  texts_.push_back({std::string(text), ParseInt(text)});
  text_positions_.emplace(texts_.back().text, position);
  return position;
}

bool Grid::Before(std::size_t first_cell, std::size_t other_first_cell) const {
  for (const SortKey& key : order_) {
    std::int64_t a = cells_[first_cell + key.column];
    std::int64_t b = cells_[other_first_cell + key.column];
    if (a == b) continue;
    if (a == kEmpty || b == kEmpty) return b == kEmpty;
    if (key.descending) std::swap(a, b);
    return is_text_[key.column] ? TextBefore(a, b) : a < b;
  }
  return false;
}

bool Grid::TextBefore(std::int64_t a, std::int64_t b) const {
  if (texts_[a].number != texts_[b].number) return texts_[a].number < texts_[b].number;
  return texts_[a].text < texts_[b].text;
}

void Grid::DropRowsPastLimit() {
  const std::deque<std::int64_t> cells = std::exchange(cells_, {});
  const std::deque<SharedText> texts = std::exchange(texts_, {});
  text_positions_.clear();
  rows_.resize(limit_);
  for (std::size_t& row : rows_) {
    const std::size_t old_start = std::exchange(row, cells_.size());
    for (std::size_t column = 0; column < is_text_.size(); ++column) {
      const std::int64_t cell = cells[old_start + column];
      cells_.push_back(is_text_[column] && cell != kEmpty ? Intern(texts[cell].text) : cell);
    }
  }
}

}  // namespace afterglow
