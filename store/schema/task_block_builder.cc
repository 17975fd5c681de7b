#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>

#include "store/schema/codec.h"
#include "store/schema/packed_block.h"
#include "store/schema/task_block.h"
#include "store/schema/task_columns.h"

namespace afterglow {
namespace {

constexpr std::size_t kRowsPerBlock = 512;
constexpr std::size_t kExtraBytesPerBlock = 1 << 20;  // Of texts and accumulators.

// Rows of numbers. They are kept row by row, so that adding one is a single append.
template <std::size_t Columns>
class NumberTable {
 public:
  using Row = std::array<std::int64_t, Columns>;

  void Add(const Row& row) {
    rows_.push_back(row);
    const Row& first = rows_.front();
    for (std::size_t slot = 0; slot < Columns; ++slot) varies_[slot] |= row[slot] ^ first[slot];
  }

  std::size_t size() const { return rows_.size(); }

  void Clear() {
    rows_.clear();
    varies_ = {};
  }

  std::vector<std::int64_t> Column(std::size_t slot) const {
    std::vector<std::int64_t> values(rows_.size());
    for (std::size_t i = 0; i < rows_.size(); ++i) values[i] = rows_[i][slot];
    return values;
  }

  // The first column gets at least `first_width` bits a row, even if it is constant.
  std::vector<PackedColumn> Pack(int first_width) const {
    if (rows_.empty()) return {};
    std::vector<PackedColumn> columns(Columns);
    for (std::size_t slot = 0; slot < Columns; ++slot) {
      const int least_width = slot == 0 ? first_width : 0;
      if (varies_[slot] != 0 || least_width > 0) {
        columns[slot] = PackedColumn::Pack(Column(slot), least_width);
      } else {
        columns[slot].base = rows_.front()[slot];
      }
    }
    return columns;
  }

 private:
  std::vector<Row> rows_;
  Row varies_ = {};  // Zero for a constant column, as most are.
};

// Numbers texts from 1, in order of first use.
class TextDictionary {
 public:
  std::int64_t Number(const std::string& text) {
    const auto [entry, added] = numbers_.try_emplace(text, numbers_.size() + 1);
    if (added) bytes_ += text.size();
    return entry->second;
  }
  std::int64_t Number(const std::optional<std::string>& text) { return text ? Number(*text) : 0; }

  std::size_t bytes() const { return bytes_; }

  std::vector<std::string> Texts() const {
    std::vector<std::string> texts(numbers_.size());
    for (const auto& [text, number] : numbers_) texts[number - 1] = text;
    return texts;
  }

 private:
  boost::unordered_flat_map<std::string, std::int64_t> numbers_;
  std::size_t bytes_ = 0;
};

// Stores a column as differences from its reference where that takes fewer bits.
void PackDifferences(const NumberTable<kTaskColumns>& table, std::vector<PackedColumn>& columns) {
  for (std::size_t slot = 0; slot < columns.size(); ++slot) {
    const std::optional<TaskColumn> reference = ReferenceOf(static_cast<TaskColumn>(slot));
    if (!reference || columns[slot].width == 0) continue;
    std::vector<std::int64_t> values = table.Column(slot);
    std::ranges::transform(values, table.Column(SlotOf(*reference)), values.begin(), WrappingSub);
    if (PackedColumn::WidthOf(values) >= columns[slot].width) continue;
    columns[slot] = PackedColumn::Pack(values);
    columns[slot].relative = true;
  }
}

}  // namespace

struct TaskBlockBuilder::State {
  NumberTable<kTaskColumns> tasks;
  NumberTable<kTaskMetrics.size()> metrics;
  NumberTable<kAccumulatorColumns> accumulators;
  TextDictionary texts;
};

TaskBlockBuilder::TaskBlockBuilder() : state_(std::make_unique<State>()) {}
TaskBlockBuilder::~TaskBlockBuilder() = default;

void TaskBlockBuilder::Add(const TaskData& task) {
  static constexpr TaskMetrics kNoMetrics = {};
  const TaskInfo& info = task.info;
  TextDictionary& texts = state_->texts;
  // In the order of TaskColumn.
  state_->tasks.Add({
      info.id,
      info.index,
      info.attempt,
      info.partition_id,
      info.launch_time,
      info.result_fetch_time,
      info.finish_time,
      static_cast<std::int64_t>(info.locality),
      static_cast<std::int64_t>(info.status),
      info.speculative,
      task.metrics.has_value(),
      task.end_reason ? static_cast<std::int64_t>(*task.end_reason) + 1 : 0,
      texts.Number(info.executor_id),
      texts.Number(info.host),
      texts.Number(task.error),
      std::ssize(info.accumulators),
  });
  state_->metrics.Add(task.metrics ? *task.metrics : kNoMetrics);
  for (const Accumulator& each : info.accumulators) {
    state_->accumulators.Add(
        {each.id, texts.Number(each.name), texts.Number(each.update), texts.Number(each.value)});
  }
}

std::size_t TaskBlockBuilder::size() const { return state_->tasks.size(); }

bool TaskBlockBuilder::full() const {
  const std::size_t accumulator_bytes =
      state_->accumulators.size() * kAccumulatorColumns * sizeof(std::int64_t);
  return size() >= kRowsPerBlock ||
         state_->texts.bytes() + accumulator_bytes >= kExtraBytesPerBlock;
}

std::string TaskBlockBuilder::Encode() const {
  // Ids take at least a bit each, so that a reader can hold the counts of rows to the bytes.
  PackedBlock block{.rows = static_cast<std::int32_t>(size()),
                    .columns = state_->tasks.Pack(1),
                    .metrics = state_->metrics.Pack(0),
                    .accumulator_rows = static_cast<std::int32_t>(state_->accumulators.size()),
                    .accumulators = state_->accumulators.Pack(1),
                    .texts = state_->texts.Texts()};
  PackDifferences(state_->tasks, block.columns);
  return afterglow::Encode(block);
}

void TaskBlockBuilder::Clear() {
  state_->tasks.Clear();
  state_->metrics.Clear();
  state_->accumulators.Clear();
  state_->texts = {};
}

}  // namespace afterglow
