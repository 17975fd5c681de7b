// Full queues and ticks, as a user of the bus sees them.

#include <gmock/gmock.h>
#include <spdlog/sinks/ringbuffer_sink.h>
#include <spdlog/spdlog.h>

#include "tests/bus/dispatch/scripted_listener.h"
#include "tests/support/wait_until.h"

namespace afterglow {
namespace {

constexpr QueueOptions kBlocksAtOne = {.capacity = 1, .when_full = QueueOptions::WhenFull::kBlock};

TEST(AsyncEventQueueTest, DropsNewEventsForItselfOnlyAndSaysSoOnce) {
  const auto lines = std::make_shared<spdlog::sinks::ringbuffer_sink_mt>(10);
  const auto usual_logger = spdlog::default_logger();
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("test", lines));
  LiveListenerBus bus;
  bus.ConfigureQueue("small", {.capacity = 3});
  Gate gate;
  const auto slow = Listen(bus, "small", gate.script());
  const auto other = Listen(bus, "large");
  bus.Start();
  PostNumbers(bus, NumbersBelow(10));
  EXPECT_THAT(bus.metrics().queues.at(0), testing::FieldsAre("small", 3, 3, 0, 7, testing::_));
  gate.Open();
  bus.Stop();
  spdlog::set_default_logger(usual_logger);

  EXPECT_THAT(bus.metrics().queues.at(0), testing::FieldsAre("small", 0, 3, 3, 7, testing::_));
  EXPECT_EQ(slow->seen, NumbersBelow(3));
  EXPECT_EQ(other->seen, NumbersBelow(10));
  EXPECT_THAT(lines->last_formatted(),
              testing::ElementsAre(testing::HasSubstr("[error] queue small is dropping")));
}

TEST(AsyncEventQueueTest, ABlockedPosterHoldsUpNeitherMetricsNorStop) {
  LiveListenerBus bus;
  bus.ConfigureQueue("a", kBlocksAtOne);
  Gate gate;
  const auto listener = Listen(bus, "a", gate.script());
  bus.Start();
  {
    const std::jthread poster([&] { PostNumbers(bus, NumbersBelow(100)); });
    WaitUntil("the second post", [&] { return bus.metrics().posted == 2; });
    EXPECT_EQ(bus.metrics().queues.at(0).size, 1);
    const std::jthread stopper([&] { bus.Stop(); });
    gate.Open();
  }
  const BusMetrics metrics = bus.metrics();
  EXPECT_EQ(listener->seen, NumbersBelow(listener->seen.size()));
  EXPECT_EQ(std::ssize(listener->seen) + metrics.queues.at(0).dropped + metrics.posted_after_stop,
            100);
}

TEST(AsyncEventQueueTest, ListenersMayPostToTheirOwnAndEachOthersFullQueues) {
  LiveListenerBus bus;
  std::vector<std::shared_ptr<ScriptedListener>> listeners;
  for (const std::string_view queue : {"a", "b"}) {
    bus.ConfigureQueue(queue, kBlocksAtOne);
    listeners.push_back(Listen(bus, queue, [&](std::int64_t number) {
      if (number > 0) bus.Post(FeedSwitch{number - 1});
    }));
  }
  bus.Start();
  bus.Post(FeedSwitch{5});
  ASSERT_TRUE(bus.WaitUntilEmpty(std::chrono::minutes(2)));
  for (const auto& listener : listeners) EXPECT_EQ(listener->seen.size(), 1 + 2 + 4 + 8 + 16 + 32);
}

TEST(AsyncEventQueueTest, TicksWhetherIdleOrBusyButOnlyIfAsked) {
  LiveListenerBus bus;
  bus.ConfigureQueue("ticking", {.tick_period = std::chrono::milliseconds(1)});
  // Each event brings another, so the queue is never idle again after the first.
  const auto ticking = Listen(bus, "ticking", [&](std::int64_t) { bus.Post(FeedSwitch{}); });
  bus.Start();
  WaitUntil("idle ticks", [&] { return ticking->ticks >= 3; });
  const auto silent = Listen(bus, "silent");
  bus.Post(FeedSwitch{});
  const int before = ticking->ticks;
  WaitUntil("busy ticks", [&] { return ticking->ticks >= before + 3; });
  bus.Stop();
  EXPECT_EQ(silent->ticks, 0);
}

}  // namespace
}  // namespace afterglow
