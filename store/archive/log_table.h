#pragma once

// What the catalogue knows of logs: which attempt each gave, and what a server has made of each
// file under its roots. It is also the server's queue.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/archive/history_provider.h"
#include "store/archive/sqlite.h"

namespace afterglow {

// How the catalogue spells an attempt id, so that none differs from an empty one and sorts first.
inline std::string AttemptColumn(const AttemptId& id) {
  return id.attempt_id ? '/' + *id.attempt_id : "";
}

struct LogRow : SeenLog {
  std::string fingerprint;  // The log's when it was last read whole; empty if it never was.
  Millis modified_time = 0;
  std::int64_t root = 0;  // The root under which a server sees it; 0 if none does.
  std::int64_t failures = 0;
  std::int64_t version = 0;  // Of its file.
  std::int64_t size = 0;
  std::int64_t unfinished_readings = 0;  // The latest ones, in a row.
  Millis last_begun = 0;
};

// A file, rolling folder or archive under a root. It has a row for each log in it.
struct FileVersion {
  std::int64_t key = 0;      // A hash of its location.
  std::int64_t version = 0;  // A hash of what makes a new look worthwhile if it changes.
};

// What a scan needs to know of each file, in few bytes, as there may be millions.
struct KnownFile : FileVersion {
  bool may_change = false;  // It is in progress, failed, or was written lately.
  bool is_due = false;      // It is to be tried again, though unchanged.
  bool seen = false;        // For the scan to set.
};

// One of the equal parts into which several writers divide their work.
struct Shard {
  std::int64_t index = 0;
  std::int64_t count = 1;

  // Of a log's location, or of an application's id, which is the same at any address.
  static std::int64_t LotOf(std::string_view name);
  bool Owns(std::string_view name) const { return LotOf(name) % count == index; }
};

using LogCounts = std::array<std::int64_t, kEnumNames<LogState>.size()>;

struct LogQuery {
  std::string text;  // Words of the location, the reason or the application's id.
  std::vector<LogState> states;
  const Viewer* viewer = nullptr;
  std::size_t offset = 0;
  std::size_t limit = 0;
};

struct LogPage {
  std::size_t total = 0;      // That pass both filters.
  LogCounts by_state = {};    // That have the text.
  std::vector<SeenLog> logs;  // In order of location, after those whose id is the text.
};

// A view of a catalogue's connection, whose rules it shares.
class LogTable {
 public:
  explicit LogTable(sql::Connection& database) : database_(database) {}
  void Create();

  std::optional<LogRow> Find(std::string_view location);
  std::vector<LogRow> Of(const AttemptId& id);
  std::vector<LogRow> OfApplication(std::string_view app_id);
  // Notes which attempt the log gave. A `whole` reading need not be made again.
  void NoteReading(const LogSource& source, const AttemptId& id, bool whole);
  // The same for a reading that another has made, so that the log need not wait any longer.
  void NoteForeignReading(const LogSource& source, const AttemptId& id, bool whole);
  // This log is passed over until it changes, even if no scan has seen it yet.
  void PassOver(const LogSource& source, std::string_view why);
  // The attempt has no sound copy any more, so its logs are to be read again.
  void Unread(const AttemptId& id, LogState state);
  // The attempt is gone, and its logs are passed over until they change.
  void Release(const AttemptId& id, std::string_view why);

  // The rest is for a server.

  struct Root {
    std::int64_t id = 0;
    std::string identity;  // Of its folder, when that last held logs.
  };
  // Gives each its number, and disowns the logs of any other. What was being read or followed, or
  // had failed, is due again.
  std::vector<Root> Restart(std::span<const std::string> roots);
  void SetIdentity(const Root& root);

  std::vector<KnownFile> FilesOf(std::int64_t root, Millis now);  // In order of key.
  std::vector<LogRow> InFile(std::int64_t root, std::int64_t key);
  // Logs in `folder` that were ingested, but that no scan has seen.
  std::vector<LogRow> Unowned(const std::string& folder);
  // Notes what a scan found, in all but the fingerprint. `retry_time` is 0 unless it failed.
  void Put(const LogRow& log, FileVersion file, bool in_progress, Millis retry_time);
  void SetState(const SeenLog& log, std::int64_t failures = 0, Millis retry_time = 0);
  // A reading that is never ended shows that the process died during it.
  void BeginReading(std::string_view location, Millis now);
  void EndReading(std::string_view location);
  void Erase(std::string_view location);
  // Those of the shard, and any that may be running; newest first.
  std::vector<LogRow> Waiting(std::size_t limit, Shard shard, Millis now);
  // Those that were read, and last written before `time`. In order of location, from past `after`.
  std::vector<LogRow> ReadyBefore(Millis time, std::string_view after, std::size_t limit);

  LogCounts Counts();
  LogPage Search(const LogQuery& query);

 private:
  sql::Connection& database_;
};

}  // namespace afterglow
