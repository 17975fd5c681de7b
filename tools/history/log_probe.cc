#include "tools/history/log_probe.h"

#include "bus/log/log_error.h"
#include "listeners/app/application_tracker.h"
#include "tools/history/ingest.h"

namespace afterglow {
namespace {

constexpr std::size_t kHeadChunkBytes = std::size_t{16} << 10;
// The start follows the environment, whose class path can be long.
constexpr std::size_t kMostHeadBytes = std::size_t{8} << 20;
// The end is usually the last line, but the ends of killed tasks can follow it.
constexpr std::size_t kTailBytes[] = {std::size_t{1} << 10, std::size_t{256} << 10};

// The last line of `lines` that has `word` in it; empty if none has.
std::string_view LastLineWith(std::string_view lines, std::string_view word) {
  const std::size_t at = lines.rfind(word);
  if (at == std::string_view::npos) return {};
  const std::size_t start = lines.rfind('\n', at) + 1;
  return lines.substr(start, lines.find_first_of("\r\n", at) - start);
}

}  // namespace

ProbeResult LogProber::Probe(const EventLog& log) {
  SummaryBuilder builder(clock_);
  builder.OnEvent(LogSourceUpdate{SourceOf(log)});
  bool conclusive = false;
  bool awaits_start = false;
  try {
    bool has_start = false;
    const bool read_all = ReadHead(log, builder, has_start);
    conclusive = has_start && (read_all || log.in_progress || ReadTail(log, builder));
    awaits_start = log.in_progress && read_all && !has_start;
  } catch (const LogError&) {
    conclusive = false;
  }
  ProbeResult result{builder.Summary(), conclusive, awaits_start};
  if (result.summary.app_id.empty()) result.summary.app_id = IdFromName(log);
  return result;
}

bool LogProber::ReadHead(const EventLog& log, SummaryBuilder& builder, bool& has_start) {
  LogReader reader(log, {.chunk_bytes = kHeadChunkBytes, .max_line_bytes = kMostHeadBytes});
  LogPosition position;
  bool has_environment = false;
  bool has_job = false;
  const auto note = [&](const Event& event) {
    builder.OnEvent(event);
    has_start |= std::holds_alternative<ApplicationStart>(event);
    has_environment |= std::holds_alternative<EnvironmentUpdate>(event);
    has_job |= std::holds_alternative<JobStart>(event);
  };
  for (std::size_t bytes = 0; bytes < kMostHeadBytes; bytes += chunk_.text().size()) {
    if (has_job || (has_start && has_environment)) return false;
    if (!reader.Next(chunk_)) return true;
    chunks_.Decode(log, chunk_, decoded_);
    chunks_.Deliver(decoded_, position, note);
  }
  return false;
}

bool LogProber::ReadTail(const EventLog& log, SummaryBuilder& builder) {
  for (const std::size_t bytes : kTailBytes) {
    const std::string tail = ReadLastLines(log, bytes).value_or("");
    EventBatch events;
    lines_.Decode(LastLineWith(tail, "SparkListenerApplicationEnd"), events);
    for (std::size_t i = 0; i < events.size(); ++i) builder.OnEvent(events[i]);
    if (builder.Summary().end_time) return true;
  }
  return false;
}

}  // namespace afterglow
