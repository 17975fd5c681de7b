#include "store/status/task_query.h"

#include <gmock/gmock.h>

#include <random>

#include "store/status/quantiles.h"
#include "store/status/status_writer.h"
#include "tests/support/tasks.h"

namespace afterglow {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr StageKey kQueriedStage = {3, 1};
constexpr TaskValue kByRunTime = {TaskField::kMetric, TaskSlot("executorRunTime")};

StatusReader StoreOfTasks(const std::vector<TaskData>& tasks) {
  const auto database = kv::Database::InMemory();
  StatusWriter writer(database);
  for (const TaskData& task : tasks) writer.AddTask(kQueriedStage, task);
  writer.AddTask({3, 2}, FinishedTask(-1, 1));
  writer.Commit();
  return StatusReader(database->TakeSnapshot());
}

std::vector<std::int64_t> PageIds(const StatusReader& reader, TaskQuery query) {
  query.stage = kQueriedStage;
  std::vector<std::int64_t> ids;
  for (const TaskData& task : FindTasks(reader, query)) ids.push_back(task.info.id);
  return ids;
}

StatusReader StoreOfMixedTasks() {
  TaskData lost = FinishedTask(5, 0, TaskStatus::kFailed);
  lost.metrics.reset();
  return StoreOfTasks({FinishedTask(10, 30), FinishedTask(2, 30), FinishedTask(1, 20), lost,
                       FinishedTask(3, 7, TaskStatus::kKilled),
                       FinishedTask(4, 90, TaskStatus::kFailed)});
}

TEST(TaskQueryTest, RanksUnsuccessfulTasksFirstAndReversesTies) {
  const StatusReader reader = StoreOfMixedTasks();
  EXPECT_THAT(PageIds(reader, {.sort_by = kByRunTime}), ElementsAre(4, 3, 5, 1, 2, 10));
  EXPECT_THAT(PageIds(reader, {.sort_by = kByRunTime, .descending = true}),
              ElementsAre(10, 2, 1, 5, 3, 4));
}

TEST(TaskQueryTest, SortsTextsAsStrings) {
  EXPECT_THAT(PageIds(StoreOfMixedTasks(), {.sort_by = {TaskField::kExecutorId}}),
              ElementsAre(1, 10, 2, 3, 4, 5));
}

TEST(TaskQueryTest, FiltersAndThenPages) {
  const StatusReader reader = StoreOfMixedTasks();
  EXPECT_THAT(PageIds(reader, {.statuses = {TaskStatus::kSuccess}, .offset = 1}),
              ElementsAre(2, 10));
  EXPECT_THAT(PageIds(reader, {.offset = 7}), IsEmpty());
  EXPECT_THAT(PageIds(reader, {.length = 0}), IsEmpty());
  EXPECT_THAT(FindTasks(reader, {.stage = {9, 0}}), IsEmpty());
}

TEST(TaskQueryTest, PagesOverManyBlocksAreSlicesOfTheFullSort) {
  std::mt19937 random(1);
  std::vector<TaskData> tasks;
  std::vector<std::pair<Millis, std::int64_t>> sorted;
  for (std::int64_t id = 0; id < 3000; ++id) {
    sorted.emplace_back(random() % 500, id);
    tasks.push_back(FinishedTask(id, sorted.back().first));
  }
  std::ranges::sort(sorted);
  const StatusReader reader = StoreOfTasks(tasks);
  for (const auto& [offset, length] : {std::pair{0U, 1U}, {17, 20}, {2990, 10}, {0, 3000}}) {
    std::vector<std::int64_t> expected(length);
    for (unsigned i = 0; i < length; ++i) expected[i] = sorted[offset + i].second;
    EXPECT_EQ(PageIds(reader, {.sort_by = kByRunTime, .offset = offset, .length = length}),
              expected);
  }
}

TEST(TaskTimesTest, DelayIsWhatWorkAndFetchingDoNotExplain) {
  TaskData task = FinishedTask(1, 100);
  task.info.result_fetch_time = task.info.finish_time - 2;
  EXPECT_THAT(TimesOf(task, 0), testing::FieldsAre(105, 2, 3));
  task.info.finish_time = task.info.result_fetch_time = 0;
  EXPECT_THAT(TimesOf(task, 5000), testing::FieldsAre(4000, 0, 0));
}

TEST(QuantilesTest, AgreeWithAFullSort) {
  const std::vector<double> quantiles = {-1, 0, 0.33, 0.5, 0.5, 0.99, 1, 7};
  std::mt19937_64 random(1);
  for (int bits = 0; bits < 64; ++bits) {
    std::vector<std::int64_t> values(1 + random() % 2000);
    for (std::int64_t& value : values) value = static_cast<std::int64_t>(random()) >> bits;
    const QuantileValues found = Quantiles(values, quantiles);
    std::ranges::sort(values);
    const auto at = [&](double q) { return values[static_cast<std::size_t>(q * values.size())]; };
    EXPECT_THAT(found, ElementsAre(values.front(), values.front(), at(0.33), at(0.5), at(0.5),
                                   at(0.99), values.back(), values.back()));
  }
  EXPECT_THAT(Quantiles({}, std::array{0.5}), ElementsAre(0));
}

TEST(QuantilesTest, CountSuccessfulTasksButRankEveryDuration) {
  const std::array values = {kByRunTime, TaskValue{TaskField::kDuration},
                             TaskValue{TaskField::kShuffleReadBytes}};
  const std::array quantiles = {0.0, 0.5, 1.0};
  const StatusReader reader = StoreOfMixedTasks();
  EXPECT_EQ(TaskQuantiles(reader, kQueriedStage, values, quantiles, 0),
            (std::vector<QuantileValues>{{20, 30, 30}, {5, 12, 25}, {0, 0, 0}}));
  EXPECT_EQ(TaskQuantiles(reader, {9, 0}, values, quantiles, 0), std::nullopt);
}

TEST(QuantilesTest, TakeSeveralPassesWhenTheValuesDoNotFitAtOnce) {
  std::vector<TaskData> tasks(5000);
  for (int id = 0; id < 5000; ++id) tasks[id] = FinishedTask(id, id);
  const std::vector<TaskValue> values(1000, kByRunTime);
  EXPECT_EQ(TaskQuantiles(StoreOfTasks(tasks), kQueriedStage, values, std::array{0.0, 0.5}, 0),
            std::vector<QuantileValues>(1000, {0, 2500}));
}

}  // namespace
}  // namespace afterglow
