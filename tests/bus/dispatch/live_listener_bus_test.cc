#include "bus/dispatch/live_listener_bus.h"

#include <gmock/gmock.h>

#include <thread>

#include "tests/bus/dispatch/scripted_listener.h"

namespace afterglow {
namespace {

TEST(LiveListenerBusTest, KeepsEarlyPostsDrainsOnStopAndCountsLateOnes) {
  LiveListenerBus bus;
  bus.Post(FeedSwitch{0});
  const auto first = Listen(bus, "a");
  const auto second = Listen(bus, "b");
  EXPECT_FALSE(bus.WaitUntilEmpty(std::chrono::milliseconds(1)));
  EXPECT_TRUE(first->seen.empty());
  bus.Start();
  PostNumbers(bus, {1, 2});
  bus.Stop();
  bus.Post(FeedSwitch{3});
  bus.Stop();
  EXPECT_EQ(first->seen, NumbersBelow(3));
  EXPECT_EQ(second->seen, NumbersBelow(3));
  EXPECT_EQ(bus.metrics().posted, 3);
  EXPECT_EQ(bus.metrics().posted_after_stop, 1);
}

TEST(LiveListenerBusTest, StopDeliversEvenWithoutStart) {
  LiveListenerBus bus;
  const auto listener = Listen(bus, "a");
  bus.Post(FeedSwitch{0});
  bus.Stop();
  EXPECT_EQ(listener->seen, NumbersBelow(1));
}

TEST(LiveListenerBusTest, EveryQueueGetsTheWholeEvent) {
  struct Keeper final : SparkListener {
    void OnEvent(const Event& event) override { kept = event; }
    Event kept;
  };
  const Event event = LogAnomaly{.subject = "subject", .where = std::string(100, 'x')};
  const auto keepers = {std::make_shared<Keeper>(), std::make_shared<Keeper>()};
  LiveListenerBus bus;
  std::string queue;
  for (const auto& keeper : keepers) bus.AddListener(keeper, "keeper", queue += 'q');
  bus.Post(event);
  bus.Stop();
  for (const auto& keeper : keepers) EXPECT_TRUE(keeper->kept == event);
}

TEST(LiveListenerBusTest, RefusesMisuse) {
  LiveListenerBus bus;
  EXPECT_THROW(bus.ConfigureQueue("a", {.capacity = 0}), std::invalid_argument);
  EXPECT_THROW(bus.AddListener(nullptr, "none"), std::invalid_argument);
  Listen(bus, "a", [&](std::int64_t) { bus.Stop(); });
  EXPECT_THROW(bus.ConfigureQueue("a", {}), std::logic_error);
  bus.Start();
  EXPECT_THROW(bus.Start(), std::logic_error);
  bus.Post(FeedSwitch{});
  bus.Stop();
  EXPECT_EQ(bus.metrics().queues.at(0).listeners.at(0).errors, 1);
  EXPECT_THROW(Listen(bus, "a"), std::logic_error);
}

TEST(LiveListenerBusTest, IsNotEmptyWhileAnEventIsBeingDelivered) {
  LiveListenerBus bus;
  Gate gate;
  Listen(bus, "a", gate.script());
  bus.Start();
  bus.Post(FeedSwitch{});
  EXPECT_FALSE(bus.WaitUntilEmpty(std::chrono::milliseconds(20)));
  gate.Open();
  EXPECT_TRUE(bus.WaitUntilEmpty(std::chrono::milliseconds::max()));
}

TEST(LiveListenerBusTest, AListenerThatThrowsIsCountedAndHarmsNoOther) {
  LiveListenerBus bus;
  const auto thrower = Listen(bus, "a", [](std::int64_t number) {
    if (number != 1) throw std::runtime_error("no");
  });
  const auto other = Listen(bus, "a");
  PostNumbers(bus, NumbersBelow(3));
  bus.Stop();
  EXPECT_EQ(thrower->seen, NumbersBelow(3));
  EXPECT_EQ(other->seen, NumbersBelow(3));
  EXPECT_THAT(bus.metrics().queues.at(0).listeners,
              testing::ElementsAre(testing::FieldsAre("scripted", 3, 2, testing::_),
                                   testing::FieldsAre("scripted", 3, 0, testing::_)));
}

TEST(LiveListenerBusTest, AQueuesLastListenerMayHandOverToAnother) {
  LiveListenerBus bus;
  std::shared_ptr<ScriptedListener> first;
  std::shared_ptr<ScriptedListener> heir;
  first = Listen(bus, "a", [&](std::int64_t) {
    bus.RemoveListener(*first);
    heir = Listen(bus, "b");
    bus.Post(FeedSwitch{7});
  });
  bus.Start();
  bus.Post(FeedSwitch{0});
  ASSERT_TRUE(bus.WaitUntilEmpty(std::chrono::minutes(2)));
  EXPECT_EQ(first.use_count(), 1);
  ASSERT_EQ(bus.metrics().queues.size(), 1);
  EXPECT_EQ(bus.metrics().queues.at(0).name, "b");

  const auto latecomer = Listen(bus, "a");
  bus.Post(FeedSwitch{8});
  bus.Stop();
  EXPECT_EQ(first->seen, Numbers{0});
  EXPECT_EQ(heir->seen, (Numbers{7, 8}));
  EXPECT_EQ(latecomer->seen, Numbers{8});
}

TEST(LiveListenerBusTest, ARemovedListenerGetsNothingThatWasQueued) {
  LiveListenerBus bus;
  std::shared_ptr<ScriptedListener> removed;
  Listen(bus, "a", [&](std::int64_t number) {
    if (number == 2) bus.RemoveListener(*removed);
  });
  removed = Listen(bus, "a");
  PostNumbers(bus, NumbersBelow(10));
  bus.Stop();
  EXPECT_EQ(removed->seen, NumbersBelow(2));
}

TEST(LiveListenerBusTest, KeepsEachPostersOrderWhileListenersComeAndGo) {
  constexpr std::int64_t kPosters = 3;
  const Numbers numbers = NumbersBelow(2'000);
  LiveListenerBus bus;
  bus.ConfigureQueue("a", {.capacity = 5, .when_full = QueueOptions::WhenFull::kBlock});
  const auto steady = Listen(bus, "a");
  {
    std::vector<std::jthread> posters(kPosters);
    for (std::int64_t poster = 0; poster < kPosters; ++poster) {
      posters[poster] = std::jthread([&, poster] {
        for (const std::int64_t number : numbers) bus.Post(FeedSwitch{number * kPosters + poster});
      });
    }
    bus.Start();
    for (int i = 0; i < 200; ++i) bus.RemoveListener(*Listen(bus, i % 2 == 0 ? "a" : "b"));
  }
  bus.Stop();
  std::vector<Numbers> by_poster(kPosters);
  for (const std::int64_t seen : steady->seen)
    by_poster[seen % kPosters].push_back(seen / kPosters);
  EXPECT_THAT(by_poster, testing::Each(numbers));
}

}  // namespace
}  // namespace afterglow
