#pragma once

// What a store's catalogue says of attempts, and of the files that a server has seen.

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

// A stored copy of an attempt.
struct CatalogueEntry {
  AttemptSummary summary;
  std::int64_t generation = 0;  // Rises each time the copy is replaced.
  std::int64_t bytes = 0;       // Of its files.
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

// A file or rolling folder that need not be opened again until its fingerprint changes.
struct SeenFile {
  std::string location;
  std::string fingerprint;
  std::vector<SeenLog> logs;            // Several, in an archive.
  std::vector<AttemptSummary> evicted;  // Its attempts that are listed but not stored.
  bool operator==(const SeenFile&) const = default;
};

}  // namespace afterglow
