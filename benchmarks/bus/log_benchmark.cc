// Each codec, from a file in the page cache to lines, on the start of the log.

#include "benchmarks/workload.h"
#include "tests/support/encoders.h"

namespace afterglow {
namespace {

constexpr std::size_t kSampleBytes = 32'000'000;

std::string SampleOf(const EventLog& log) {
  std::string sample;
  LogReader reader(log);
  for (LineChunk chunk; sample.size() < kSampleBytes && reader.Next(chunk);) sample += chunk.text();
  return sample;
}

template <std::string (*Encode)(const std::string&)>
void ReadCodec(benchmark::State& state, Workload& workload) {
  const TempDir dir;
  const std::string sample = SampleOf(workload.log());
  WriteFile(dir / "sample", Encode(sample));
  const EventLog log = ListCandidates(dir / "sample").logs.at(0);
  Volume volume;
  for ([[maybe_unused]] auto iteration : state) volume = Measure(log);
  if (volume.bytes != std::ssize(sample)) throw std::runtime_error("read back another size");
  ReportRates(state, volume);
  state.counters["compression"] = static_cast<double>(sample.size()) / log.size;
}

const PerLog kCodecBenchmarks = {
    {"codec/plain", ReadCodec<Plain>},   {"codec/zstd", ReadCodec<Zstd>},
    {"codec/lz4", ReadCodec<Lz4>},       {"codec/lzf", ReadCodec<Lzf>},
    {"codec/snappy", ReadCodec<Snappy>}, {"codec/gzip", ReadCodec<Gzip>},
};

}  // namespace
}  // namespace afterglow
