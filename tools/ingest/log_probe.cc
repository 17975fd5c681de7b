#include "tools/ingest/log_probe.h"

#include <algorithm>

#include "listeners/app/application_tracker.h"
#include "store/files/file_system.h"
#include "tools/ingest/ingest.h"

namespace afterglow {
namespace {

constexpr std::size_t kHeadChunkBytes = std::size_t{16} << 10;
// The start follows the environment, whose class path can be long.
constexpr std::size_t kMostHeadBytes = std::size_t{8} << 20;
// The end is usually the last line, but the ends of killed tasks can follow it.
constexpr std::size_t kTailBytes[] = {std::size_t{1} << 10, std::size_t{256} << 10};

// Whether the line's event bears on the verdict. Spark writes an event's type first.
bool BearsOnVerdict(std::string_view line) {
  constexpr std::size_t kTypeBytes = 120;
  constexpr std::string_view kTypes[] = {"SparkListenerJob", "SQLExecution", "QueryStarted",
                                         "QueryTerminated"};
  if (line.starts_with(R"({"Event":"SparkListenerTask)")) return false;
  return line.find("SparkListenerApplicationEnd") != std::string_view::npos ||
         std::ranges::any_of(kTypes, [&](std::string_view type) {
           return line.substr(0, kTypeBytes).find(type) != std::string_view::npos;
         });
}

// Feeds `builder` the lines that bear on the verdict, and the last one for its time.
void FeedTail(std::string_view lines, EventDecoder& decoder, SummaryBuilder& builder) {
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(lines.size(), lines.find_first_not_of("\r\n", line.size())));
    if (!lines.empty() && !BearsOnVerdict(line)) continue;
    EventBatch events;
    decoder.Decode(line, events);
    for (std::size_t i = 0; i < events.size(); ++i) builder.OnEvent(events[i]);
  }
}

}  // namespace

ProbeResult LogProber::Probe(const EventLog& log) {
  SummaryBuilder builder(clock_);
  builder.OnEvent(LogSourceUpdate{SourceOf(log)});
  bool conclusive = false;
  bool awaits_start = false;
  try {
    bool has_start = false;
    const Head head = ReadHead(log, builder, has_start);
    awaits_start = log.in_progress && head == Head::kAll && !has_start;
    conclusive = has_start && (head == Head::kAll || (head == Head::kPart && log.in_progress));
    if (has_start && head == Head::kPart) conclusive |= ReadTail(log, builder);
  } catch (const FileError&) {
    // What is known so far stands.
  }
  ProbeResult result{builder.Summary(), conclusive, awaits_start};
  if (result.summary.app_id.empty()) result.summary.app_id = IdFromName(log);
  return result;
}

LogProber::Head LogProber::ReadHead(const EventLog& log, SummaryBuilder& builder, bool& has_start) {
  LogReader reader(log, {.chunk_bytes = kHeadChunkBytes, .max_line_bytes = kMostHeadBytes});
  LogPosition position;
  bool has_environment = false;
  bool has_job = false;
  ApplicationBoundary boundary;
  bool is_shared = false;
  const auto note = [&](const Event& event) {
    if (is_shared) return;
    const ApplicationBoundary::Verdict verdict = boundary.Judge(event);
    is_shared = verdict == ApplicationBoundary::Verdict::kCross || boundary.HoldsAnother();
    if (is_shared) return;
    if (verdict == ApplicationBoundary::Verdict::kRelease) boundary.TakeHeld();
    builder.OnEvent(event);
    has_start |= std::holds_alternative<ApplicationStart>(event);
    has_environment |= std::holds_alternative<EnvironmentUpdate>(event);
    has_job |= std::holds_alternative<JobStart>(event);
  };
  for (std::size_t bytes = 0; bytes < kMostHeadBytes; bytes += chunk_.text().size()) {
    if (has_job || (has_start && has_environment)) return Head::kPart;
    if (!reader.Next(chunk_)) return Head::kAll;
    chunks_.Decode(log, chunk_, decoded_);
    chunks_.Deliver(decoded_, position, note);
    if (is_shared) return Head::kShared;
  }
  return Head::kPart;
}

bool LogProber::ReadTail(const EventLog& log, SummaryBuilder& builder) {
  for (const std::size_t bytes : kTailBytes) {
    const std::string tail = ReadLastLines(log, bytes).value_or("");
    // A failure's stack trace is too long for the short tail, so only a success there settles it.
    const bool settles = tail.find("SparkListenerApplicationEnd") != std::string::npos &&
                         tail.find("JobSucceeded") != std::string::npos &&
                         tail.find("JobFailed") == std::string::npos;
    if (!settles && bytes != std::ranges::max(kTailBytes)) continue;
    FeedTail(tail, lines_, builder);
    break;
  }
  return builder.Summary().end_time.has_value();
}

}  // namespace afterglow
