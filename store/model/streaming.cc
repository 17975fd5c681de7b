#include "store/model/streaming.h"

#include <algorithm>

namespace afterglow {
namespace {

RateSum SumOfRate(RowRate rate, std::int64_t weight = 1) {
  return rate ? RateSum{*rate * static_cast<double>(weight), weight} : RateSum();
}

void AddRates(RateSum& sum, const RateSum& other) {
  sum.total += other.total;
  sum.count = WrappingAdd(sum.count, other.count);
}

// A trigger that found no data times only its search.
bool RanBatch(const StreamingProgress& progress) {
  return progress.input_rows > 0 ||
         std::ranges::count(progress.duration_parts, "addBatch", &NamedCount::name) > 0;
}

}  // namespace

RowRate RateSum::Mean() const {
  if (count == 0) return std::nullopt;
  return total / static_cast<double>(count);
}

StreamingTotals& StreamingTotals::operator+=(const StreamingTotals& other) {
  reports += other.reports;
  batches += other.batches;
  input_rows = WrappingAdd(input_rows, other.input_rows);
  batch_time = WrappingAdd(batch_time, other.batch_time);
  AddRates(input_rate, other.input_rate);
  AddRates(processed_rate, other.processed_rate);
  AddRates(weighted_input_rate, other.weighted_input_rate);
  return *this;
}

StreamingTotals TotalsOf(const StreamingProgress& progress) {
  if (!RanBatch(progress)) {
    StreamingTotals idle;
    idle.reports = 1;
    return idle;
  }
  return {.reports = 1,
          .batches = 1,
          .input_rows = progress.input_rows,
          .batch_time = progress.duration,
          .input_rate = SumOfRate(progress.input_rate),
          .processed_rate = SumOfRate(progress.processed_rate),
          .weighted_input_rate =
              SumOfRate(progress.input_rate, std::max<Millis>(progress.duration, 1))};
}

std::optional<Millis> MeanBatchDuration(const StreamingTotals& totals) {
  if (totals.batches <= 0) return std::nullopt;
  return totals.batch_time / totals.batches;
}

RowRate WeightedProcessedRate(const StreamingTotals& totals) {
  if (totals.batch_time <= 0) return std::nullopt;
  return 1000 * static_cast<double>(totals.input_rows) / static_cast<double>(totals.batch_time);
}

std::string_view StatusOf(const StreamingRun& run) {
  if (run.active) return "RUNNING";
  return run.exception ? "FAILED" : "FINISHED";
}

std::optional<std::int64_t> SumOfState(const StreamingProgress& progress,
                                       std::int64_t StateOperatorProgress::*member) {
  if (progress.state_operators.empty()) return std::nullopt;
  std::int64_t sum = 0;
  for (const auto& state : progress.state_operators) sum = WrappingAdd(sum, state.*member);
  return sum;
}

}  // namespace afterglow
