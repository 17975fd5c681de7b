#pragma once

#include <cstdint>
#include <vector>

#include "bus/dispatch/spark_listener.h"

namespace afterglow {

// Hands each event to its listeners, in the order they were added, on the caller's thread.
// Use from one thread at a time.
class ListenerBus {
 public:
  // `listener` must outlive the last Post().
  void AddListener(SparkListener& listener);

  // A listener that throws stays on the bus, and the others still get the event. All listeners then
  // get a LogAnomaly of kind kListenerError; a failure on that one is only counted.
  void Post(const Event& event);

  // How often a listener has thrown.
  std::int64_t listener_errors() const { return listener_errors_; }

 private:
  // Returns what the listeners threw.
  std::vector<std::string> Deliver(const Event& event);

  std::vector<SparkListener*> listeners_;
  std::int64_t listener_errors_ = 0;
};

}  // namespace afterglow
