#include <fmt/core.h>

#include "store/model/format.h"
#include "tools/cli/log_intake.h"
#include "tools/cli/store_options.h"
#include "tools/cli/terminal.h"
#include "tools/history/store_writer.h"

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

ExitStatus RunIngest(const Arguments& arguments) {
  IngestOptions options = IngestOptionsOf(arguments);
  options.force = arguments.Has("force");
  StoreWriter store(StorePath(arguments));
  for (const std::string& repair : store.repairs()) Warn(repair);

  LogIntake intake(options, std::bind_front(&StoreWriter::Ingest, &store), PrintIngested);
  intake.Read(arguments.operands());
  if (intake.strays() > 0) {
    Warn(fmt::format("files passed over as no event logs: {}", intake.strays()));
  }
  return intake.failures() == 0 ? ExitStatus::kDone : ExitStatus::kFailed;
}

}  // namespace

Command IngestCommand() {
  std::vector<CommandOption> options = ReadingOptions();
  options.push_back({"force", "", "Read logs again even if they are unchanged"});
  options.push_back(StoreOption());
  return {.name = "ingest",
          .summary = "Read event logs into the store",
          .operands = "LOG...",
          .min_operands = 1,
          .max_operands = Command::kAnyNumber,
          .options = std::move(options),
          .notes =
              "LOG is a file, a rolling folder, an archive, a folder of these, or - for standard "
              "input.",
          .examples = {"/var/log/spark-events", "eventLogs-app-1.zip --store ./history",
                       "- < eventlog.zstd"},
          .run = RunIngest};
}

}  // namespace afterglow
