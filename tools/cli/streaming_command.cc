#include <cmath>

#include "store/status/streaming_query.h"
#include "tools/cli/common_columns.h"
#include "tools/cli/store_options.h"

namespace afterglow {
namespace {

std::optional<std::int64_t> RateInHundredths(RowRate rate) {
  constexpr double kLargest = 1e16;
  if (!rate || !(std::abs(*rate) < kLargest)) return std::nullopt;
  return std::llround(*rate * 100);
}

Columns<StreamingRun> StreamingRunColumns() {
  using enum CellType;
  using Row = StreamingRun;
  return {
      {"run", kText, &Row::run_id},
      {"query", kText, &Row::query_id, Shown::kOnRequest},
      {"status", kText, [](const Row& run) { return StatusOf(run); }},
      {"started", kInstant, &Row::start_time},
      {"duration", kMillis, [](const Row& run) { return Elapsed(run.start_time, run.end_time); }},
      {"batches", kCount, [](const Row& run) { return run.totals.batches; }},
      {"rows", kCount, [](const Row& run) { return run.totals.input_rows; }},
      {"input_rate", kHundredths,
       [](const Row& run) { return RateInHundredths(run.totals.input_rate.Mean()); }},
      {"process_rate", kHundredths,
       [](const Row& run) { return RateInHundredths(run.totals.processed_rate.Mean()); }},
      {"batch_time", kMillis, [](const Row& run) { return MeanBatchDuration(run.totals); },
       Shown::kOnRequest},
      {"error", kText, [](const Row& run) { return Headline(run.exception); }, Shown::kOnRequest},
      {"name", kText, &Row::name},
  };
}

Columns<StreamingProgress> StreamingReportColumns() {
  using enum CellType;
  using Row = StreamingProgress;
  using State = StateOperatorProgress;
  const auto state = [](std::int64_t State::*member) {
    return [member](const Row& report) { return SumOfState(report, member); };
  };
  return {
      {"batch", kId, &Row::batch_id},
      {"started", kInstant, &Row::time},
      {"duration", kMillis, &Row::duration},
      {"rows", kCount, &Row::input_rows},
      {"input_rate", kHundredths, [](const Row& r) { return RateInHundredths(r.input_rate); }},
      {"process_rate", kHundredths,
       [](const Row& r) { return RateInHundredths(r.processed_rate); }},
      {"output_rows", kCount, [](const Row& r) { return r.sink.output_rows; }, Shown::kOnRequest},
      {"state_rows", kCount, state(&State::rows_total)},
      {"state_memory", kBytes, state(&State::memory_used)},
      {"late_rows", kCount, state(&State::rows_dropped_by_watermark), Shown::kOnRequest},
      {"watermark", kInstant, [](const Row& r) { return r.event_times.watermark; }},
  };
}

// The run with this id, or else the last one of the query with this id or name.
std::string RunNamed(const StatusReader& reader, const std::string& name) {
  std::optional<std::string> last;
  for (const StreamingRun& run : ListStreamingRuns(reader)) {
    if (run.run_id == name) return name;
    if (run.query_id == name || run.name == name) last = run.run_id;
  }
  if (!last) throw CommandError(ExitStatus::kNotFound, "there is no streaming run " + name);
  return *last;
}

ExitStatus PrintStreamingRuns(const Arguments& arguments) {
  Table table(StreamingRunColumns(), arguments);
  const OpenAttempt app = OpenApp(arguments, arguments.operands().front());
  for (const StreamingRun& run : ListStreamingRuns(app.reader)) table.Add(run);
  return table.Print();
}

ExitStatus PrintStreamingReports(const Arguments& arguments) {
  Table table(StreamingReportColumns(), arguments);
  const OpenAttempt app = OpenApp(arguments, arguments.operands().front());
  const auto add = [&](const StreamingProgress& report) {
    table.Add(report);
    return table.Room() > 0;
  };
  app.reader.Scan<StreamingProgress>(kv::Order::kAscending, add,
                                     RunNamed(app.reader, arguments.operands().back()));
  return table.Print();
}

ExitStatus RunStreaming(const Arguments& arguments) {
  return arguments.operands().size() == 1 ? PrintStreamingRuns(arguments)
                                          : PrintStreamingReports(arguments);
}

std::string StreamingNotes() {
  std::string notes(kAppNotes);
  notes += "\nRUN is a run's id, or a query's id or name (its last run). With it, the columns are:";
  std::string_view separator = " ";
  for (const auto& column : StreamingReportColumns()) {
    notes.append(std::exchange(separator, ", ")).append(column.heading.name);
  }
  return notes + ".";
}

}  // namespace

Command StreamingCommand() {
  return TableCommand(StreamingRunColumns(),
                      {.name = "streaming",
                       .summary = "List an application's streaming runs, or the batches of one",
                       .operands = "APP [RUN]",
                       .min_operands = 1,
                       .max_operands = 2,
                       .notes = StreamingNotes(),
                       .examples = {"app-1", "app-1 clicks --sort -duration --limit 5"},
                       .run = RunStreaming});
}

}  // namespace afterglow
