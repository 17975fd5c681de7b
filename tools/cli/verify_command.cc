#include <fmt/core.h>

#include "store/model/format.h"
#include "tools/cli/store_options.h"
#include "tools/cli/terminal.h"
#include "tools/history/verify.h"

namespace afterglow {
namespace {

ExitStatus RunVerify(const Arguments& arguments) {
  const std::vector<std::string>& ids = arguments.operands();
  const VerifyReport report = VerifyStore(StorePath(arguments), ids);
  if (!ids.empty() && report.problems.empty()) {
    const auto history = OpenHistory(arguments);
    for (const std::string& id : ids) {
      if (!history->FindApplication(id)) throw NoSuchApp(arguments, id);
    }
  }
  for (const StoreProblem& problem : report.problems) {
    PrintNews(problem.app_id.empty() ? problem.message : problem.app_id + ": " + problem.message);
  }
  PrintNews(fmt::format("attempts: {}, records: {}, problems: {}", FormatCount(report.attempts),
                        FormatCount(report.records), report.problems.size()));
  return report.problems.empty() ? ExitStatus::kDone : ExitStatus::kFailed;
}

}  // namespace

Command VerifyCommand() {
  return {.name = "verify",
          .summary = "Check the store for damage",
          .operands = "[ID]...",
          .max_operands = Command::kAnyNumber,
          .options = {StoreOption()},
          .notes = "Reads every record of these applications, or of all. It changes nothing.",
          .examples = {"--store ./history", "app-1"},
          .run = RunVerify};
}

}  // namespace afterglow
