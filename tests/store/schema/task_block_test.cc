#include "store/schema/task_block.h"

#include "store/kv/database.h"
#include "store/schema/codec.h"
#include "store/schema/packed_block.h"
#include "store/schema/task_columns.h"
#include "tests/store/schema/arbitrary.h"

namespace afterglow {
namespace {

// Half of the blocks have columns that follow one another, as real ones do.
std::vector<TaskData> SomeTasks(Arbitrary& arbitrary) {
  std::vector<TaskData> tasks(arbitrary.Below(70));
  const bool related = arbitrary.Below(2) == 0;
  for (TaskData& task : tasks) {
    task = arbitrary.Make<TaskData>();
    if (!related) continue;
    task.info.id = task.info.index + std::int64_t{1000};
    task.info.partition_id = task.info.index;
    task.info.finish_time = WrappingAdd(task.info.launch_time, task.info.index);
  }
  return tasks;
}

std::string BlockOf(const std::vector<TaskData>& tasks) {
  TaskBlockBuilder builder;
  for (const TaskData& task : tasks) builder.Add(task);
  return builder.Encode();
}

TEST(PackedColumn, HoldsNumbersOfEveryWidth) {
  Arbitrary arbitrary(1);
  for (int width = 1; width <= 64; ++width) {
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - width);
    std::vector<std::int64_t> values = {INT64_MIN, WrappingAdd(INT64_MIN, mask)};
    while (values.size() < 131) {
      values.push_back(WrappingAdd(INT64_MIN, arbitrary.Below(SIZE_MAX) & mask));
    }
    const PackedColumn column = PackedColumn::Pack(values);
    EXPECT_EQ(column.width, width);
    EXPECT_EQ(column.Unpack(values.size()), values) << width;
  }
}

TEST(TaskBlock, RowsAndColumnsSurviveARoundTrip) {
  CheckWithSeeds([](Arbitrary& arbitrary) {
    const std::vector<TaskData> tasks = SomeTasks(arbitrary);
    const TaskBlock block(BlockOf(tasks));
    RC_ASSERT(block.size() == tasks.size());
    const std::size_t slot = arbitrary.Below(kTaskMetrics.size());
    const auto metric = block.Metric(slot);
    const auto partitions = block.Column(TaskColumn::kPartitionId);
    const auto finish_times = block.Column(TaskColumn::kFinishTime);
    const auto errors = block.Column(TaskColumn::kError);
    for (std::size_t row = 0; row < tasks.size(); ++row) {
      const TaskData& task = tasks[row];
      const bool same = block.Row(row) == task && block.Text(errors[row]) == task.error;
      RC_ASSERT(same);
      RC_ASSERT(metric[row] == task.metrics.value_or(TaskMetrics{})[slot]);
      RC_ASSERT(partitions[row] == task.info.partition_id);
      RC_ASSERT(finish_times[row] == task.info.finish_time);
    }
  });
}

TEST(TaskBlock, DamagedBytesThrowOnlyStoreDamaged) {
  int refused = 0;
  CheckWithSeeds([&](Arbitrary& arbitrary) {
    const std::string bytes = BlockOf(SomeTasks(arbitrary));
    for (int i = 0; i < 30; ++i) {
      try {
        CheckRecord(TaskBlockKey({}, 1), arbitrary.Damage(bytes));
      } catch (const StoreDamaged&) {
        ++refused;
      }
    }
  });
  EXPECT_GT(refused, 0);
}

TEST(TaskBlock, RefusesWhatMakesNoSense) {
  using Edit = void (*)(PackedBlock&);
  const Edit edits[] = {
      [](PackedBlock& b) { b.rows = -1; },
      [](PackedBlock& b) { b.rows = INT32_MAX; },
      [](PackedBlock& b) { b = {.rows = INT32_MAX, .columns = {{}}}; },
      [](PackedBlock& b) { b.accumulator_rows = INT32_MAX; },
      [](PackedBlock& b) { b.metrics[0].width = 65; },
      [](PackedBlock& b) { b.columns[SlotOf(TaskColumn::kStatus)].base = 99; },
      [](PackedBlock& b) { b.columns[SlotOf(TaskColumn::kAccumulatorCount)].base = INT64_MAX; },
      [](PackedBlock& b) { b.texts.clear(); },
  };
  for (const Edit edit : edits) {
    auto block = Decode<PackedBlock>(BlockOf({TaskData{}}));
    edit(block);
    EXPECT_THROW(TaskBlock(Encode(block)).Row(0), StoreDamaged);
  }
}

TEST(TaskBlock, ReadsBlocksWithFewerOrMoreMetrics) {
  const TaskData task{.metrics = TaskMetrics{5, 6}};
  for (const std::size_t metrics : {std::size_t{2}, kTaskMetrics.size() + 3}) {
    auto block = Decode<PackedBlock>(BlockOf({task}));
    block.metrics.resize(metrics);
    EXPECT_EQ(TaskBlock(Encode(block)).Row(0), task);
  }
}

TEST(TaskBlockBuilder, FillsUpWithRowsOrWithText) {
  TaskBlockBuilder builder;
  while (!builder.full()) builder.Add({});
  EXPECT_EQ(builder.size(), 512);
  builder.Clear();
  builder.Add({.error = std::string(1 << 20, 'x')});
  EXPECT_TRUE(builder.full());
  builder.Clear();
  EXPECT_FALSE(builder.full());
  EXPECT_EQ(TaskBlock(builder.Encode()).size(), 0);
}

}  // namespace
}  // namespace afterglow
