#pragma once

// Short logs cut from those in tests/data, since a fuzzer makes little of a long input.

#include <map>
#include <string>
#include <vector>

#include "bus/decode/event_decoder.h"
#include "bus/dispatch/listener_bus.h"
#include "bus/log/log_reader.h"
#include "tests/fuzz/target.h"
#include "tests/support/fake_clock.h"
#include "tests/support/files.h"
#include "tools/history/attempt_recorder.h"
#include "tools/history/history_provider.h"
#include "tools/history/ingest.h"

namespace afterglow {

inline std::vector<std::string_view> LinesOf(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

// The string that follows `start` in `line`.
inline std::string StringAfter(std::string_view line, std::string_view start) {
  const std::size_t at = line.find(start);
  if (at == std::string_view::npos) return "";
  line.remove_prefix(at + start.size());
  return std::string(line.substr(0, line.find('"')));
}

// Of each log, the first `count` events of each type, and of each way in which a task ends.
inline std::vector<std::string> SampleLogs(int count) {
  constexpr std::size_t kLongestLine = 12 << 10;
  std::vector<std::string> samples;
  for (const EventLog& log : FindLogs(TestData("generated/logs")).logs) {
    std::string& sample = samples.emplace_back();
    std::map<std::string, int> seen;
    LogReader reader(log);
    for (LineChunk chunk; reader.Next(chunk);) {
      for (const std::string_view line : LinesOf(chunk.text())) {
        if (line.size() > kLongestLine) continue;
        const std::string_view head = line.substr(0, 200);
        const auto kind = StringAfter(head, R"("Event":")") + StringAfter(head, R"("Reason":")");
        if (++seen[kind] <= count) sample.append(line).push_back('\n');
      }
    }
  }
  return samples;
}

// The one attempt that the lines of `log` make, under the id "app" whatever they say.
class RecordedLog final : public HistoryProvider {
 public:
  explicit RecordedLog(std::string_view log) {
    static const Redactor redactor;
    const FakeClock clock;
    AttemptRecorder recorder(database_, clock, kOnCompletionOnly, redactor, {});
    ListenerBus bus;
    recorder.ListenTo(bus);
    EventDecoder decoder;
    EventBatch events;
    for (const std::string_view line : LinesOf(log)) decoder.Decode(line, events);
    for (std::size_t i = 0; i < events.size(); ++i) bus.Post(events[i]);
    for (const AnomalyCount& count : recorder.anomalies().counts) {
      Promise(count.kind != AnomalyKind::kListenerError, "no listener throws");
    }
    summary_ = FinishRecording(recorder, {.events = 1}).summary.value();
    summary_.app_id = "app";
    summary_.attempt_id.reset();
  }

  std::shared_ptr<const kv::Snapshot> TakeSnapshot() const { return database_->TakeSnapshot(); }

  void ForEachApplication(const std::function<void(const Attempts&)>& visit) override {
    visit({summary_});
  }
  std::optional<Attempts> FindApplication(std::string_view app_id) override {
    return app_id == summary_.app_id ? std::optional(Attempts{summary_}) : std::nullopt;
  }
  std::optional<StatusReader> Open(const AttemptSummary&) override {
    return StatusReader(TakeSnapshot());
  }

 private:
  std::shared_ptr<kv::Database> database_ = kv::Database::InMemory();
  AttemptSummary summary_;
};

}  // namespace afterglow
