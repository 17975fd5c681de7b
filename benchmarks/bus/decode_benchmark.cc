// The floor and the decoder, on one thread. Each includes decompression, as an ingest does.

#include <simdjson.h>

#include "benchmarks/workload.h"
#include "bus/decode/event_decoder.h"

namespace afterglow {
namespace {

// What no reader of the log can avoid.
void SplitLines(benchmark::State& state, Workload& workload) {
  Volume volume;
  for ([[maybe_unused]] auto iteration : state) volume = Measure(workload.log());
  ReportRates(state, volume);
}

// What a reader that parses every line in full cannot avoid.
void ParseLines(benchmark::State& state, Workload& workload) {
  static_assert(LineChunk::kPadding >= simdjson::SIMDJSON_PADDING);
  simdjson::dom::parser parser;
  for ([[maybe_unused]] auto iteration : state) {
    ForEachChunk(workload.log(), [&](const LineChunk& chunk) {
      ForEachLine(chunk, [&](std::string_view line) {
        benchmark::DoNotOptimize(
            parser.parse(line.data(), line.size(), /*realloc_if_needed=*/false).error());
      });
    });
  }
  ReportRates(state, workload.volume());
}

template <EventDecoder::Shortcut kShortcut>
void DecodeLines(benchmark::State& state, Workload& workload) {
  for ([[maybe_unused]] auto iteration : state) {
    EventDecoder decoder(kShortcut);
    EventBatch events;
    ForEachChunk(workload.log(), [&](const LineChunk& chunk) {
      events.Clear();
      ForEachLine(chunk, [&](std::string_view line) { decoder.Decode(line, events); });
    });
  }
  ReportRates(state, workload.volume());
}

const PerLog kDecodeBenchmarks = {
    {"floor/lines", SplitLines},
    {"floor/simdjson", ParseLines},
    {"decode/general", DecodeLines<EventDecoder::Shortcut::kOff>},
    {"decode/shortcut", DecodeLines<EventDecoder::Shortcut::kOn>},
};

}  // namespace
}  // namespace afterglow
