#include "tools/cli/log_intake.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "tools/cli/follow_options.h"
#include "tools/cli/progress_bar.h"
#include "tools/cli/spark_options.h"
#include "tools/cli/terminal.h"

namespace afterglow {
namespace {

constexpr unsigned kMostThreads = 256;
// Events are applied on one thread, so decoders beyond a few only wait for it.
constexpr unsigned kMostThreadsByDefault = 8;

struct RetentionOption {
  const char* name;
  std::string_view what;
  std::optional<std::int64_t> RetentionLimits::*limit;
};

constexpr RetentionOption kRetentionOptions[] = {
    {"retained-jobs", "Jobs", &RetentionLimits::jobs},
    {"retained-stages", "Stage attempts", &RetentionLimits::stages},
    {"retained-tasks", "Tasks of each stage", &RetentionLimits::tasks},
    {"retained-dead-executors", "Dead executors", &RetentionLimits::dead_executors},
    {"retained-executions", "SQL executions", &RetentionLimits::executions}};

// Unknown and unpaired events are common in sound logs, so they are only counted.
void WarnOfLostLines(const EventLog& log, const Anomalies& anomalies) {
  for (const AnomalyCount& anomaly : anomalies.counts) {
    if (anomaly.kind != AnomalyKind::kSkippedLine && anomaly.kind != AnomalyKind::kListenerError) {
      continue;
    }
    const std::string_view what =
        anomaly.kind == AnomalyKind::kSkippedLine ? "skipped" : "could not apply";
    for (const std::string& example : anomaly.examples) {
      Warn(fmt::format("{} a line ({}): {}", what, anomaly.subject, example));
    }
    if (const std::int64_t more = anomaly.count - std::ssize(anomaly.examples); more > 0) {
      Warn(fmt::format("{} {} more like that in {}", what, more, log.location));
    }
  }
}

}  // namespace

std::vector<CommandOption> ReadingOptions() {
  std::vector<CommandOption> options = {
      {"threads", "N",
       fmt::format("Threads that decode (default: one a core, up to {})", kMostThreadsByDefault)},
      {"max-line-size", "SIZE",
       fmt::format("The longest line to accept (default: {}M)",
                   IngestOptions().max_line_bytes >> 20)},
      RedactionOption()};
  for (const RetentionOption& each : kRetentionOptions) {
    options.push_back({each.name, "N", fmt::format("{} to keep (default: all)", each.what)});
  }
  return options;
}

IngestOptions IngestOptionsOf(const Arguments& arguments) {
  IngestOptions options;
  const unsigned cores = std::clamp(std::thread::hardware_concurrency(), 1U, kMostThreadsByDefault);
  options.threads = arguments.Number("threads", 1, kMostThreads).value_or(cores);
  options.max_line_bytes = arguments.Size("max-line-size").value_or(options.max_line_bytes);
  options.redactor = RedactorOf(arguments).value_or(options.redactor);
  options.live_update_period = LiveUpdatePeriodOf(arguments).value_or(options.live_update_period);
  for (const RetentionOption& each : kRetentionOptions) {
    options.retention.*each.limit = arguments.Number(each.name);
  }
  return options;
}

LogIntake::LogIntake(IngestOptions options, Ingest ingest, Listener on_read)
    : options_(std::move(options)), ingest_(std::move(ingest)), on_read_(std::move(on_read)) {}

void LogIntake::Read(std::span<const std::string> paths) {
  std::vector<Pending> pending;
  for (const std::string& path : paths) Find(path, pending);
  std::uint64_t total = 0;
  for (const Pending& each : pending) total += each.log.size;

  ProgressBar bar;
  std::uint64_t finished = 0;
  for (const Pending& each : pending) {
    const std::string label = std::filesystem::path(each.log.location).filename();
    IngestOptions options = options_;
    options.on_progress = [&](const ReadProgress& progress) {
      bar.Update(finished + progress.bytes_read, each.log.IsStream() ? 0 : total, label);
    };
    const std::optional<IngestResult> result = ingest_(each.log, options);
    finished += each.log.size;
    bar.Clear();
    if (result) Report(each.log, *result, each.named);
  }
}

void LogIntake::Find(const std::string& path, std::vector<Pending>& pending) {
  FoundLogs found;
  bool is_folder = false;
  try {
    const std::optional<FileInfo> file = FileSystemFor(path).Stat(path);
    is_folder = file && file->kind == FileInfo::Kind::kFolder;
    found = FindLogs(path);
  } catch (const LogError& error) {
    return Fail(error.what());
  }
  const bool strays_matter = !is_folder && found.logs.empty();
  for (const PassedOver& passed : found.passed_over) {
    if (strays_matter || passed.kind == PassedOver::Kind::kBroken) {
      Fail(passed.location + ": " + passed.reason);
    } else {
      ++strays_;
    }
  }
  if (found.logs.empty() && is_folder) Warn(path + ": holds no event log that can be read");
  if (strays_matter && found.passed_over.empty()) Fail(path + ": holds no event log");
  const bool named = !is_folder && found.logs.size() == 1;
  for (EventLog& log : found.logs) pending.push_back({std::move(log), named});
}

void LogIntake::Report(const EventLog& log, const IngestResult& result, bool named) {
  using enum IngestResult::Outcome;
  if (result.outcome == kNotAnEventLog) {
    if (named) return Fail(result.error);
    ++strays_;
    return;
  }
  WarnOfLostLines(log, result.anomalies);
  if (!result.notice.empty()) Warn(result.notice);
  if (result.outcome == kFailed) {
    return Fail(result.error + (result.stored ? "; what came before is kept, as unfinished" : ""));
  }
  if (on_read_) on_read_(log, result);
}

void LogIntake::Fail(std::string_view message) {
  ++failures_;
  Warn(message);
}

}  // namespace afterglow
