#pragma once

#include "bus/events/event.h"

namespace afterglow {

// Receives events in order, from one thread at a time.
class SparkListener {
 public:
  virtual ~SparkListener() = default;

  // `event` lives until the call returns. If this throws, the bus counts the failure and goes on.
  virtual void OnEvent(const Event& event) = 0;

  // Called between events by a queue that has a tick period, for work that is due by the clock.
  virtual void OnTick() {}
};

}  // namespace afterglow
