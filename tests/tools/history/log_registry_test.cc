#include "tools/history/log_registry.h"

#include <gtest/gtest.h>

#include "tests/support/fake_clock.h"

namespace afterglow {
namespace {

// Which of an attempt's summaries is listed: its stored copy's, or a waiting log's.
class LogRegistryTest : public testing::Test {
 protected:
  void Store(const std::string& name) {
    registry_.SetCopy({.summary = {.app_id = id_.app_id, .name = name}});
  }
  void FindWaiting(const std::string& location, const std::string& name) {
    registry_.Register(location, name,
                       {{.status = {location, LogState::kWaiting, "", id_},
                         .log = std::make_shared<const EventLog>(),
                         .listed = AttemptSummary{.app_id = id_.app_id, .name = name}}});
  }
  void ReadWaiting(LogState outcome, const std::function<void()>& while_reading) {
    const LogRegistry::Claim claim = registry_.TryClaim(id_).value();
    const LogRegistry::Job job = registry_.TakeJobs(claim, false).at(0);
    while_reading();
    registry_.Settle(claim, job, {job.location, outcome, "", id_});
  }
  std::string Listed() const { return listing_.Find(id_).value().name; }

  const AttemptId id_{"app"};
  FakeClock clock_;
  Listing listing_;
  LogRegistry registry_{listing_, clock_};
};

TEST_F(LogRegistryTest, ListsAWaitingLogUntilItIsRead) {
  Store("old copy");
  FindWaiting("log", "head and tail");
  Store("old copy, flushed");
  EXPECT_EQ(Listed(), "head and tail");
  ReadWaiting(LogState::kReady, [&] { Store("new copy"); });
  EXPECT_EQ(Listed(), "new copy");
}

TEST_F(LogRegistryTest, ListsTheCopyOnceTheWaitingLogProvesToBeStored) {
  FindWaiting("log", "head and tail");
  Store("followed to its end");
  registry_.Register("log", "grown", {{.status = {"log", LogState::kReady, "", id_}}});
  EXPECT_EQ(Listed(), "followed to its end");
}

TEST_F(LogRegistryTest, ListsTheCopyOnceTheWaitingLogProvesToBeFollowed) {
  FindWaiting("log", "head and tail");
  Store("flushed");
  ReadWaiting(LogState::kFollowing, [] {});
  EXPECT_EQ(Listed(), "flushed");
}

TEST_F(LogRegistryTest, ListsTheCopyOnceTheLastWaitingLogIsGone) {
  Store("copy");
  FindWaiting("first", "first");
  FindWaiting("second", "second");
  registry_.Forget("first");
  EXPECT_EQ(Listed(), "second");
  registry_.Forget("second");
  EXPECT_EQ(Listed(), "copy");
}

TEST_F(LogRegistryTest, DoesNotListACopyThatWasDropped) {
  Store("copy");
  FindWaiting("log", "head and tail");
  registry_.DropCopy(registry_.TryClaim(id_).value(), false);
  registry_.Forget("log");
  EXPECT_FALSE(listing_.Find(id_));
}

}  // namespace
}  // namespace afterglow
