#pragma once

// What a store's catalogue says of attempts, and of the files that a server has seen.

#include <algorithm>

#include "store/model/application.h"

namespace afterglow {

struct AttemptId {
  std::string app_id;
  std::optional<std::string> attempt_id;
  auto operator<=>(const AttemptId&) const = default;
};

inline AttemptId IdOf(const AttemptSummary& attempt) {
  return {attempt.app_id, attempt.attempt_id};
}

// "ID", or "ID/ATTEMPT".
inline std::string ToString(const AttemptId& id) {
  return id.attempt_id ? id.app_id + '/' + *id.attempt_id : id.app_id;
}

// What a stored copy says of itself.
struct Contents {
  std::vector<NamedCount> counts;  // How many jobs, tasks and so on it should hold.
  bool from_log = false;           // Reading its log whole gave all of it.
  bool trimmed = false;            // It was read under retention limits.
  std::string damage;              // What it has lost for good, if anything.
  bool cleaned = false;            // We deleted its log, trusting this copy. It stays set.

  bool operator==(const Contents&) const = default;
};

// A reported exit, with its address. The attempt need not be known yet.
struct Mark {
  AttemptId id;      // Without an attempt, it is for the last that had begun by then.
  std::string user;  // If not empty, it counts only for an attempt that this user ran.
  ReportedExit exit;
  bool operator==(const Mark&) const = default;
};

// A sealed file in a shared archive, with the note that announced it.
struct ArchivedCopy {
  std::int64_t note = 0;
  std::string file;
  bool merged = false;  // The store's own copy was made from it.
  bool operator==(const ArchivedCopy&) const = default;
};

// An attempt in the listing. Its records are those of `file` and `database` together. With neither,
// it was evicted or lost, or its log waits to be read. One that is only in a shared archive counts
// as evicted.
struct CatalogueEntry {
  AttemptSummary summary;
  std::int64_t generation = 0;    // Only in format 1, where it is part of the folder's name.
  std::int64_t bytes = 0;         // What the disk is charged for it.
  std::string file;               // A sealed file, by its path in the store.
  std::string database;           // Likewise a LevelDB folder: it is running, or not yet sealed.
  bool database_has_all = false;  // Readers need not open `file`.
  bool evicted = false;
  Contents contents;  // Without the counts.
  Millis stored_time = 0;
  Millis used_time = 0;
  Millis gone_time = 0;                  // If its log was deleted: from when that may be believed.
  std::optional<ReportedExit> reported;  // The catalogue sets it. `summary` is the log's alone.
  // The copies in a shared archive that no note has replaced; the row describes the first, unless
  // the store's own is newer. There are several if writers did not know of each other.
  std::vector<ArchivedCopy> archived;
  std::vector<std::int64_t> replaced_notes;
  bool announce_again = false;  // The archive has lost its file, or lists it at another address.

  // Whether the archive has all that is known of it, in one file.
  bool IsArchived() const {
    return !archived.empty() && database.empty() && !announce_again &&
           std::ranges::all_of(archived,
                               [&](const ArchivedCopy& each) { return each.file == SealedName(); });
  }
  // Of its sealed file, here or else in the archive; empty if it has none.
  const std::string& SealedName() const {
    return file.empty() && !archived.empty() ? archived.front().file : file;
  }
  bool HasRecords() const { return !file.empty() || !database.empty(); }
  bool IsStoredOrArchived() const { return HasRecords() || !archived.empty(); }
  bool IsUnread() const { return !HasRecords() && !evicted && contents.damage.empty(); }
  bool operator==(const CatalogueEntry&) const = default;
};

// What became of one log, or of a file that proved to be none.
struct SeenLog {
  std::string location;
  LogState state = LogState::kWaiting;
  std::string reason;  // Why it was skipped or failed, or what else the operator should know.
  std::optional<AttemptId> attempt;
  bool operator==(const SeenLog&) const = default;
};

// Only in format 1: a file or rolling folder that need not be opened again until its fingerprint
// changes.
struct SeenFile {
  std::string location;
  std::string fingerprint;
  std::vector<SeenLog> logs;            // Several, in an archive.
  std::vector<AttemptSummary> evicted;  // Its attempts that are listed but not stored.
  bool operator==(const SeenFile&) const = default;
};

}  // namespace afterglow
