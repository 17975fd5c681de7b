#pragma once

// Structured Streaming. A query keeps its id across restarts; each start of it is a run.

#include "store/model/basics.h"

namespace afterglow {

// Rows per second. Absent where Spark gave none, or gave NaN or an infinity.
using RowRate = std::optional<double>;

// The rates that were known, for their mean.
struct RateSum {
  double total = 0;
  std::int64_t count = 0;
  bool operator==(const RateSum&) const = default;

  RowRate Mean() const;
};

// Sums over progress reports, so that a listing need not read them.
struct StreamingTotals {
  std::int64_t reports = 0;
  std::int64_t batches = 0;  // Before Spark 3.5, a query that waits for data reports too.
  std::int64_t input_rows = 0;
  Millis batch_time = 0;  // Of the batches alone.
  RateSum input_rate;
  RateSum processed_rate;
  RateSum weighted_input_rate;  // Each rate counts once for each millisecond of its batch.
  bool operator==(const StreamingTotals&) const = default;

  StreamingTotals& operator+=(const StreamingTotals& other);
};

// A run is forgotten when it ends, so what a log says of it after that makes a further part.
// store/status/streaming_query.h joins the parts.
struct StreamingRun {
  std::string run_id;
  std::int64_t part = 0;  // Rises across the attempt.
  std::string query_id;
  std::optional<std::string> name;
  bool active = false;
  std::optional<Millis> start_time;  // Failing a logged one, that of its first report.
  std::optional<Millis> end_time;    // Spark logs none: the latest time in the log by then.
  std::optional<std::string> exception;
  std::optional<std::string> error_class;
  StreamingTotals totals;
  bool operator==(const StreamingRun&) const = default;
};

struct StateOperatorProgress {
  std::string name;
  std::int64_t rows_total = 0;
  std::int64_t rows_updated = 0;
  std::int64_t rows_removed = 0;
  std::int64_t rows_dropped_by_watermark = 0;
  std::int64_t memory_used = 0;
  Millis update_time = 0;
  Millis removal_time = 0;
  Millis commit_time = 0;
  std::vector<NamedCount> custom_metrics;
  bool operator==(const StateOperatorProgress&) const = default;
};

// Offsets are texts in the source's own form, usually JSON.
struct SourceProgress {
  std::string description;
  std::optional<std::string> start_offset;
  std::optional<std::string> end_offset;
  std::optional<std::string> latest_offset;
  std::int64_t input_rows = 0;
  RowRate input_rate;
  RowRate processed_rate;
  Properties metrics;
  bool operator==(const SourceProgress&) const = default;
};

struct SinkProgress {
  std::string description;
  std::optional<std::int64_t> output_rows;
  Properties metrics;
  bool operator==(const SinkProgress&) const = default;
};

struct EventTimes {
  std::optional<Millis> min;
  std::optional<Millis> average;
  std::optional<Millis> max;
  std::optional<Millis> watermark;
  bool operator==(const EventTimes&) const = default;
};

// What one trigger of a run did.
struct StreamingProgress {
  std::string run_id;
  Millis time = 0;            // When the trigger began.
  std::int64_t sequence = 0;  // Rises across the attempt, and parts reports of equal time.
  std::int64_t batch_id = 0;
  std::int64_t input_rows = 0;
  RowRate input_rate;
  RowRate processed_rate;
  Millis duration = 0;
  std::vector<NamedCount> duration_parts;  // Such as "addBatch". Not the whole, "triggerExecution".
  EventTimes event_times;
  std::vector<StateOperatorProgress> state_operators;
  std::vector<SourceProgress> sources;
  SinkProgress sink;
  bool operator==(const StreamingProgress&) const = default;
};

// What one report adds to its run.
StreamingTotals TotalsOf(const StreamingProgress& progress);

// Absent without a batch.
std::optional<Millis> MeanBatchDuration(const StreamingTotals& totals);
RowRate WeightedProcessedRate(const StreamingTotals& totals);

// "RUNNING", "FINISHED" or "FAILED".
std::string_view StatusOf(const StreamingRun& run);

// The sum of one member over the report's state operators. Absent if there are none.
std::optional<std::int64_t> SumOfState(const StreamingProgress& progress,
                                       std::int64_t StateOperatorProgress::*member);

}  // namespace afterglow
