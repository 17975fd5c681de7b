#include "bus/dispatch/listener_bus.h"

#include <gtest/gtest.h>

#include "tests/support/recording_listener.h"

namespace afterglow {
namespace {

struct ThrowingListener final : SparkListener {
  void OnEvent(const Event&) override { throw std::runtime_error("out of order"); }
};

struct SigningListener final : SparkListener {
  SigningListener(std::string& shared, char own) : sheet(shared), mark(own) {}
  void OnEvent(const Event&) override { sheet += mark; }

  std::string& sheet;
  char mark;
};

TEST(ListenerBusTest, CallsListenersInTheOrderTheyWereAdded) {
  std::string sheet;
  SigningListener first(sheet, 'a');
  SigningListener second(sheet, 'b');
  ListenerBus bus;
  bus.AddListener(first);
  bus.AddListener(second);
  bus.Post(UnpersistRdd{1});
  bus.Post(UnpersistRdd{2});
  EXPECT_EQ(sheet, "abab");
  EXPECT_EQ(bus.listener_errors(), 0);
}

TEST(ListenerBusTest, ReportsAThrowingListenerOnceAndGoesOn) {
  ThrowingListener thrower;
  RecordingListener recorder;
  ListenerBus bus;
  bus.AddListener(thrower);
  bus.AddListener(recorder);
  bus.Post(UnpersistRdd{1});
  const std::vector<Event> expected = {
      UnpersistRdd{1}, LogAnomaly{AnomalyKind::kListenerError, "exception", "out of order"}};
  EXPECT_EQ(recorder.events, expected);
  EXPECT_EQ(bus.listener_errors(), 2);  // It threw on the report as well.
}

}  // namespace
}  // namespace afterglow
