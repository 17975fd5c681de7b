#pragma once

#include <gmock/gmock.h>

#include "listeners/live/anomaly_log.h"
#include "listeners/live/redactor.h"
#include "store/status/status_reader.h"
#include "tests/support/event_makers.h"
#include "tests/support/fake_clock.h"

namespace afterglow {

// One listener over a database in memory, with an update period of 100 ms on a fake clock.
template <class Listener>
class ListenerFixture : public testing::Test {
 protected:
  template <class... Events>
  void Post(const Events&... events) {
    (listener.OnEvent(events), ...);
  }

  // What a reader sees while the application runs.
  StatusReader AfterTick() {
    publisher.PublishDue();
    writer.Commit();
    return StatusReader(database->TakeSnapshot());
  }

  // What a reader sees if the log ends here.
  StatusReader AtEnd() {
    publisher.PublishAll();
    return AfterTick();
  }

  template <class Record, class... Id>
  Record Stored(const Id&... id) {
    return AtEnd().template Find<Record>(id...).value();
  }

  std::int64_t Unpaired(std::string_view event_type) const {
    for (const AnomalyCount& count : anomalies.anomalies().counts) {
      if (count.kind == AnomalyKind::kUnpairedEvent && count.subject == event_type) {
        return count.count;
      }
    }
    return 0;
  }

  FakeClock clock;
  std::shared_ptr<kv::Database> database = kv::Database::InMemory();
  StatusWriter writer{database};
  Publisher publisher{writer, clock, 100};
  AnomalyLog anomalies{publisher};
  Listener listener{publisher, anomalies, Redactor()};
};

}  // namespace afterglow
