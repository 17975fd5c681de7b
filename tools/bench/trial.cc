#include "tools/bench/trial.h"

#include <algorithm>
#include <chrono>

#include "bus/dispatch/listener_bus.h"
#include "listeners/app/application_tracker.h"
#include "tools/bench/histogram.h"
#include "tools/history/attempt_recorder.h"

namespace afterglow {
namespace {

using Stopwatch = std::chrono::steady_clock;

template <class Duration>
std::int64_t TimeSince(Stopwatch::time_point start) {
  return std::chrono::duration_cast<Duration>(Stopwatch::now() - start).count();
}

// The latest time that an event has told. Unlike other clocks, it is for one thread at a time.
class EventClock final : public Clock {
 public:
  void Observe(const Event& event) { now_ = std::max(now_, TimeOf(event)); }
  Millis Now() const override { return now_; }

 private:
  Millis now_ = 0;
};

bool IsCompletion(const Event& event) {
  return std::holds_alternative<StageCompleted>(event) || std::holds_alternative<JobEnd>(event) ||
         std::holds_alternative<SqlExecutionEnd>(event);
}

// Records events, and flushes between them as the period asks.
class PacedRecorder {
 public:
  PacedRecorder(std::shared_ptr<kv::Database> database, Millis period)
      : period_(period), recorder_(std::move(database), clock_, period, Redactor(), {}) {
    recorder_.ListenTo(bus_);
  }

  void Post(const Event& event) {
    if (!std::holds_alternative<LogAnomaly>(event)) ++events_;
    clock_.Observe(event);
    bus_.Post(event);
    const bool due =
        period_ == kOnCompletionOnly ? IsCompletion(event) : clock_.Now() - last_flush_ >= period_;
    if (due) return Flush(&Publisher::PublishDue);
    recorder_.writer().CommitIfLarge();
  }

  TrialResult Finish() {
    Flush(&Publisher::PublishAll);
    return {.events = events_,
            .flushes = flush_micros_.size(),
            .flush_p50_micros = flush_micros_.Percentile(50),
            .flush_p99_micros = flush_micros_.Percentile(99),
            .records = recorder_.writer().records_written()};
  }

 private:
  void Flush(auto publish) {
    const Stopwatch::time_point start = Stopwatch::now();
    (recorder_.publisher().*publish)();
    recorder_.writer().Commit();
    flush_micros_.Add(TimeSince<std::chrono::microseconds>(start));
    last_flush_ = clock_.Now();
  }

  const Millis period_;
  EventClock clock_;
  AttemptRecorder recorder_;
  ListenerBus bus_;
  Millis last_flush_ = 0;
  std::int64_t events_ = 0;
  Histogram flush_micros_;
};

}  // namespace

TrialResult RunTrial(const Workload& workload, const TrialSettings& settings,
                     const std::filesystem::path& database) {
  const auto opened = kv::Database::OpenForWriting(database, {.sync = settings.sync});
  PacedRecorder recorder(opened, settings.update_period);
  const Stopwatch::time_point start = Stopwatch::now();
  workload([&](const Event& event) { recorder.Post(event); });
  TrialResult result = recorder.Finish();
  result.elapsed_nanos = TimeSince<std::chrono::nanoseconds>(start);

  opened->Seal();
  result.written = opened->Totals();
  for (const auto& file : std::filesystem::directory_iterator(database)) {
    result.store_bytes += static_cast<std::int64_t>(file.file_size());
  }
  return result;
}

}  // namespace afterglow
