#include "tools/server/metrics.h"

#include <gmock/gmock.h>

namespace afterglow {
namespace {

TEST(BusExpositionTest, TellsOfEachQueueAndListener) {
  ServiceStats stats;
  stats.bus = {.posted = 90,
               .posted_after_stop = 1,
               .queues = {{"appStatus", 5, 100, 85, 0, {{"recorder", 85, 0, 0.5}}},
                          {"shared", 2, 10, 80, 8, {{"first", 80, 3, 1.5}, {"last", 7, 0, 0.25}}}}};
  Exposition out;
  Expose(stats, out);
  for (
      const std::string line : {
          "afterglow_bus_posted_events_total 90",
          "afterglow_bus_late_events_total 1",
          "# TYPE afterglow_bus_queue_size gauge",
          R"(afterglow_bus_queue_size{queue="appStatus"} 5)",
          R"(afterglow_bus_queue_capacity{queue="shared"} 10)",
          R"(afterglow_bus_queue_delivered_events_total{queue="appStatus"} 85)",
          "# TYPE afterglow_bus_queue_dropped_events_total counter",
          R"(afterglow_bus_queue_dropped_events_total{queue="shared"} 8)",
          R"(afterglow_bus_listener_events_total{queue="shared",listener="last"} 7)",
          R"(afterglow_bus_listener_errors_total{queue="shared",listener="first"} 3)",
          R"(afterglow_bus_listener_busy_seconds_total{queue="appStatus",listener="recorder"} 0.5)",
      }) {
    EXPECT_THAT(out.text(), testing::HasSubstr("\n" + line + "\n"));
  }
}

}  // namespace
}  // namespace afterglow
