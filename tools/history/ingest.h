#pragma once

// Reading one event log into a database: how to do it, and what came of it.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "bus/replay/log_tail.h"
#include "listeners/live/redactor.h"
#include "listeners/live/retention_limits.h"
#include "store/kv/database.h"
#include "store/model/catalogue.h"
#include "store/model/clock.h"

namespace afterglow {

struct IngestOptions {
  int threads = 0;  // 0 for one per core. Any number gives the same records.
  std::size_t max_line_bytes = ReadOptions().max_line_bytes;
  Redactor redactor;
  RetentionLimits retention;
  // While an application runs, how often a changing entity is written. Negative: on completion.
  Millis live_update_period = 100;
  const Clock* clock = &SystemClock();
  bool force = false;  // Read the log even if it is unchanged.
  // If set, called after each chunk, from one thread at a time. Throw to cancel.
  std::function<void(const ReadProgress&)> on_progress;
};

struct IngestResult {
  enum class Outcome : std::uint8_t {
    kIngested,
    kUnchanged,      // Read before, so nothing was done.
    kNotAnEventLog,  // It holds no event.
    kFailed,         // It could not be read to its end, or not be stored.
  };

  Outcome outcome = Outcome::kFailed;
  std::string error;  // For kNotAnEventLog and kFailed: a message that names the file and cause.
  std::optional<AttemptSummary> summary;  // What this log holds, if any of it was read.
  Anomalies anomalies;                    // Empty for kUnchanged.
  std::int64_t events = 0;
  // The store's copy of that attempt after the call, whichever log it came from.
  std::optional<CatalogueEntry> entry;

  // Whether this call stored the log; for kFailed, its readable part. False for kIngested if a
  // better copy was kept.
  bool stored = false;
  // If not empty, tell the user: another copy has the same id, and this says which one was kept.
  std::string notice;
};

class AttemptRecorder;

// For a log that has no application id in it: Spark names a log after its application.
std::string IdFromName(const EventLog& log);

// How the reading of a log ended.
struct ReadingEnd {
  std::string location;
  std::string fallback_id;
  std::int64_t events = 0;
  std::optional<std::string> error;
  bool whole = true;  // False if it was left while the log might still grow.
};

// Writes what is still open, and the summary. Throws StoreError.
IngestResult FinishRecording(AttemptRecorder& recorder, const ReadingEnd& end);

// Whether these are one log, perhaps before and after Spark renamed it.
bool AreSameLog(const LogSource& a, const LogSource& b);

// Replays `log` into the empty `database`. Bad input never throws; a failed write throws
// StoreError. If the result has a summary, the database holds all that could be read.
IngestResult ReplayLog(const EventLog& log, const IngestOptions& options,
                       const std::shared_ptr<kv::Database>& database);

// Decides between `stored` and a later reading with the same id, which must have a summary. Returns
// whether the later one replaces it, and sets its `notice`. A finished copy beats an unfinished
// one, and a failed reading replaces only a copy that reaches no further; else the later one wins.
bool Supersedes(IngestResult& later, const AttemptSummary& stored);

}  // namespace afterglow
