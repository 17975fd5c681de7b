#include <fmt/core.h>

#include "store/archive/store_writer.h"
#include "store/base/format.h"
#include "tools/analysis/totals.h"
#include "tools/cli/following.h"
#include "tools/cli/log_intake.h"
#include "tools/cli/spark_options.h"
#include "tools/cli/store_options.h"
#include "tools/cli/terminal/terminal.h"

namespace afterglow {
namespace {

std::string_view IngestVerdict(const IngestResult& result) {
  if (result.outcome == IngestResult::Outcome::kUnchanged) return "unchanged";
  return result.stored ? "ingested" : "duplicate";
}

void PrintIngested(const EventLog& log, const IngestResult& result) {
  if (!result.summary) return;
  const AttemptSummary& attempt = *result.summary;
  PrintNews(fmt::format("{:<9}  {}  {} ({}{})", IngestVerdict(result), AttemptName(attempt),
                        attempt.name, FormatBytes(static_cast<std::int64_t>(log.size)),
                        attempt.end_time ? "" : ", unfinished"));
}

FollowOptions IngestFollowOptions(const Arguments& arguments,
                                  const std::vector<std::string>& paths) {
  FollowOptions options = FollowOptionsOf(arguments);
  // In a folder, a file without an end is far likelier to be a crashed run's than to be growing.
  options.until_end_event = std::ranges::all_of(paths, [](const std::string& path) {
    try {
      const std::optional<FileInfo> file = FileSystemFor(path).Stat(path);
      return file && file->kind == FileInfo::Kind::kFile;
    } catch (const FileError&) {
      return false;  // Reading it reports that.
    }
  });
  return options;
}

// Returns whether nothing failed.
bool CleanIngested(WritableStore& to, const CleaningOptions& options,
                   const std::vector<std::string>& locations) {
  bool is_sound = true;
  CleanLogs(to.store, to.archive ? &*to.archive : nullptr, options, locations,
            [&](const CleanedLog& log) {
              is_sound &= log.outcome != CleanedLog::Outcome::kFailed;
              log.outcome == CleanedLog::Outcome::kFailed ? Warn(log.news) : PrintNews(log.news);
            });
  return is_sound;
}

void RequireWork(const Arguments& arguments) {
  if (ArchiveFor(StorePath(arguments), arguments.Text("archive"))) return;
  if (arguments.operands().empty()) throw UsageError("usage: " + SynopsisOf(IngestCommand()));
  for (const std::string option : {"upload-only", "mend"}) {
    if (arguments.Has(option)) throw UsageError("--" + option + " needs an --archive");
  }
}

void UploadIngested(SharedArchive& archive, const Arguments& arguments) {
  const std::int64_t attempts = archive.Push();
  if (arguments.Has("mend")) archive.Mend();
  archive.Tidy();
  PrintNews(fmt::format("archived: {}, in {}", FormatCount(attempts), archive.files().location()));
}

ExitStatus RunIngest(const Arguments& arguments) {
  IngestOptions options = IngestOptionsOf(arguments);
  options.force = arguments.Has("force");
  const CleaningOptions cleaning = CleaningOptionsOf(arguments);
  const std::optional<JobRule> job_rule = JobRuleOf(arguments);
  const Shard shard = ShardOf(arguments);
  RequireWork(arguments);
  WritableStore to(arguments, StoreWriter::Role::kOwner, SharedArchive::Access::kCreate);
  StoreWriter& store = to.store;
  if (job_rule) store.ChooseJobRule(*job_rule);
  if (to.archive) arguments.Has("upload-only") ? to.archive->Join() : to.archive->Pull();

  std::vector<std::string> paths = arguments.operands();
  std::optional<FollowingIntake> following;
  // A pipe is followed in any case, and a signal must be able to end the wait for it.
  if (arguments.Has("follow") && paths != std::vector<std::string>{"-"}) {
    for (std::string& path : paths) path = AwaitFirstEvent(path, FollowOptionsOf(arguments));
    following.emplace(store, options, IngestFollowOptions(arguments, paths));
  }
  std::set<std::string> old_logs;
  LogIntake intake(store, options, [&](const EventLog& log, const IngestResult& result) {
    PrintIngested(log, result);
    if (cleaning.age && !log.IsStream() && log.modified_ms < options.clock->Now() - *cleaning.age)
      old_logs.insert(log.location);
  });
  intake.LimitTo(shard);
  intake.Read(paths, following ? &*following : nullptr);
  try {
    store.SealLeftovers();
    // In an archive, each upload totals its own run, and others' are not ours to fetch.
    if (!to.archive) store.Total(MakeTotals);
  } catch (const StoreError& error) {
    Warn(error.what());  // They still answer, and the next writer goes on.
  }
  if (intake.strays() > 0) {
    Warn(fmt::format("files passed over as no event logs: {}", intake.strays()));
  }
  if (to.archive) UploadIngested(*to.archive, arguments);
  const bool cleaned = CleanIngested(to, cleaning, {old_logs.begin(), old_logs.end()});
  return intake.failures() == 0 && cleaned ? ExitStatus::kDone : ExitStatus::kFailed;
}

}  // namespace

Command IngestCommand() {
  std::vector<CommandOption> options = WithJobOptions(ReadingOptions());
  options.push_back(
      {"force", "",
       "Read logs again even if they are unchanged, and let them replace richer copies"});
  options.push_back({"follow", "", "Keep reading the logs of running applications until they end"});
  std::ranges::copy(FollowingOptions(), std::back_inserter(options));
  std::ranges::copy(CleaningFlags(), std::back_inserter(options));
  options.push_back(PropertiesFileOption());
  options.push_back(StoreOption());
  options.push_back(ShardOption());
  options.push_back(
      {"upload-only", "", "Do not read the archive's index first, as suits a backfill"});
  options.push_back({"mend", "", "Add to the archive's index the files that it does not name"});
  return {.name = "ingest",
          .summary = "Read event logs into the store",
          .operands = "LOG...",
          .max_operands = Command::kAnyNumber,
          .options = std::move(options),
          .notes =
              "LOG is a file, a rolling folder, a zip or tar file, a folder of these, or - for "
              "standard "
              "input.\nWith --archive it uploads all that the store has and the archive lacks, and "
              "needs no LOG.",
          .examples = {"/var/log/spark-events", "eventLogs-app-1.zip --store ./history",
                       "--follow app-1.zstd.inprogress", "- < eventlog.zstd",
                       "hdfs:///spark-logs --archive s3://bucket/history"},
          .run = RunIngest};
}

}  // namespace afterglow
