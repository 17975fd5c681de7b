#include <fmt/core.h>

#include <deque>
#include <vector>

#include "benchmarks/workload.h"

namespace afterglow {
namespace {

constexpr std::string_view kBundledLog = "generated/logs/local-1798213134443";

void PrintUsage() {
  fmt::print(
      "Usage: afterglow_benchmarks [LOG]... [FLAG]...\n"
      "LOG is an event log or a folder of them; the default is a small bundled one.\n");
  benchmark::PrintDefaultHelp();
}

bool RunBenchmarks(std::vector<std::string> locations) {
  if (locations.empty()) locations.push_back(TestData(kBundledLog));
  std::deque<Workload> workloads;
  bool failed = false;
  for (const std::string& location : locations) {
    if (location.starts_with('-')) throw std::runtime_error("unknown flag " + location);
    const FoundLogs found = FindLogs(location);
    if (found.logs.empty()) throw std::runtime_error(location + ": no event log");
    for (const EventLog& log : found.logs) {
      if (log.IsStream()) throw std::runtime_error(location + ": a pipe can be read only once");
      RegisterBenchmarksOf(workloads.emplace_back(log), failed);
    }
  }
  return benchmark::RunSpecifiedBenchmarks() > 0 && !failed;
}

}  // namespace
}  // namespace afterglow

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv, afterglow::PrintUsage);
  try {
    return afterglow::RunBenchmarks({argv + 1, argv + argc}) ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "afterglow_benchmarks: {}\n", error.what());
    return 1;
  }
}
