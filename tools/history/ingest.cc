#include "tools/history/ingest.h"

#include <fmt/core.h>

#include "tools/history/attempt_recorder.h"

namespace afterglow {
namespace {

constexpr std::string_view kInProgressSuffix = ".inprogress";

bool StripSuffix(std::string_view& name, std::string_view suffix) {
  if (name.size() <= suffix.size()) return false;
  if (!EqualsIgnoringCase(name.substr(name.size() - suffix.size()), suffix)) return false;
  name.remove_suffix(suffix.size());
  return true;
}

ReplayResult PostLog(const EventLog& log, const IngestOptions& options, AttemptRecorder& recorder) {
  ReplayListenerBus bus;
  recorder.ListenTo(bus);
  bus.Post(LogSourceUpdate{SourceOf(log)});
  LogReader reader(log, {.max_line_bytes = options.max_line_bytes});
  const auto after_chunk = [&](const ReplayProgress& progress) {
    recorder.writer().CommitIfLarge();
    if (options.on_progress) options.on_progress(progress.read);
  };
  return bus.Replay(reader, {.threads = options.threads, .after_chunk = after_chunk});
}

}  // namespace

bool AreSameLog(const LogSource& a, const LogSource& b) {
  std::string_view first = a.location;
  std::string_view second = b.location;
  StripSuffix(first, kInProgressSuffix);
  StripSuffix(second, kInProgressSuffix);
  return first == second;
}

std::string IdFromName(const EventLog& log) {
  constexpr std::string_view kRollingPrefix = "eventlog_v2_";
  constexpr std::string_view kSuffixes[] = {
      kInProgressSuffix, ".zip",  ".gz", ".zstd", ".zst", ".lz4", ".lzf",
      ".snappy",         ".json", ".txt"};
  if (log.IsStream()) return "stdin";
  std::string_view name = log.location;
  name.remove_prefix(name.rfind('/') + 1);
  for (const std::string_view suffix : kSuffixes) StripSuffix(name, suffix);
  if (name.starts_with(kRollingPrefix) && name != kRollingPrefix) {
    name.remove_prefix(kRollingPrefix.size());
  }
  return std::string(name);
}

IngestResult FinishRecording(AttemptRecorder& recorder, const ReadingEnd& end) {
  IngestResult result{
      .error = end.error.value_or(""), .anomalies = recorder.anomalies(), .events = end.events};
  if (end.events == 0) {
    if (end.error) return result;
    result.outcome = IngestResult::Outcome::kNotAnEventLog;
    result.error = end.location + ": not a Spark event log: it holds no Spark event";
    return result;
  }
  if (!end.error) result.outcome = IngestResult::Outcome::kIngested;

  recorder.publisher().PublishAll();
  AttemptSummary summary = recorder.Summary();
  if (summary.app_id.empty()) summary.app_id = end.fallback_id;
  recorder.writer().Put(summary);
  recorder.writer().Commit();
  result.summary = std::move(summary);
  return result;
}

IngestResult ReplayLog(const EventLog& log, const IngestOptions& options,
                       const std::shared_ptr<kv::Database>& database) {
  AttemptRecorder recorder(database, *options.clock, kOnCompletionOnly, options.redactor,
                           options.retention);
  const ReplayResult replay = PostLog(log, options, recorder);
  return FinishRecording(recorder,
                         {log.location, IdFromName(log), replay.progress.events, replay.error});
}

bool Supersedes(IngestResult& later, const AttemptSummary& stored) {
  const AttemptSummary& read = *later.summary;
  const auto keep = [&](std::string_view because) {
    later.notice = fmt::format("{}: kept the copy of {} from {}, which {}", read.source.location,
                               read.app_id, stored.source.location, because);
    return false;
  };
  if (stored.end_time && !read.end_time) return keep("is finished");
  if (later.outcome == IngestResult::Outcome::kFailed) {
    const bool retry =
        read.source == stored.source && read.last_event_time == stored.last_event_time;
    if (!retry && read.last_event_time <= stored.last_event_time) return keep("reaches as far");
  }
  if (!AreSameLog(read.source, stored.source)) {
    later.notice = fmt::format("{}: replaces the copy of {} from {}", read.source.location,
                               read.app_id, stored.source.location);
  }
  return true;
}

}  // namespace afterglow
