#include "store/archive/log_table.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

#include "store/archive/catalogue_search.h"
#include "store/base/search.h"
#include "store/base/text.h"
#include "store/files/file_system.h"

namespace afterglow {
namespace {

// States are the positions of LogState: 0 is waiting, and 2 ready.
constexpr const char* kLogsSchema = R"(
  CREATE TABLE roots (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, identity TEXT DEFAULT '');
  CREATE TABLE logs (
    location TEXT UNIQUE, state DEFAULT 2, reason TEXT DEFAULT '', app_id TEXT, attempt_id TEXT,
    fingerprint TEXT DEFAULT '', modified DEFAULT 0, root DEFAULT 0, failures DEFAULT 0,
    key DEFAULT 0, version DEFAULT 0, in_progress DEFAULT 0, retry DEFAULT 0, size DEFAULT 0,
    lot DEFAULT 0, unfinished DEFAULT 0, begun DEFAULT 0);
  CREATE INDEX logs_by_file ON logs (root, key, version, modified, in_progress, retry) WHERE root != 0;
  CREATE INDEX logs_unowned ON logs (location) WHERE root = 0;
  CREATE INDEX logs_by_attempt ON logs (app_id);
  CREATE INDEX logs_waiting ON logs (modified, lot, in_progress) WHERE state = 0 AND root != 0;
  CREATE INDEX logs_by_state ON logs (state, location) WHERE state != 2;

  CREATE TABLE log_totals (state INTEGER PRIMARY KEY, logs);
  CREATE TRIGGER log_added AFTER INSERT ON logs WHEN new.root != 0 BEGIN
    UPDATE log_totals SET logs = logs + 1 WHERE state = new.state;
  END;
  CREATE TRIGGER log_changed AFTER UPDATE OF state, root ON logs BEGIN
    UPDATE log_totals SET logs = logs - 1 WHERE state = old.state AND old.root != 0;
    UPDATE log_totals SET logs = logs + 1 WHERE state = new.state AND new.root != 0;
  END;
  CREATE TRIGGER log_erased AFTER DELETE ON logs WHEN old.root != 0 BEGIN
    UPDATE log_totals SET logs = logs - 1 WHERE state = old.state;
  END;
)";
static_assert(static_cast<int>(LogState::kWaiting) == 0 && static_cast<int>(LogState::kReady) == 2);

// Databricks' logs, and copies being made, grow with no sign of it in their names.
constexpr Millis kWrittenLately = 3'600'000;

std::int64_t StateColumn(LogState state) { return static_cast<std::int64_t>(state); }

std::size_t StateIn(const sql::Rows& row, int column) {
  const auto state = static_cast<std::size_t>(row.Int(column));
  if (state >= LogCounts().size())
    throw CatalogueDamaged("a log's row in the catalogue is damaged");
  return state;
}

// Of a statement that selects "*, app_id IS NOT NULL" from the logs.
std::vector<LogRow> LogsIn(sql::Rows rows) {
  constexpr int kHasAttempt = 17;
  std::vector<LogRow> logs;
  while (rows.Next()) {
    LogRow log{{std::string(rows.Bytes(0)), static_cast<LogState>(StateIn(rows, 1)),
                std::string(rows.Bytes(2))},
               std::string(rows.Bytes(5)),
               rows.Int(6),
               rows.Int(7),
               rows.Int(8),
               rows.Int(10),
               rows.Int(13),
               rows.Int(15),
               rows.Int(16)};
    if (rows.Int(kHasAttempt) != 0) log.attempt = AttemptId{std::string(rows.Bytes(3))};
    if (log.attempt && !rows.Bytes(4).empty()) log.attempt->attempt_id = rows.Bytes(4).substr(1);
    logs.push_back(std::move(log));
  }
  return logs;
}

sql::Value AppIdOf(const SeenLog& log) {
  return log.attempt ? sql::Value(log.attempt->app_id) : sql::Value(std::optional<std::int64_t>());
}

}  // namespace

std::int64_t Shard::LotOf(std::string_view name) {
  name = WithoutInProgress(name.substr(0, name.find('~', name.rfind('/') + 1)));
  return static_cast<std::uint32_t>(XXH3_64bits(name.data(), name.size()));
}

void LogTable::Create() {
  database_.RunScript(kLogsSchema);
  for (std::int64_t state = 0; state < std::ssize(LogCounts()); ++state)
    database_.Run("INSERT INTO log_totals VALUES (?, 0)", {state});
}

std::optional<LogRow> LogTable::Find(std::string_view location) {
  std::vector<LogRow> logs = LogsIn(
      database_.Query("SELECT *, app_id IS NOT NULL FROM logs WHERE location = ?", {location}));
  return logs.empty() ? std::nullopt : std::optional(std::move(logs.front()));
}

std::vector<LogRow> LogTable::Of(const AttemptId& id) {
  return LogsIn(database_.Query("SELECT *, 1 FROM logs WHERE app_id = ? AND attempt_id = ?",
                                {id.app_id, AttemptColumn(id)}));
}

std::vector<LogRow> LogTable::OfApplication(std::string_view app_id) {
  return LogsIn(database_.Query("SELECT *, 1 FROM logs WHERE app_id = ?", {app_id}));
}

void LogTable::NoteReading(const LogSource& source, const AttemptId& id, bool whole) {
  if (source.location.empty() || source.location == "-") return;
  database_.Run(
      R"(INSERT INTO logs (location, app_id, attempt_id, fingerprint, modified)
         VALUES (?1, ?2, ?3, ?4, ?5)
         ON CONFLICT DO UPDATE SET app_id = ?2, attempt_id = ?3, fingerprint = ?4)",
      {source.location, id.app_id, AttemptColumn(id), whole ? source.fingerprint : "",
       source.modified_time});
}

void LogTable::NoteForeignReading(const LogSource& source, const AttemptId& id, bool whole) {
  if (source.location.empty() || source.location == "-") return;
  database_.Run(
      R"(INSERT OR FAIL INTO logs (location, app_id, attempt_id, fingerprint, modified)
         VALUES (?1, ?2, ?3, ?4, ?5)
         ON CONFLICT DO UPDATE SET app_id = ?2, attempt_id = ?3, fingerprint = ?4,
           reason = iif(state = ?7, '', reason), state = iif(state IN (0, ?7) AND ?4 != '', 2, state)
         WHERE root = 0 OR (modified = ?5 AND size = ?6))",
      {source.location, id.app_id, AttemptColumn(id), whole ? source.fingerprint : "",
       source.modified_time, source.size, StateColumn(LogState::kSkipped)});
}

void LogTable::PassOver(const LogSource& source, std::string_view why) {
  database_.Run(
      "INSERT INTO logs (location, state, reason, fingerprint) VALUES (?1, ?2, ?3, ?4) "
      "ON CONFLICT DO UPDATE SET fingerprint = ?4 WHERE app_id IS NULL",
      {source.location, StateColumn(LogState::kSkipped), why, source.fingerprint});
}

void LogTable::Unread(const AttemptId& id, LogState state) {
  database_.Run(
      "UPDATE logs SET fingerprint = '', state = iif(state = 2, ?, state) WHERE app_id = ? AND "
      "attempt_id = ?",
      {StateColumn(state), id.app_id, AttemptColumn(id)});
}

void LogTable::Release(const AttemptId& id, std::string_view why) {
  database_.Run("DELETE FROM logs WHERE app_id = ? AND attempt_id = ? AND +root = 0",
                {id.app_id, AttemptColumn(id)});
  database_.Run(
      "UPDATE logs SET state = ?1, reason = iif(state = ?1, reason, ?2), fingerprint = '', "
      "app_id = NULL, retry = 0 WHERE app_id = ?3 AND attempt_id = ?4",
      {StateColumn(LogState::kSkipped), why, id.app_id, AttemptColumn(id)});
}

std::vector<LogTable::Root> LogTable::Restart(std::span<const std::string> roots) {
  std::vector<Root> numbered;
  for (const std::string& name : roots) {
    database_.Run("INSERT OR IGNORE INTO roots (name) VALUES (?)", {name});
    sql::Rows row = database_.Query("SELECT id, identity FROM roots WHERE name = ?", {name});
    if (row.Next()) numbered.push_back({row.Int(0), std::string(row.Bytes(1))});
  }
  std::vector<std::int64_t> others;
  for (sql::Rows rows = database_.Query("SELECT id FROM roots"); rows.Next();) {
    if (std::ranges::count(numbered, rows.Int(0), &Root::id) == 0) others.push_back(rows.Int(0));
  }
  for (const std::int64_t root : others) {
    database_.Run("DELETE FROM logs WHERE root = ? AND root != 0 AND app_id IS NULL", {root});
    database_.Run("UPDATE logs SET root = 0 WHERE root = ? AND root != 0", {root});
    database_.Run("DELETE FROM roots WHERE id = ?", {root});
  }
  database_.Run("UPDATE logs SET retry = 1 WHERE state = ? AND state != 2",
                {StateColumn(LogState::kFailed)});
  for (const LogState state : {LogState::kReading, LogState::kFollowing}) {
    database_.Run("UPDATE logs SET state = 0 WHERE state = ? AND state != 2", {StateColumn(state)});
  }
  return numbered;
}

void LogTable::SetIdentity(const Root& root) {
  database_.Run("UPDATE roots SET identity = ? WHERE id = ?", {root.identity, root.id});
}

std::vector<KnownFile> LogTable::FilesOf(std::int64_t root, Millis now) {
  std::vector<KnownFile> files;
  sql::Rows rows = database_.Query(
      "SELECT key, version, CASE WHEN retry BETWEEN 1 AND ?2 THEN 2 ELSE in_progress OR retry OR "
      "modified > ?3 END "
      "FROM logs WHERE root = ?1 AND root != 0 ORDER BY key",
      {root, now, now - kWrittenLately});
  while (rows.Next()) {
    const std::int64_t key = rows.Int(0);
    if (files.empty() || files.back().key != key) files.push_back({{key, rows.Int(1)}});
    const std::int64_t urgency = rows.Int(2);
    files.back().may_change |= urgency > 0;
    files.back().is_due |= urgency > 1;
  }
  return files;
}

std::vector<LogRow> LogTable::InFile(std::int64_t root, std::int64_t key) {
  return LogsIn(database_.Query(
      "SELECT *, app_id IS NOT NULL FROM logs WHERE root = ? AND root != 0 AND key = ?",
      {root, key}));
}

std::vector<LogRow> LogTable::Unowned(const std::string& folder) {
  std::vector<LogRow> logs =
      LogsIn(database_.Query("SELECT *, app_id IS NOT NULL FROM logs INDEXED BY logs_unowned WHERE "
                             "root = 0 AND location >= ? AND location < ?",
                             {folder, folder + '\xff'}));
  std::erase_if(logs, [&](const LogRow& log) { return !IsUnder(log.location, folder); });
  return logs;
}

void LogTable::Put(const LogRow& log, FileVersion file, bool in_progress, Millis retry_time) {
  database_.Run(
      R"(INSERT INTO logs VALUES (?1, ?2, ?3, ?4, ?5, '', ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, 0, 0)
         ON CONFLICT DO UPDATE SET state = ?2, reason = ?3, app_id = ?4, attempt_id = ?5,
           modified = ?6, root = ?7, failures = ?8, key = ?9, version = ?10, in_progress = ?11,
           retry = ?12, size = ?13, lot = ?14)",
      {log.location, StateColumn(log.state), log.reason, AppIdOf(log),
       AttemptColumn(log.attempt.value_or(AttemptId())), log.modified_time, log.root, log.failures,
       file.key, file.version, std::int64_t{in_progress}, retry_time, log.size,
       Shard::LotOf(log.attempt ? log.attempt->app_id : log.location)});
}

void LogTable::SetState(const SeenLog& log, std::int64_t failures, Millis retry_time) {
  database_.Run(
      "UPDATE logs SET state = ?, reason = ?, app_id = ?, attempt_id = ?, failures = ?, retry = ? "
      "WHERE location = ?",
      {StateColumn(log.state), log.reason, AppIdOf(log),
       AttemptColumn(log.attempt.value_or(AttemptId())), failures, retry_time, log.location});
}

void LogTable::BeginReading(std::string_view location, Millis now) {
  database_.Run("UPDATE logs SET unfinished = unfinished + 1, begun = ? WHERE location = ?",
                {now, location});
}

void LogTable::EndReading(std::string_view location) {
  database_.Run("UPDATE logs SET unfinished = 0 WHERE location = ?", {location});
}

void LogTable::Erase(std::string_view location) {
  database_.Run("DELETE FROM logs WHERE location = ?", {location});
}

std::vector<LogRow> LogTable::Waiting(std::size_t limit, Shard shard, Millis now) {
  return LogsIn(database_.Query(
      "SELECT *, app_id IS NOT NULL FROM logs INDEXED BY logs_waiting WHERE state "
      "= 0 AND root != 0 AND (lot % ? = ? OR (in_progress AND modified > ?)) ORDER BY modified "
      "DESC LIMIT ?",
      {shard.count, shard.index, now - kWrittenLately, static_cast<std::int64_t>(limit)}));
}

std::vector<LogRow> LogTable::ReadyBefore(Millis time, std::string_view after, std::size_t limit) {
  return LogsIn(database_.Query(
      "SELECT *, 1 FROM logs WHERE location > ? AND +state = 2 AND +root != 0 AND +app_id IS NOT "
      "NULL AND modified < ? ORDER BY location LIMIT ?",
      {after, time, static_cast<std::int64_t>(limit)}));
}

LogCounts LogTable::Counts() {
  LogCounts counts = {};
  for (sql::Rows rows = database_.Query("SELECT state, logs FROM log_totals"); rows.Next();)
    counts[StateIn(rows, 0)] = rows.Int(1);
  return counts;
}

LogPage LogTable::Search(const LogQuery& query) {
  const SearchWords words(query.text);
  Condition condition;
  condition.And("+root != 0");
  for (const std::string& word : words.folded())
    condition.And("instr(folded(location || ' ' || reason || ' ' || ifnull(app_id, '')), ?)",
                  {word});
  if (query.viewer != nullptr) {
    Condition visible;
    visible.AndVisibleTo(*query.viewer);
    condition.And(
        fmt::format("(app_id, attempt_id) IN (SELECT app_id, attempt_id FROM attempts WHERE {})",
                    visible.Text()),
        visible.arguments());
  }

  LogPage page;
  if (words.empty() && query.viewer == nullptr) {
    page.by_state = Counts();
  } else {
    sql::Rows rows = database_.QueryOnce(
        fmt::format("SELECT state, count(*) FROM logs WHERE {} GROUP BY +state", condition.Text()),
        condition.arguments());
    while (rows.Next()) page.by_state[StateIn(rows, 0)] = rows.Int(1);
  }
  std::vector<std::size_t> states;
  for (std::size_t state = 0; state < page.by_state.size(); ++state) {
    const bool wanted =
        query.states.empty() || std::ranges::count(query.states, static_cast<LogState>(state)) > 0;
    if (wanted && page.by_state[state] > 0) states.push_back(state);
    if (wanted) page.total += page.by_state[state];
  }
  condition.And(fmt::format("state IN ({})", fmt::join(states, ",")));
  if (std::ranges::count(states, StateColumn(LogState::kReady)) == 0) condition.And("state != 2");
  std::vector<sql::Value> arguments = condition.arguments();
  if (!words.empty()) arguments.emplace_back(Trimmed(query.text));
  for (LogRow& log : LogsIn(database_.QueryOnce(
           fmt::format("SELECT *, app_id IS NOT NULL FROM logs WHERE {} "
                       "ORDER BY {}location LIMIT {} OFFSET {}",
                       condition.Text(), words.empty() ? "" : "app_id IS ? DESC, ", query.limit,
                       query.offset),
           arguments))) {
    page.logs.push_back(std::move(log));
  }
  return page;
}

}  // namespace afterglow
