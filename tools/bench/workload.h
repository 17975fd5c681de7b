#pragma once

#include <functional>

#include "bus/events/event.h"

namespace afterglow {

struct EventLog;

// Gets events in order, from one thread at a time. Each lives until the call returns.
using EventSink = std::function<void(const Event&)>;

// Gives an application's events to a sink, the same ones on each call. What the sink throws ends
// the call and is thrown from it.
using Workload = std::function<void(const EventSink&)>;

// The events of `log`, which must be no stream, decoded anew on each call. A call throws
// std::runtime_error if the log cannot be read to its end or holds no event.
Workload LogWorkload(const EventLog& log);

}  // namespace afterglow
