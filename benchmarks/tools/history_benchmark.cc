// Whole ingests, each into a new store, until it is safe on disk.

#include "benchmarks/workload.h"

namespace afterglow {
namespace {

template <int kThreads>
void IngestIntoNewStore(benchmark::State& state, Workload& workload) {
  std::optional<TempDir> store;
  const WriteMeter meter;
  for ([[maybe_unused]] auto iteration : state) {
    store.emplace();
    Stopwatch(state).Time([&] { IngestWhole(workload.log(), store->path(), kThreads); });
  }
  meter.Report(state, store->path());
  ReportRates(state, workload.volume());
}

const PerLog kIngestBenchmarks = {
    {"ingest/one_thread", IngestIntoNewStore<1>, LogBenchmark::Timing::kStopwatch},
    {"ingest/all_threads", IngestIntoNewStore<0>, LogBenchmark::Timing::kStopwatch},
};

}  // namespace
}  // namespace afterglow
