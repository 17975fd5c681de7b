#include "tools/bench/workload.h"

#include <exception>
#include <stdexcept>

#include "bus/replay/replay_listener_bus.h"

namespace afterglow {
namespace {

// Keeps what the sink throws from the bus, which would count it and go on.
class SinkListener final : public SparkListener {
 public:
  explicit SinkListener(const EventSink& sink) : sink_(sink) {}

  void OnEvent(const Event& event) override {
    if (failure_) return;
    try {
      sink_(event);
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  void ThrowIfFailed() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  const EventSink& sink_;
  std::exception_ptr failure_;
};

}  // namespace

Workload LogWorkload(const EventLog& log) {
  return [log](const EventSink& sink) {
    SinkListener listener(sink);
    ReplayListenerBus bus;
    bus.AddListener(listener);
    LogReader reader(log, {});
    const auto after_chunk = [&](const ReplayProgress&) { listener.ThrowIfFailed(); };
    const ReplayResult result = bus.Replay(reader, {.after_chunk = after_chunk});
    if (result.error) throw std::runtime_error(*result.error);
    if (result.progress.events == 0) {
      throw std::runtime_error(log.location + ": it holds no Spark event");
    }
  };
}

}  // namespace afterglow
