#include "tools/cli/store_options.h"

#include <fmt/core.h>

#include <cstdlib>

#include "bus/log/remote.h"
#include "store/model/catalogue.h"
#include "tools/cli/log_intake.h"
#include "tools/cli/spark_options.h"
#include "tools/history/memory_history.h"
#include "tools/history/store.h"

namespace afterglow {
namespace {

// The XDG specification has us ignore a value that is not an absolute path.
std::optional<std::filesystem::path> FolderInVariable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value != '/') return std::nullopt;
  return value;
}

bool IsOnDisk(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

std::optional<OpenAttempt> OpenNewest(HistoryProvider& history, const Attempts& attempts) {
  if (attempts.empty()) return std::nullopt;
  std::optional<StatusReader> reader = history.Open(attempts.front());
  if (!reader) return std::nullopt;
  return OpenAttempt{attempts.front(), std::move(*reader)};
}

std::optional<OpenAttempt> OpenStoredApp(const Arguments& arguments, const std::string& name) {
  if (!IsOnDisk(StorePath(arguments))) return std::nullopt;
  const auto history = OpenHistory(arguments);
  return OpenNewest(*history, AttemptsNamed(*history, name));
}

std::optional<OpenAttempt> OpenLoggedApp(const Arguments& arguments, const std::string& path) {
  const auto history = ReadLogs(arguments, {&path, 1});
  std::vector<Attempts> applications;
  history->ForEachApplication([&](const Attempts& each) { applications.push_back(each); });
  if (applications.size() > 1) {
    throw UsageError(fmt::format("{} holds {} applications; name one log, or ingest them first",
                                 path, applications.size()));
  }
  return OpenNewest(*history, applications.at(0));
}

}  // namespace

CommandOption StoreOption() {
  return {"store", "DIR",
          "The store (default: $XDG_DATA_HOME/afterglow, or ~/.local/share/afterglow)"};
}

std::filesystem::path StorePath(const Arguments& arguments) {
  if (const std::optional<std::string> path = arguments.Text("store")) {
    if (path->empty()) throw UsageError("--store takes a folder, not an empty word");
    return *path;
  }
  if (const auto data = FolderInVariable("XDG_DATA_HOME")) return *data / "afterglow";
  if (const auto home = FolderInVariable("HOME")) return *home / ".local/share/afterglow";
  throw UsageError("neither XDG_DATA_HOME nor HOME is set, so name a store with --store");
}

std::unique_ptr<HistoryProvider> OpenHistory(const Arguments& arguments) {
  return std::make_unique<PresentedHistory>(std::make_unique<Store>(StorePath(arguments)),
                                            PresentationOf(arguments));
}

std::unique_ptr<HistoryProvider> ReadLogs(const Arguments& arguments,
                                          std::span<const std::string> paths) {
  auto history = std::make_unique<MemoryHistory>();
  LogIntake intake(IngestOptionsOf(arguments),
                   std::bind_front(&MemoryHistory::Ingest, history.get()));
  intake.Read(paths);
  if (intake.failures() > 0) {
    throw CommandError(ExitStatus::kFailed,
                       "not everything could be read; 'afterglow ingest' keeps what can be");
  }
  bool any = false;
  history->ForEachApplication([&](const Attempts&) { any = true; });
  if (!any) throw CommandError(ExitStatus::kNotFound, "found no application");
  return history;
}

std::string AttemptName(const AttemptSummary& attempt) { return ToString(IdOf(attempt)); }

CommandError NoSuchApp(const Arguments& arguments, std::string_view name) {
  return {ExitStatus::kNotFound,
          fmt::format("there is no application '{}' in {}", name, StorePath(arguments).string())};
}

OpenAttempt OpenApp(const Arguments& arguments, const std::string& app) {
  const bool is_path = app == "-" || app.starts_with("file:") || IsRemote(app) || IsOnDisk(app);
  std::optional<OpenAttempt> attempt;
  if (!is_path || arguments.Has("store")) attempt = OpenStoredApp(arguments, app);
  if (is_path && !attempt) attempt = OpenLoggedApp(arguments, app);
  if (!attempt) throw NoSuchApp(arguments, app);
  return std::move(*attempt);
}

}  // namespace afterglow
