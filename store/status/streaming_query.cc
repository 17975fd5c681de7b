#include "store/status/streaming_query.h"

#include <algorithm>

namespace afterglow {
namespace {

// The first part ended the run; a later one can only add to what is known of it.
void JoinLaterPart(StreamingRun& run, const StreamingRun& part) {
  if (!run.name) run.name = part.name;
  if (!run.start_time) run.start_time = part.start_time;
  if (!run.end_time) run.end_time = part.end_time;
  if (!run.exception) run.exception = part.exception;
  if (!run.error_class) run.error_class = part.error_class;
  run.totals += part.totals;
}

// Format 1 did not keep this sum.
void WeighIfUnweighed(const StatusReader& reader, StreamingRun& run) {
  if (run.totals.input_rate.count == 0 || run.totals.weighted_input_rate.count != 0) return;
  StreamingTotals totals;
  ScanProgress(reader, run.run_id, 0, run.totals.reports,
               [&](const StreamingProgress& report) { totals += TotalsOf(report); });
  run.totals.weighted_input_rate = totals.weighted_input_rate;
}

// `parts` are in key order.
std::vector<StreamingRun> JoinParts(const StatusReader& reader, std::vector<StreamingRun> parts) {
  std::vector<StreamingRun> runs;
  for (StreamingRun& part : parts) {
    if (!runs.empty() && runs.back().run_id == part.run_id) {
      JoinLaterPart(runs.back(), part);
    } else {
      runs.push_back(std::move(part));
    }
  }
  for (StreamingRun& run : runs) WeighIfUnweighed(reader, run);
  return runs;
}

}  // namespace

std::vector<StreamingRun> ListStreamingRuns(const StatusReader& reader) {
  std::vector<StreamingRun> runs = JoinParts(reader, reader.All<StreamingRun>());
  std::ranges::sort(runs, {}, &StreamingRun::part);
  return runs;
}

std::optional<StreamingRun> FindStreamingRun(const StatusReader& reader, std::string_view run_id) {
  std::vector<StreamingRun> runs = JoinParts(reader, reader.All<StreamingRun>(run_id));
  if (runs.empty()) return std::nullopt;
  return std::move(runs.front());
}

void ScanProgress(const StatusReader& reader, std::string_view run_id, std::int64_t offset,
                  std::int64_t limit, const std::function<void(const StreamingProgress&)>& visit) {
  if (limit <= 0) return;
  const auto step = [&](std::string_view, std::string_view bytes) {
    if (offset-- > 0) return true;
    visit(Decode<StreamingProgress>(bytes));
    return --limit > 0;
  };
  reader.snapshot().Scan(Key<StreamingProgress>(run_id), kv::Order::kAscending, step);
}

std::vector<StreamingProgress> LastProgress(const StatusReader& reader, std::string_view run_id,
                                            std::size_t limit) {
  std::vector<StreamingProgress> reports;
  const auto keep = [&](StreamingProgress&& progress) {
    reports.push_back(std::move(progress));
    return reports.size() < limit;
  };
  if (limit > 0) reader.Scan<StreamingProgress>(kv::Order::kDescending, keep, run_id);
  std::ranges::reverse(reports);
  return reports;
}

}  // namespace afterglow
