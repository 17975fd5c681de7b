#include "store/tables/page.h"

#include <algorithm>
#include <utility>

#include "store/base/search.h"

namespace afterglow::tables {
namespace {

std::string TextOf(const Column& column, const Row& row) {
  Cell cell = column.type == Type::kText ? column.get(row) : Cell();
  auto* text = std::get_if<std::string>(&cell);
  return text != nullptr ? std::move(*text) : "";
}

}  // namespace

Condition IsAnyOf(const Column& column, std::vector<Cell> cells) {
  return [&column, cells = std::move(cells)](const Row& row) {
    return cells.empty() || std::ranges::count(cells, column.get(row)) > 0;
  };
}

Condition Mentions(const Column& column, std::string_view part) {
  return [&column, part = Folded(part)](const Row& row) {
    return part.empty() || Folded(TextOf(column, row)).find(part) != std::string::npos;
  };
}

Condition Search(const Columns& columns, std::string_view text) {
  return [&columns, words = SearchWords(text)](const Row& row) {
    if (words.id() && columns.front().get(row) == Cell(*words.id())) return true;
    SearchWords::Set found = 0;
    for (auto column = columns.begin(); column != columns.end() && !words.AreAll(found); ++column)
      found |= words.FoundIn(TextOf(*column, row));
    return words.AreAll(found);
  };
}

std::optional<SortKey> ExactIdFirst(const Columns& columns, std::string_view text) {
  const std::optional<std::int64_t> id = SearchWords(text).id();
  if (!id) return std::nullopt;
  const auto differs = [&columns, id = Cell(*id)](const Row& row) {
    return Cell(std::int64_t{columns.front().get(row) != id});
  };
  return SortKey{{.type = Type::kFlag, .get = differs}};
}

Page::Page(Query query) : query_(std::move(query)), end_(query_.offset + query_.limit) {
  assert(end_ >= query_.offset);
  for (const SortKey& key : query_.order) types_.push_back(key.column.type);
  for (const Column& column : query_.columns) types_.push_back(column.type);
}

std::size_t Page::Room() const {
  return query_.order.empty() ? end_ - size() : std::numeric_limits<std::size_t>::max();
}

bool Page::Add(const Row& row) {
  if (Room() == 0) return false;
  const auto passes = [&](const Condition& condition) { return condition(row); };
  if (!std::ranges::all_of(query_.conditions, passes) || end_ == 0) return true;

  const std::size_t start = cells_.size();
  const std::size_t held = held_.size();
  for (const SortKey& key : query_.order) cells_.push_back(Pack(key.column.get(row)));
  if (cut_ && !Before(start, rows_[end_ - 1])) {
    cells_.resize(start);
    for (; held_.size() > held; held_.pop_back()) {
      const auto* text = std::get_if<std::string>(&held_.back().cell);
      if (text != nullptr) text_positions_.erase(*text);
    }
    return true;
  }
  for (const Column& column : query_.columns) cells_.push_back(Pack(column.get(row)));
  rows_.push_back(start);
  // Letting as many spare rows gather as are kept makes the sorts cost little for each row.
  constexpr std::size_t kFewestSpareRows = 256;
  if (size() > end_ && size() - end_ > std::max(end_, kFewestSpareRows)) SortAndCut();
  return Room() > 0;
}

void Page::Finish() {
  SortAndCut();
  rows_.erase(rows_.begin(), rows_.begin() + std::min(query_.offset, size()));
}

Cell Page::At(std::size_t row, std::size_t column) const {
  const std::size_t position = query_.order.size() + column;
  assert(row < size() && position < types_.size());
  const std::int64_t cell = cells_[rows_[row] + position];
  if (cell == kUnknown) return {};
  return IsWhole(types_[position]) ? Cell(cell) : held_[cell].cell;
}

std::int64_t Page::Pack(Cell cell) {
  if (std::holds_alternative<std::monostate>(cell)) return kUnknown;
  const auto* number = std::get_if<std::int64_t>(&cell);
  assert((number != nullptr) == IsWhole(types_[cells_.size() % types_.size()]));
  if (number != nullptr) return *number;
  if (const auto* text = std::get_if<std::string>(&cell)) {
    const auto found = text_positions_.find(*text);
    if (found != text_positions_.end()) return found->second;
  }
  const std::int64_t position = std::ssize(held_);
  Held& held = held_.emplace_back();
  held.cell = std::move(cell);
  if (const auto* text = std::get_if<std::string>(&held.cell)) {
    held.number = ParseInt(*text);
    text_positions_.emplace(*text, position);
  }
  return position;
}

bool Page::Before(std::size_t first_cell, std::size_t other_first_cell) const {
  for (std::size_t i = 0; i < query_.order.size(); ++i) {
    const SortKey& key = query_.order[i];
    std::int64_t a = cells_[first_cell + i];
    std::int64_t b = cells_[other_first_cell + i];
    if (a == b) continue;
    if (a == kUnknown || b == kUnknown) return b == kUnknown;
    if (key.descending) std::swap(a, b);
    if (IsWhole(types_[i])) return a < b;
    const Held& x = held_[a];
    const Held& y = held_[b];
    if (key.by_number && x.number != y.number) return x.number < y.number;
    if (x.cell != y.cell) return x.cell < y.cell;
  }
  return false;
}

void Page::SortAndCut() {
  std::ranges::stable_sort(rows_, [this](std::size_t a, std::size_t b) { return Before(a, b); });
  if (size() <= end_) return;
  const std::deque<std::int64_t> cells = std::exchange(cells_, {});
  const std::deque<Held> held = std::exchange(held_, {});
  text_positions_.clear();
  rows_.resize(end_);
  cut_ = true;
  for (std::size_t& row : rows_) {
    const std::size_t old_start = std::exchange(row, cells_.size());
    for (std::size_t i = 0; i < types_.size(); ++i) {
      const std::int64_t cell = cells[old_start + i];
      cells_.push_back(IsWhole(types_[i]) || cell == kUnknown ? cell : Pack(held[cell].cell));
    }
  }
}

}  // namespace afterglow::tables
