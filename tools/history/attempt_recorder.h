#pragma once

#include <memory>

#include "bus/dispatch/spark_listener.h"
#include "listeners/app/app_status_listener.h"
#include "listeners/sql/sql_app_status_listener.h"
#include "listeners/streaming/streaming_query_status_listener.h"

namespace afterglow {

// Everything that turns one attempt's events into records in a database. Its owner adds the
// listeners to a bus, and publishes and commits between events. Use from one thread at a time.
class AttemptRecorder {
 public:
  // `clock` must outlive it.
  AttemptRecorder(std::shared_ptr<kv::Database> database, const Clock& clock, Millis update_period,
                  const Redactor& redactor, const RetentionLimits& limits)
      : writer_(std::move(database)),
        publisher_(writer_, clock, update_period),
        anomalies_(publisher_),
        app_listener_(publisher_, anomalies_, redactor, limits),
        sql_listener_(publisher_, anomalies_, redactor, limits),
        streaming_listener_(publisher_, anomalies_, redactor) {}

  template <class Bus>
  void ListenTo(Bus& bus) {
    bus.AddListener(app_listener_);
    bus.AddListener(sql_listener_);
    bus.AddListener(streaming_listener_);
  }

  StatusWriter& writer() { return writer_; }
  Publisher& publisher() { return publisher_; }
  AttemptSummary Summary() const { return app_listener_.Summary(); }
  const Anomalies& anomalies() const { return anomalies_.anomalies(); }

 private:
  StatusWriter writer_;
  Publisher publisher_;
  AnomalyLog anomalies_;
  AppStatusListener app_listener_;
  SQLAppStatusListener sql_listener_;
  StreamingQueryStatusListener streaming_listener_;
};

}  // namespace afterglow
