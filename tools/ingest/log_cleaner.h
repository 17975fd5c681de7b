#pragma once

// Deleting logs that the store has taken over. docs/guides/keeping-history.md lists what is never
// deleted.

#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "store/sharing/shared_archive.h"

namespace afterglow {

struct CleaningOptions {
  std::optional<Millis> age;  // Delete stored logs that were last written longer ago than this.
  bool dry_run = false;       // Only say which.
};

struct CleanedLog {
  enum class Outcome : std::uint8_t { kDeleted, kWouldDelete, kKept, kFailed };

  std::string location;
  Outcome outcome = Outcome::kKept;
  std::string news;  // For the user: names the log, what became of it, and why.
};

// Deletes those of these logs that are old enough and wholly stored, and reports on each that it
// gets to before `stop`. First the stored copy is marked as cleaned, synced and read back, and the
// log is looked at once more. With an `archive`, that must have the copy too. A dry run changes
// nothing. Failures are in the reports.
void CleanLogs(StoreWriter& store, SharedArchive* archive, const CleaningOptions& options,
               std::span<const std::string> locations,
               const std::function<void(const CleanedLog&)>& report,
               const std::stop_token& stop = {});

}  // namespace afterglow
