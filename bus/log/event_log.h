#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bus/log/file_system.h"

namespace afterglow {

// How many archives may lie one inside another; likewise for layers of gzip.
inline constexpr std::size_t kMaxNesting = 3;

// One file of a log.
struct LogPart {
  std::string name;  // For people: the path, with "!/member" added for each archive around it.
  FileInfo file;     // The part itself, or the outermost archive.
  std::vector<std::size_t> members;  // Its position in each archive, outermost first.
  std::uint64_t size = 0;            // Before decoding; 0 for a stream.

  bool operator==(const LogPart&) const = default;
};

// The log of one application attempt, as it stood when it was listed.
struct EventLog {
  std::string location;          // The file, or the folder of its parts.
  std::vector<LogPart> parts;    // In reading order; never empty.
  bool in_progress = false;      // By its name or marker, Spark may still be writing it.
  std::uint64_t size = 0;        // Of all parts.
  std::int64_t modified_ms = 0;  // Of the last part, or of the archive that holds it.
  std::string fingerprint;       // Changes when the log does. A stream's is new every time.

  // True for standard input and other pipes: only one LogReader can ever read them.
  bool IsStream() const { return parts.front().file.kind == FileInfo::Kind::kStream; }

  // One file of its own: no folder of parts, no member of an archive, no pipe.
  bool IsPlainFile() const {
    return parts.size() == 1 && parts.front().file.path == location && !IsStream() &&
           parts.front().members.empty();
  }

  // The location without ".inprogress", which stays the same when Spark finishes the log.
  std::string FinalLocation() const;

  bool operator==(const EventLog&) const = default;
};

struct PassedOver {
  enum class Kind {
    kStray,   // No event log, or not yet. Harmless unless the user named it.
    kBroken,  // Is or may hold an event log, but cannot be read whole.
  };

  std::string location;
  Kind kind = Kind::kStray;
  std::string reason;      // Reads well after "LOCATION: ".
  bool too_early = false;  // More bytes could yet make a log of it.
};

struct FoundLogs {
  std::vector<EventLog> logs;
  std::vector<PassedOver> passed_over;
};

// Every event log at `location`: a file, an archive, a folder at any depth, or "-" for standard
// input. Naming one part of a log finds the whole log. Hidden files are ignored.
// Throws LogError if the location itself is missing or cannot be listed.
//
// This is ListCandidates(), then Examine() on each. Any thread may call these functions.
FoundLogs FindLogs(const std::string& location);

// Groups files into would-be logs by their names, opening none. A candidate may yet prove to be an
// archive or a stray file; a scanner need only examine those with a new fingerprint.
FoundLogs ListCandidates(const std::string& location);

// Judges a candidate by its first decoded bytes. The result holds the candidate itself, the logs
// inside it if it is an archive, or why it is passed over. Bad input never throws.
// A stream is taken on trust, as looking would consume it.
FoundLogs Examine(const EventLog& candidate);

// The log that had this location, which may lie in an archive, as it stands now. Nullopt if it is
// gone or cannot be read.
std::optional<EventLog> FindLogAgain(const std::string& location);

// The same log as it stands now: perhaps grown, with new parts, or renamed from ".inprogress".
// Nullopt if it is gone. Throws LogError if it cannot be listed or is now broken.
std::optional<EventLog> Refresh(const EventLog& log);

}  // namespace afterglow
