#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/files/file_system.h"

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
  // If it has lost some of its parts, the others. They can add to a copy that was stored earlier.
  std::optional<EventLog> remains;
};

struct FoundLogs {
  std::vector<EventLog> logs;
  std::vector<PassedOver> passed_over;
};

// Every event log at `location`: a file, an archive, a folder at any depth, or "-" for standard
// input. Naming one part of a log finds the whole log. Hidden files are ignored.
// Throws FileError if the location itself is missing or cannot be listed.
//
// This is ListCandidates(), then ExamineAll(). Any thread may call these functions.
FoundLogs FindLogs(const std::string& location);

// Groups files into would-be logs by their names, opening none but those in progress on HDFS, whose
// listed size lags. A candidate may yet prove to be an archive or a stray file; a scanner need only
// examine those with a new fingerprint.
FoundLogs ListCandidates(const std::string& location);
// The same, for what Stat() has just described.
FoundLogs ListCandidates(const FileInfo& place);

// Hears of candidates as they are found, so that they need not all be held.
class CandidateVisitor {
 public:
  virtual ~CandidateVisitor() = default;
  // May be asked before a file or rolling folder is looked at, where that saves work.
  virtual bool Wants(const std::string& /*location*/) { return true; }
  virtual void OnFound(FoundLogs found) = 0;
  // A file or folder that is passed over as its name starts with a dot. Not told of checksums and
  // the like, which systems write by themselves.
  virtual void OnHidden(const std::string& /*location*/) {}
};

// ListCandidates(), in no order.
void WalkCandidates(const std::string& location, CandidateVisitor& visitor);

// Judges a candidate by its first decoded bytes. The result holds the candidate itself, the logs
// inside it if it is an archive, or why it is passed over. Bad input never throws.
// A stream is taken on trust, as looking would consume it.
FoundLogs Examine(const EventLog& candidate);
// The same for each that was found. What was passed over stays so.
FoundLogs ExamineAll(FoundLogs found);

// The log that had this location, which may lie in an archive, as it stands now. Nullopt if it is
// gone or cannot be read.
std::optional<EventLog> FindLogAgain(const std::string& location);

// The same log as it stands now: perhaps grown, with new parts, or renamed from ".inprogress".
// Nullopt if it is gone. Throws FileError if it cannot be listed or is now broken.
std::optional<EventLog> Refresh(const EventLog& log);

// A log's files as they are stored, for handing them on. Any thread may call these functions.

// What a copy of a log needs beside its parts. Names have no path, and may hold any bytes.
struct LogLayout {
  std::string folder;  // That holds the parts; empty if the log is one plain file.
  std::string marker;  // The empty file that says whether a rolling log is finished, if it is one.
};

LogLayout LayoutOf(const EventLog& log);
std::string_view FileNameOf(const LogPart& part);

// Gives `take` exactly the listed number of the part's bytes, in pieces, still compressed if the
// file is. Throws FileError if they cannot be read, and whatever `take` throws.
void CopyStoredBytes(const LogPart& part, const std::function<void(std::string_view)>& take);

}  // namespace afterglow
