#include "tools/cli/store_options.h"
#include "tools/cli/terminal.h"
#include "tools/history/store_writer.h"

namespace afterglow {
namespace {

ExitStatus RunRemove(const Arguments& arguments) {
  // A writer would create the store that a mistyped path names.
  StoreWriter store(StoreFolder::Open(StorePath(arguments)).root());
  for (const std::string& repair : store.repairs()) Warn(repair);

  ExitStatus status = ExitStatus::kDone;
  for (const std::string& name : arguments.operands()) {
    const Attempts attempts = AttemptsNamed(store, name);
    if (attempts.empty()) {
      Warn(NoSuchApp(arguments, name).what());
      status = ExitStatus::kNotFound;
    } else if (attempts.front().app_id == name) {
      store.Remove(name);
    } else {
      store.Remove(attempts.front().app_id, attempts.front().attempt_id);
    }
    for (const AttemptSummary& attempt : attempts) PrintNews("removed  " + AttemptName(attempt));
  }
  return status;
}

}  // namespace

Command RemoveCommand() {
  return {.name = "remove",
          .summary = "Delete applications from the store",
          .operands = "ID[/ATTEMPT]...",
          .min_operands = 1,
          .max_operands = Command::kAnyNumber,
          .options = {StoreOption()},
          .notes = "An id alone deletes every attempt. The event logs are left as they are.",
          .examples = {"app-1 app-2", "application_1700000000000_0042/1"},
          .run = RunRemove};
}

}  // namespace afterglow
