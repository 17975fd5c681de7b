#include "store/status/task_query.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <tuple>

#include "store/status/first_n.h"

namespace afterglow {
namespace {

using TaskVisitor = std::function<void(const TaskData&)>;

template <class Rank>
struct RankedRow {
  Rank rank;
  std::int64_t id;
  std::uint32_t block;  // A position among the stage's blocks.
  std::uint32_t row;
};

// Decodes rows from wherever they lie, loading each block once.
template <class Rank>
std::vector<TaskData> DecodeRows(const StatusReader& reader,
                                 const std::vector<std::string>& block_keys,
                                 std::span<const RankedRow<Rank>> rows) {
  std::vector<std::uint32_t> by_block(rows.size());
  std::iota(by_block.begin(), by_block.end(), 0);
  std::ranges::sort(by_block, {}, [&](std::uint32_t i) { return rows[i].block; });
  std::vector<TaskData> tasks(rows.size());
  for (auto i = by_block.begin(); i != by_block.end();) {
    const std::uint32_t current = rows[*i].block;
    const std::optional<std::string> bytes = reader.snapshot().Get(block_keys[current]);
    if (!bytes) throw StoreDamaged("a task block is listed but cannot be read");
    const TaskBlock block(*bytes);
    for (; i != by_block.end() && rows[*i].block == current; ++i) {
      tasks[*i] = block.Row(rows[*i].row);
    }
  }
  return tasks;
}

template <class Rank>
void VisitRows(const StatusReader& reader, const std::vector<std::string>& block_keys,
               std::span<const RankedRow<Rank>> rows, const TaskVisitor& visit) {
  // A sorted batch may draw on every block, so it is made large enough to repay loading them all.
  const std::size_t batch = std::clamp<std::size_t>(8 * block_keys.size(), 2048, 65536);
  while (!rows.empty()) {
    const std::size_t count = std::min(batch, rows.size());
    for (const TaskData& task : DecodeRows(reader, block_keys, rows.first(count))) visit(task);
    rows = rows.subspan(count);
  }
}

template <class Rank>
void VisitPage(const StatusReader& reader, const TaskQuery& query,
               std::vector<Rank> (TaskRanks::*ranks_of)(TaskValue) const,
               const TaskVisitor& visit) {
  using Row = RankedRow<Rank>;
  const auto before = [descending = query.descending, first_id = query.first_id](const Row& a,
                                                                                 const Row& b) {
    if (a.id == first_id || b.id == first_id) return b.id != first_id;
    const auto order = std::tie(a.rank, a.id) <=> std::tie(b.rank, b.id);
    return descending ? std::is_gt(order) : std::is_lt(order);
  };
  const std::size_t end = query.offset + std::min(query.length, SIZE_MAX - query.offset);
  FirstN<Row, decltype(before)> first(end, before);
  std::vector<std::string> block_keys;

  const auto rank_block = [&](std::string_view key, std::string_view bytes) {
    const TaskBlock block(bytes);
    const TaskRanks ranker(block, query.now);
    const std::vector<std::int64_t> ids = block.Column(TaskColumn::kId);
    std::vector<Rank> ranks = (ranker.*ranks_of)(query.sort_by);
    const auto position = static_cast<std::uint32_t>(block_keys.size());
    block_keys.emplace_back(key);
    const std::vector<bool> admitted =
        query.admits ? query.admits(block) : std::vector<bool>(ids.size(), true);
    for (std::uint32_t row = 0; row < ids.size(); ++row) {
      if (!admitted[row]) continue;
      if (query.statuses.empty() || std::ranges::count(query.statuses, ranker.status(row)) > 0) {
        first.Add({std::move(ranks[row]), ids[row], position, row});
      }
    }
    return true;
  };
  reader.snapshot().Scan(Key<TaskBlock>(query.stage.id, query.stage.attempt), kv::Order::kAscending,
                         rank_block);
  VisitRows<Rank>(reader, block_keys, first.Take(query.offset), visit);
}

}  // namespace

void ForEachTask(const StatusReader& reader, const TaskQuery& query, const TaskVisitor& visit) {
  if (query.unranked && query.sort_by.field == TaskField::kExecutorId) {
    VisitPage(reader, query, &TaskRanks::NumberedTexts, visit);
  } else if (query.sort_by.IsText()) {
    VisitPage(reader, query, &TaskRanks::Texts, visit);
  } else {
    VisitPage(reader, query, query.unranked ? &TaskRanks::Unranked : &TaskRanks::Numbers, visit);
  }
}

std::vector<TaskData> FindTasks(const StatusReader& reader, const TaskQuery& query) {
  std::vector<TaskData> tasks;
  ForEachTask(reader, query, [&](const TaskData& task) { tasks.push_back(task); });
  return tasks;
}

void ForEachTaskBlock(const StatusReader& reader, StageKey stage,
                      const std::function<void(std::string_view)>& visit) {
  reader.snapshot().Scan(Key<TaskBlock>(stage.id, stage.attempt), kv::Order::kAscending,
                         [&](std::string_view, std::string_view bytes) {
                           visit(bytes);
                           return true;
                         });
}

}  // namespace afterglow
