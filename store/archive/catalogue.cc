#include "store/archive/catalogue.h"

#include <fmt/core.h>
#include <sqlite3.h>
#include <xxhash.h>

#include <algorithm>

#include "store/archive/catalogue_search.h"
#include "store/archive/store_folder.h"
#include "store/base/scope_exit.h"
#include "store/base/text.h"
#include "store/files/file_system.h"
#include "store/model/secrets.h"
#include "store/schema/codec.h"

namespace afterglow {
namespace {

constexpr std::int64_t kSchemaVersion = 6;

// `entry` holds all that is known of an attempt. The other columns are there to be searched.
constexpr const char* kAttemptsSchema = R"(
  CREATE TABLE attempts (
    id INTEGER PRIMARY KEY AUTOINCREMENT, app_id TEXT, attempt_id TEXT,
    standing DEFAULT 0,  -- 0 for an only attempt, 1 for the newest of several, 2 for the others.
    start_time, end_time, duration,
    outcome, life,  -- It is running until `life`, which is 0 if it has ended, and then has `outcome`.
    user TEXT, viewers TEXT, job, name TEXT,
    updated, version TEXT, log_size, cause TEXT,
    file TEXT, database TEXT, bytes, damaged, unread, written, used, gone, unarchived,
    checksum, entry BLOB);
  CREATE UNIQUE INDEX by_id ON attempts (app_id, attempt_id);
  CREATE INDEX by_start ON attempts (start_time, outcome, life, end_time, user, viewers);
  CREATE INDEX by_user ON attempts (user, start_time, outcome, life, end_time, viewers);
  CREATE INDEX by_outcome ON attempts (outcome, start_time, life, end_time, user, viewers);
  CREATE INDEX by_life ON attempts (start_time, life, end_time, user, viewers) WHERE life > 0;
  CREATE INDEX by_job ON attempts (job, start_time);
  CREATE INDEX by_end ON attempts (end_time);
  CREATE INDEX by_duration ON attempts (duration);
  CREATE INDEX by_name ON attempts (name COLLATE NOCASE);
  CREATE INDEX by_file ON attempts (file) WHERE file != '';
  CREATE INDEX by_database ON attempts (database) WHERE database != '';
  CREATE INDEX by_written ON attempts (written);
  CREATE INDEX by_used ON attempts (used) WHERE used IS NOT NULL;
  CREATE INDEX by_gone ON attempts (gone) WHERE gone IS NOT NULL;
  CREATE INDEX by_unarchived ON attempts (id) WHERE unarchived;
  CREATE TABLE texts (block INTEGER PRIMARY KEY, lines BLOB);
  CREATE TABLE spares (name TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE stamps (folder TEXT PRIMARY KEY, stamp) WITHOUT ROWID;

  CREATE TABLE totals (attempts, bytes, damaged, unread, unarchived);
  INSERT INTO totals VALUES (0, 0, 0, 0, 0);
  CREATE TRIGGER attempt_added AFTER INSERT ON attempts BEGIN
    UPDATE totals SET attempts = attempts + 1, bytes = bytes + new.bytes,
                      damaged = damaged + new.damaged, unread = unread + new.unread,
                      unarchived = unarchived + new.unarchived;
  END;
  CREATE TRIGGER attempt_erased AFTER DELETE ON attempts BEGIN
    UPDATE totals SET attempts = attempts - 1, bytes = bytes - old.bytes,
                      damaged = damaged - old.damaged, unread = unread - old.unread,
                      unarchived = unarchived - old.unarchived;
  END;
)";

// An application's set-up logs events before its start.
constexpr Millis kLongestSetUp = 3'600'000;

std::string UriOf(const std::filesystem::path& path, Catalogue::Access access) {
  if (path.empty()) return "";
  std::string uri = "file://";
  for (const char c : std::filesystem::absolute(path).string()) {
    uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02x}", c) : std::string(1, c);
  }
  if (access != Catalogue::Access::kRead) return uri;
  // Without a log nobody is writing, and SQLite would have to create one.
  const bool has_log = StoreFolder(std::filesystem::absolute(path).parent_path()).HasCatalogueLog();
  return uri + (has_log ? "?readonly_shm=1" : "?immutable=1");
}

int FlagsOf(Catalogue::Access access) {
  if (access == Catalogue::Access::kCreate) return SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  return access == Catalogue::Access::kWrite ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
}

// SQLite reads what is cut off the last page as zeros. Only a checkpoint from its log leaves it so.
bool IsCutShort(const std::filesystem::path& path) {
  constexpr std::uintmax_t kSmallestPage = 512;
  std::error_code no_file, no_log;
  const std::uintmax_t size = std::filesystem::file_size(path, no_file);
  const std::uintmax_t log_size = std::filesystem::file_size(path.string() + "-wal", no_log);
  return !no_file && size % kSmallestPage != 0 && (no_log || log_size == 0);
}

// SQLite has no checksums of its own.
std::int64_t ChecksumOf(std::string_view bytes) {
  return static_cast<std::int32_t>(XXH3_64bits(bytes.data(), bytes.size()));
}

// Of a statement that selects "checksum, entry" first.
CatalogueEntry EntryIn(const sql::Rows& row) {
  if (ChecksumOf(row.Bytes(1)) != row.Int(0))
    throw CatalogueDamaged("a row of the catalogue is damaged");
  return Decode<CatalogueEntry>(row.Bytes(1));
}

std::vector<CatalogueEntry> EntriesIn(sql::Rows rows) {
  std::vector<CatalogueEntry> entries;
  while (rows.Next()) entries.push_back(EntryIn(rows));
  return entries;
}

std::optional<CatalogueEntry> OnlyEntryIn(sql::Rows rows) {
  return rows.Next() ? std::optional(EntryIn(rows)) : std::nullopt;
}

std::vector<std::string> TextsIn(sql::Rows rows) {
  std::vector<std::string> texts;
  while (rows.Next()) texts.emplace_back(rows.Bytes(0));
  return texts;
}

std::optional<RunPosition> DeleteRow(sql::Connection& database, const AttemptId& id) {
  std::optional<RunPosition> position;
  if (sql::Rows row =
          database.Query("SELECT start_time, id FROM attempts WHERE app_id = ? AND attempt_id = ?",
                         {id.app_id, AttemptColumn(id)});
      row.Next())
    position = {row.Int(0), row.Int(1)};
  if (position) database.Run("DELETE FROM attempts WHERE id = ?", {position->second});
  return position;
}

// Whether `part`, a log without its start, can be of `whole`.
bool FitsInto(const AttemptSummary& part, const AttemptSummary& whole) {
  if (!part.user.empty() && part.user != whole.user && part.name != whole.name) return false;
  if (part.start_time == 0) return true;
  return part.start_time >= whole.start_time - kLongestSetUp &&
         (!whole.verdict.ended || part.start_time <= whole.last_event_time);
}

}  // namespace

const std::string& LoggedIdOf(const AttemptSummary& attempt) {
  return attempt.logged_id ? *attempt.logged_id : attempt.app_id;
}

bool IsSameAttempt(const AttemptSummary& a, const AttemptSummary& b) {
  if (a.start_missing && b.start_missing) {
    return a.start_time == b.start_time ||
           WithoutInProgress(a.source.location) == WithoutInProgress(b.source.location);
  }
  if (a.start_missing) return FitsInto(a, b);
  if (b.start_missing) return FitsInto(b, a);
  return std::tie(a.attempt_id, a.start_time, a.user, a.name) ==
         std::tie(b.attempt_id, b.start_time, b.user, b.name);
}

AttemptSummary Placement::Applied(AttemptSummary summary) const {
  const std::string logged = entry ? LoggedIdOf(entry->summary) : LoggedIdOf(summary);
  summary.app_id = id.app_id;
  summary.attempt_id = id.attempt_id;
  summary.logged_id = logged == id.app_id ? std::nullopt : std::optional(logged);
  return summary;
}

AttemptSummary ListedSummary(CatalogueEntry entry) {
  if (entry.reported) entry.summary = WithReportedExit(std::move(entry.summary), *entry.reported);
  HideSecrets(entry.summary.verdict.cause);
  entry.summary.missing = entry.contents.damage;
  if (entry.evicted && entry.summary.source.deleted && entry.archived.empty()) {
    entry.summary.missing =
        "only this row is left: it was evicted for space, and then its log was deleted";
  }
  return std::move(entry.summary);
}

Millis WrittenTimeOf(const CatalogueEntry& entry) {
  const AttemptSummary& summary = entry.summary;
  if (summary.source.modified_time > 0 && summary.source.size > 0)
    return summary.source.modified_time;
  return std::max(entry.stored_time, summary.last_event_time);
}

Catalogue::Catalogue(const std::filesystem::path& path, Access access)
    : database_(UriOf(path, access), FlagsOf(access)) {
  if (access == Access::kCreate) {
    database_.RunScript("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; BEGIN");
    database_.RunScript(kAttemptsSchema);
    logs().Create();
    marks().Create();
    archive().Create();
    runs().Create();
    database_.RunScript(fmt::format("PRAGMA user_version = {}; COMMIT", kSchemaVersion).c_str());
  } else if (IsCutShort(path)) {
    throw CatalogueDamaged(path.string() + " is damaged: it is cut short");
  } else if (database_.Number("PRAGMA user_version") != kSchemaVersion) {
    throw CatalogueDamaged(path.string() + " is damaged: it is no catalogue of this format");
  }
  if (access == Access::kWrite || access == Access::kCreate) {
    database_.RunScript("PRAGMA cache_size = -24000; PRAGMA temp_store = MEMORY");
  }
  // Fewer checkpoints write the pages that every batch changes less often.
  if (access == Access::kWrite)
    database_.RunScript("PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864");
}

void Catalogue::Transact(bool durable, const std::function<void()>& work) {
  const ScopeExit forget([this] { texts_.Forget(); });
  database_.Transact(durable, [&] {
    work();
    texts_.Flush();
  });
}

void Catalogue::Publish() { database_.RunScript("PRAGMA journal_mode = WAL"); }

void Catalogue::Shrink() {
  database_.RunScript(
      "PRAGMA busy_timeout = 50; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = 60000");
}

void Catalogue::Check() {
  const std::vector<std::string> faults = TextsIn(database_.Query("PRAGMA integrity_check(1)"));
  if (faults != std::vector<std::string>{"ok"})
    throw CatalogueDamaged("the catalogue is damaged: " + faults.at(0));
  for (sql::Rows rows = database_.Query("SELECT checksum, entry FROM attempts"); rows.Next();)
    EntryIn(rows);
}

std::optional<CatalogueEntry> Catalogue::Find(const AttemptId& id) {
  return OnlyEntryIn(
      database_.Query("SELECT checksum, entry FROM attempts WHERE app_id = ? AND attempt_id = ?",
                      {id.app_id, AttemptColumn(id)}));
}

std::vector<CatalogueEntry> Catalogue::EntriesOf(std::string_view app_id) {
  std::vector<CatalogueEntry> entries =
      EntriesIn(database_.Query("SELECT checksum, entry FROM attempts WHERE app_id = ?", {app_id}));
  std::ranges::sort(entries, [](const CatalogueEntry& a, const CatalogueEntry& b) {
    return std::tie(a.summary.start_time, a.summary.attempt_id) >
           std::tie(b.summary.start_time, b.summary.attempt_id);
  });
  return entries;
}

// A log that has lost its first part says nothing of itself, but it is still where it was. Its
// location has become the one part's, if no other is left.
std::optional<CatalogueEntry> Catalogue::FindByLocation(const AttemptSummary& summary) {
  const std::string location(WithoutInProgress(summary.source.location));
  if (location == "-") return std::nullopt;
  for (const std::string& known :
       {location, location + std::string(kInProgressSuffix), std::string(FolderName(location))}) {
    const std::optional<LogRow> log = logs().Find(known);
    std::optional<CatalogueEntry> entry = log && log->attempt ? Find(*log->attempt) : std::nullopt;
    if (entry && (summary.user.empty() || LoggedIdOf(summary) == LoggedIdOf(entry->summary)) &&
        FitsInto(summary, entry->summary))
      return entry;
  }
  return std::nullopt;
}

std::vector<CatalogueEntry> Catalogue::Namesakes(const std::string& logged_id) {
  // A made-up id is the logged one, a tilde and a hash. DEL is the character after the tilde.
  return EntriesIn(database_.Query(
      "SELECT checksum, entry FROM attempts WHERE app_id = ?1 UNION ALL SELECT checksum, "
      "entry FROM attempts WHERE app_id > ?1 || '~' AND app_id < ?1 || char(127)",
      {logged_id}));
}

Placement Catalogue::Place(const AttemptSummary& summary) {
  if (auto entry = summary.start_missing ? FindByLocation(summary) : std::nullopt) {
    return {IdOf(entry->summary), entry};
  }
  const std::string& logged = LoggedIdOf(summary);
  std::map<std::string, Attempts> namesakes;
  for (CatalogueEntry& entry : Namesakes(logged)) {
    if (LoggedIdOf(entry.summary) == logged && IsSameAttempt(summary, entry.summary))
      return {IdOf(entry.summary), entry};
    namesakes[entry.summary.app_id].push_back(std::move(entry.summary));
  }
  const auto has_room = [&](const std::string& app_id) {
    return std::ranges::all_of(namesakes[app_id], [&](const AttemptSummary& other) {
      return LoggedIdOf(other) == logged && other.user == summary.user &&
             other.attempt_id != summary.attempt_id;
    });
  };
  // Its own address first, so that a copy from a backup keeps the one it was given.
  if (has_room(summary.app_id)) return {IdOf(summary)};
  for (const auto& [app_id, attempts] : namesakes) {
    const bool is_retry = summary.attempt_id && !attempts.empty() &&
                          attempts.front().name == summary.name && has_room(app_id);
    if (is_retry) return {{app_id, summary.attempt_id}};
  }
  const std::string identity =
      fmt::format("{} {} {}", summary.start_time, summary.user, summary.name);
  for (std::uint64_t seed = 0;; ++seed) {
    const auto hash =
        static_cast<std::uint32_t>(XXH3_64bits_withSeed(identity.data(), identity.size(), seed));
    const std::string app_id = fmt::format("{}~{:08x}", logged, hash);
    if (!namesakes.contains(app_id)) return {{app_id, summary.attempt_id}};
  }
}

void Catalogue::Put(const CatalogueEntry& entry, const FleetRun* totalled,
                    std::optional<Millis> due) {
  PutRow(entry, totalled, due);
  if (totalled != nullptr && entry.reported) runs().NoteOutcome(ListedSummary(entry));
  if (entry.reported || !marks().Of(entry.summary.app_id).empty()) ApplyMarks(entry.summary.app_id);
}

void Catalogue::ApplyMarks(std::string_view app_id) {
  const std::vector<Mark> all = marks().Of(app_id);
  const std::vector<CatalogueEntry> attempts = EntriesOf(app_id);
  for (CatalogueEntry entry : attempts) {
    const auto exit = ExitAmong(all, entry.summary, attempts);
    if (std::exchange(entry.reported, exit) == exit) continue;
    PutRow(entry);
    runs().NoteOutcome(ListedSummary(entry));
  }
}

void Catalogue::Displace(const std::string& app_id, const std::optional<std::string>& heir,
                         const std::function<void()>& enter) {
  Relist(EntriesOf(app_id), std::nullopt, [&] {
    if (heir) Relist(EntriesOf(*heir), app_id, [] {});
    enter();
  });
}

void Catalogue::Relist(std::vector<CatalogueEntry> entries,
                       const std::optional<std::string>& app_id,
                       const std::function<void()>& between) {
  std::vector<std::vector<LogRow>> their_logs;
  for (const CatalogueEntry& entry : entries) {
    their_logs.push_back(logs().Of(IdOf(entry.summary)));
    EraseRow(IdOf(entry.summary));
  }
  between();
  for (std::size_t i = entries.size(); i-- > 0;) {
    CatalogueEntry& entry = entries[i];
    const Placement place =
        app_id ? Placement{{*app_id, entry.summary.attempt_id}} : Place(entry.summary);
    entry.summary = place.Applied(entry.summary);
    entry.announce_again = !entry.archived.empty();
    Put(entry);
    for (LogRow& log : their_logs[i]) {
      log.attempt = place.id;
      logs().SetState(log, log.failures);
    }
  }
}

void Catalogue::PutRow(const CatalogueEntry& entry, const FleetRun* totalled,
                       std::optional<Millis> due) {
  const AttemptSummary summary = ListedSummary(entry);
  const std::string attempt_id = AttemptColumn(IdOf(summary));
  const std::string bytes = Encode(entry);
  const auto only_if = [](bool present, std::int64_t number) {
    return present ? std::optional(number) : std::nullopt;
  };
  const std::optional<Millis> end = EndOf(summary, GivenUpAt(summary));
  const bool log_has_all = entry.contents.from_log && !summary.source.deleted &&
                           !summary.source.shared && !entry.contents.cleaned;
  const bool evictable = entry.contents.damage.empty() && !entry.file.empty() &&
                         entry.database.empty() && (log_has_all || entry.IsArchived());
  // Not REPLACE, whose deletion would not fire the trigger.
  const std::optional<RunPosition> known = DeleteRow(database_, IdOf(summary));
  const std::string job = totalled != nullptr ? totalled->totals.job
                          : known             ? runs().JobAt(*known, summary.name)
                                              : DefaultJobOf(summary.name);
  // With OR FAIL, SQLite does not copy each page that it touches, to undo this statement alone.
  database_.Run(
      "INSERT OR FAIL INTO attempts VALUES (?, ?, ?, 0, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
      "?, ?, ?, "
      "?, ?, ?, ?, ?, ?, ?)",
      {only_if(known.has_value(), known.value_or(RunPosition()).second),
       summary.app_id,
       attempt_id,
       summary.start_time,
       summary.end_time,
       only_if(end.has_value(), WrappingSub(end.value_or(0), summary.start_time)),
       static_cast<std::int64_t>(FinalOutcomeOf(summary)),
       summary.end_time || summary.verdict.ended ? 0 : GivenUpAt(summary),
       summary.user,
       ViewersColumn(summary.viewers),
       JobKeyOf(job),
       summary.name,
       summary.last_updated,
       summary.spark_version,
       summary.source.size,
       summary.verdict.cause,
       entry.file,
       entry.database,
       entry.bytes,
       std::int64_t{!entry.contents.damage.empty()},
       std::int64_t{entry.IsUnread()},
       WrittenTimeOf(entry),
       only_if(evictable, std::max(WrittenTimeOf(entry), entry.used_time)),
       only_if(summary.source.deleted && !entry.contents.cleaned, entry.gone_time),
       std::int64_t{entry.database.empty() && !entry.SealedName().empty() && !entry.IsArchived()},
       ChecksumOf(bytes),
       sql::Blob{bytes}});
  const std::int64_t row = sqlite3_last_insert_rowid(database_.handle());
  texts_.Put(row, &summary);
  if (totalled != nullptr && !known) {
    runs().Add(row, entry, {summary, totalled->totals, totalled->details}, due);
  } else {
    runs().Put(row, entry, summary, job, known);
    if (totalled != nullptr) runs().PutTotals(entry, totalled, due);
  }
  RankAttempts(summary.app_id);
}

void Catalogue::Erase(const AttemptId& id, std::string_view why) {
  EraseRow(id);
  logs().Release(id, why);
}

void Catalogue::EraseRow(const AttemptId& id) {
  if (const std::optional<RunPosition> row = DeleteRow(database_, id)) {
    texts_.Put(row->second, nullptr);
    runs().Erase(*row);
  }
  RankAttempts(id.app_id);
}

void Catalogue::RankAttempts(std::string_view app_id) {
  std::vector<std::pair<std::int64_t, std::int64_t>> rows;
  for (sql::Rows found =
           database_.Query("SELECT id, standing FROM attempts INDEXED BY by_id WHERE app_id = "
                           "? ORDER BY start_time DESC, attempt_id DESC",
                           {app_id});
       found.Next();)
    rows.emplace_back(found.Int(0), found.Int(1));
  for (const auto& [row, before] : rows) {
    const std::int64_t standing = rows.size() == 1 ? 0 : row == rows.front().first ? 1 : 2;
    if (standing != before)
      database_.Run("UPDATE attempts SET standing = ? WHERE id = ?", {standing, row});
  }
}

CatalogueTotals Catalogue::Totals() {
  sql::Rows row = database_.Query(
      "SELECT attempts, bytes, damaged, (SELECT count(*) FROM attempts WHERE database != ''), "
      "unarchived FROM "
      "totals");
  if (!row.Next()) throw CatalogueDamaged("the catalogue has no totals");
  return {row.Int(0), row.Int(1), row.Int(2), row.Int(3), row.Int(4)};
}

Selection Catalogue::Select(const AttemptQuery& query) {
  Selection selection;
  database_.ReadTogether([&] { selection = SelectAttempts(database_, query); });
  return selection;
}

std::vector<std::vector<CatalogueEntry>> Catalogue::Load(std::span<const std::uint32_t> rows,
                                                         bool whole_applications) {
  std::vector<std::vector<CatalogueEntry>> loaded;
  database_.ReadTogether([&] {
    for (const std::int64_t id : rows) {
      sql::Rows row =
          database_.Query("SELECT checksum, entry, standing FROM attempts WHERE id = ?", {id});
      if (!row.Next()) continue;
      std::vector<CatalogueEntry>& entries = loaded.emplace_back();
      entries.push_back(EntryIn(row));
      if (whole_applications && row.Int(2) != 0)
        entries = EntriesOf(entries.front().summary.app_id);
    }
  });
  return loaded;
}

void Catalogue::ReadRuns(const FleetQuery& query, RunPosition& position,
                         const std::function<bool(const FleetRun&)>& visit) {
  const RunTable::Completer complete = [&](std::int64_t row, AttemptSummary& summary) {
    if (auto entry = OnlyEntryIn(
            database_.Query("SELECT checksum, entry FROM attempts WHERE id = ?", {row})))
      summary = ListedSummary(std::move(*entry));
  };
  runs().Read(query, position, RunTable::Covers(query) ? nullptr : complete, visit);
}

void Catalogue::PutEvicted(const CatalogueEntry& entry, Catalogue& from) {
  Put(entry);
  RunPosition position = kBeforeFirstRun;
  from.ReadRuns({.app_id = entry.summary.app_id, .columns = {"*"}, .with_details = true}, position,
                [&](const FleetRun& run) {
                  if (run.summary.attempt_id == entry.summary.attempt_id)
                    runs().PutTotals(entry, &run, std::nullopt);
                  return true;
                });
}

std::vector<CatalogueEntry> Catalogue::FindDue(Due due, Millis time, std::size_t offset,
                                               std::size_t limit) {
  constexpr const char* kStatements[] = {
      "SELECT checksum, entry FROM attempts WHERE database != '' ORDER BY database LIMIT ?2 OFFSET "
      "?3",
      "SELECT checksum, entry FROM attempts WHERE used IS NOT NULL ORDER BY used LIMIT ?2 OFFSET "
      "?3",
      "SELECT checksum, entry FROM attempts WHERE written < ?1 ORDER BY written LIMIT ?2 OFFSET ?3",
      "SELECT checksum, entry FROM attempts WHERE gone <= ?1 ORDER BY gone LIMIT ?2 OFFSET ?3",
      "SELECT checksum, entry FROM attempts INDEXED BY by_unarchived WHERE unarchived LIMIT ?2 "
      "OFFSET ?3"};
  return EntriesIn(
      database_.Query(kStatements[static_cast<std::size_t>(due)],
                      {time, static_cast<std::int64_t>(limit), static_cast<std::int64_t>(offset)}));
}

std::optional<CatalogueEntry> Catalogue::FindHolder(const std::string& name) {
  return OnlyEntryIn(database_.Query(
      "SELECT checksum, entry FROM attempts WHERE file = ?1 AND file != '' UNION ALL SELECT "
      "checksum, entry FROM attempts WHERE database = ?1 AND database != ''",
      {name}));
}

std::vector<std::string> Catalogue::NamesIn(const std::string& folder) {
  // '0' is the character after the slash.
  return TextsIn(database_.Query(
      "SELECT file FROM attempts WHERE file > ?1 AND file < ?2 AND file != '' UNION "
      "SELECT database FROM attempts WHERE database > ?1 AND database < ?2 AND database != '' "
      "UNION "
      "SELECT name FROM marks WHERE name > ?1 AND name < ?2 AND NOT lost UNION "
      "SELECT name FROM spares WHERE name > ?1 AND name < ?2 ORDER BY 1",
      {folder + '/', folder + '0'}));
}

std::vector<std::string> Catalogue::Spares() {
  return TextsIn(database_.Query("SELECT name FROM spares"));
}

void Catalogue::SetSpare(const std::string& name, bool is_spare) {
  database_.Run(is_spare ? "REPLACE INTO spares VALUES (?)" : "DELETE FROM spares WHERE name = ?",
                {name});
}

std::map<std::string, std::int64_t> Catalogue::Stamps() {
  std::map<std::string, std::int64_t> stamps;
  for (sql::Rows rows = database_.Query("SELECT folder, stamp FROM stamps"); rows.Next();)
    stamps.emplace(rows.Bytes(0), rows.Int(1));
  return stamps;
}

void Catalogue::SetStamp(const std::string& folder, std::int64_t stamp) {
  database_.Run("REPLACE INTO stamps VALUES (?, ?)", {folder, stamp});
}

}  // namespace afterglow
