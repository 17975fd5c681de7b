#pragma once

#include <vector>

#include "bus/dispatch/spark_listener.h"

namespace afterglow {

struct RecordingListener final : SparkListener {
  void OnEvent(const Event& event) override { events.push_back(event); }

  std::vector<Event> events;
};

}  // namespace afterglow
