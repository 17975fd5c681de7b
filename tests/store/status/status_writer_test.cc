#include "store/status/status_writer.h"

#include <gmock/gmock.h>

#include <numeric>

#include "store/status/status_reader.h"

namespace afterglow {
namespace {

class StatusWriterTest : public testing::Test {
 protected:
  using Ids = std::vector<std::int64_t>;
  static constexpr StageKey kStage = {3, 0};

  void Finish(std::int64_t id, StageKey stage = kStage) {
    writer.AddTask(stage, {.info = {.id = id, .status = TaskStatus::kSuccess}});
  }

  void SetRunning(const Ids& ids) {
    std::vector<TaskData> tasks(ids.size());
    std::vector<const TaskData*> pointers;
    for (std::size_t i = 0; i < ids.size(); ++i) {
      tasks[i].info.id = ids[i];
      pointers.push_back(&tasks[i]);
    }
    writer.SetRunningTasks(kStage, pointers);
  }

  // The task ids in each of the stage's blocks.
  std::vector<Ids> Blocks(StageKey stage = kStage) const {
    std::vector<Ids> blocks;
    database->TakeSnapshot()->Scan(Key<TaskBlock>(stage.id, stage.attempt), kv::Order::kAscending,
                                   [&](std::string_view, std::string_view bytes) {
                                     blocks.push_back(TaskBlock(bytes).Column(TaskColumn::kId));
                                     return true;
                                   });
    return blocks;
  }

  std::size_t StoredJobs() const {
    return StatusReader(database->TakeSnapshot()).All<JobData>().size();
  }

  std::shared_ptr<kv::Database> database = kv::Database::InMemory();
  StatusWriter writer{database};
};

TEST_F(StatusWriterTest, RecordsChangeOnlyAtACommit) {
  writer.Put(JobData{.id = 1});
  writer.CommitIfLarge();
  EXPECT_EQ(StoredJobs(), 0);
  writer.Put(JobData{.id = 2, .name = std::string(2 << 20, 'x')});
  writer.CommitIfLarge();
  writer.Delete<JobData>(1);
  EXPECT_EQ(StoredJobs(), 2);
  writer.Commit();
  EXPECT_EQ(StoredJobs(), 1);
}

TEST_F(StatusWriterTest, AnUnfilledBlockIsWrittenAndThenReplaced) {
  Finish(0);
  writer.Commit();
  EXPECT_THAT(Blocks(), testing::ElementsAre(Ids{0}));
  writer.Commit();
  EXPECT_EQ(writer.records_written(), 1);

  for (int id = 1; id < 513; ++id) Finish(id);
  writer.Commit();
  Ids first(512);
  std::iota(first.begin(), first.end(), 0);
  EXPECT_THAT(Blocks(), testing::ElementsAre(first, Ids{512}));
}

TEST_F(StatusWriterTest, ATaskAppearsOnceAsItFinishes) {
  SetRunning({1, 2});
  writer.Commit();
  EXPECT_THAT(Blocks(), testing::ElementsAre(Ids{1, 2}));
  Finish(2);
  SetRunning({1});
  writer.Commit();
  EXPECT_THAT(Blocks(), testing::ElementsAre(Ids{1}, Ids{2}));
  Finish(1);
  SetRunning({});
  writer.Commit();
  EXPECT_THAT(Blocks(), testing::ElementsAre(Ids{2, 1}));
}

TEST_F(StatusWriterTest, ALateTaskStartsAnotherBlockOfItsOwnAttempt) {
  Finish(1);
  writer.SealTasks(kStage);
  Finish(2, {3, 1});
  Finish(3);
  writer.Commit();
  EXPECT_THAT(Blocks(), testing::ElementsAre(Ids{1}, Ids{3}));
  EXPECT_THAT(Blocks({3, 1}), testing::ElementsAre(Ids{2}));
}

}  // namespace
}  // namespace afterglow
