// The live bus alone: from one poster to listeners that do nothing, with no event dropped.

#include "benchmarks/workload.h"
#include "bus/dispatch/live_listener_bus.h"

namespace afterglow {
namespace {

class EmptyListener final : public SparkListener {
 public:
  void OnEvent(const Event& /*event*/) override {}
};

void DispatchToQueues(benchmark::State& state) {
  constexpr int kEvents = 100'000;
  LiveListenerBus bus;
  for (int i = 0; i < state.range(0); ++i) {
    const std::string queue = std::to_string(i);
    bus.ConfigureQueue(queue, kStoreQueueOptions);
    bus.AddListener(std::make_shared<EmptyListener>(), "empty", queue);
  }
  bus.Start();
  const Event event = TaskEnd{};
  for ([[maybe_unused]] auto iteration : state) {
    for (int i = 0; i < kEvents; ++i) bus.Post(event);
    while (!bus.WaitUntilEmpty()) continue;
  }
  ReportRate(state, "events/s", kEvents);
}

BENCHMARK(DispatchToQueues)->Name("dispatch")->ArgName("queues")->Arg(1)->Arg(2)->UseRealTime();

}  // namespace
}  // namespace afterglow
