#pragma once

// From --store and APP to what they name.

#include <filesystem>
#include <memory>
#include <span>

#include "tools/api/route_table.h"
#include "tools/cli/arguments.h"
#include "tools/history/attempt_names.h"

namespace afterglow {

inline constexpr std::string_view kAppNotes =
    "APP is an application's id (its newest attempt), ID/ATTEMPT, or the path of an event log.";

CommandOption StoreOption();

// --store, or else the folder "afterglow" in the user's data folder.
std::filesystem::path StorePath(const Arguments& arguments);

// The store, for reading. Throws if there is none.
std::unique_ptr<HistoryProvider> OpenHistory(const Arguments& arguments);

// The logs at these paths, read on the spot and kept in no store. Warns of damaged lines.
// Throws CommandError if there is no log, or one cannot be read to its end.
std::unique_ptr<HistoryProvider> ReadLogs(const Arguments& arguments,
                                          std::span<const std::string> paths);

// "ID", or "ID/ATTEMPT".
std::string AttemptName(const AttemptSummary& attempt);

CommandError NoSuchApp(const Arguments& arguments, std::string_view name);

// The attempt that APP names. What is both a path and an id is the id only if --store is given.
// Throws CommandError if it names none, or a folder of several applications.
OpenAttempt OpenApp(const Arguments& arguments, const std::string& app);

}  // namespace afterglow
