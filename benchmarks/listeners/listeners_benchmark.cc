// The listeners alone, from events to batches of encoded records. Decoding and the database's
// writes happen a chunk at a time while the stopwatch stands still, which bounds memory.

#include "benchmarks/workload.h"
#include "bus/decode/event_decoder.h"
#include "bus/dispatch/listener_bus.h"
#include "tools/history/attempt_recorder.h"

namespace afterglow {
namespace {

void PostToListeners(benchmark::State& state, Workload& workload) {
  const IngestOptions defaults;
  EventDecoder decoder;
  EventBatch events;
  for ([[maybe_unused]] auto iteration : state) {
    const TempDir dir;
    AttemptRecorder recorder(kv::Database::OpenForWriting(dir / "database", {.scratch = true}),
                             *defaults.clock, kOnCompletionOnly, defaults.redactor,
                             defaults.retention);
    ListenerBus bus;
    recorder.ListenTo(bus);
    Stopwatch stopwatch(state);
    ForEachChunk(workload.log(), [&](const LineChunk& chunk) {
      events.Clear();
      ForEachLine(chunk, [&](std::string_view line) { decoder.Decode(line, events); });
      stopwatch.Time([&] {
        for (std::size_t i = 0; i < events.size(); ++i) bus.Post(events[i]);
      });
      recorder.writer().CommitIfLarge();
    });
    stopwatch.Time([&] { recorder.publisher().PublishAll(); });
    state.counters["records"] = recorder.writer().records_written();
  }
  ReportRates(state, workload.volume());
}

const PerLog kListenerBenchmarks = {
    {"listeners", PostToListeners, LogBenchmark::Timing::kStopwatch},
};

}  // namespace
}  // namespace afterglow
