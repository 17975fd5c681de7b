#include "store/archive/run_table.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

#include "store/archive/catalogue_search.h"
#include "store/model/error_text.h"
#include "store/schema/codec.h"

namespace afterglow {
namespace {

using FieldPlace = std::variant<bool*, std::int64_t*, std::string*, std::optional<std::int64_t>*,
                                std::optional<double>*, std::optional<std::string>*>;

// A column of the row, and where a FleetRun has its value.
struct RunField {
  std::string_view name;
  FieldPlace place;
};
using RunFields = std::vector<RunField>;

// What OutcomeOf() and EndOf() need, which is always read.
RunFields OutcomeFields(AttemptSummary& attempt) {
  Verdict& verdict = attempt.verdict;
  return {{"start_time", &attempt.start_time},
          {"end_time", &attempt.end_time},
          {"last_event_time", &attempt.last_event_time},
          {"failed", &verdict.failed}};
}

// What they need too of an attempt that has no end.
RunFields SilenceFields(Verdict& verdict) {
  return {{"ended", &verdict.ended},
          {"last_growth_time", &verdict.last_growth_time},
          {"silence_limit", &verdict.silence_limit},
          {"ends_silently", &verdict.ends_silently}};
}

// These two have the names of tables::Applications().
RunFields NameFields(AttemptSummary& attempt) {
  return {{"app_id", &attempt.app_id},
          {"attempt_id", &attempt.attempt_id},
          {"name", &attempt.name},
          {"user", &attempt.user},
          {"spark_version", &attempt.spark_version},
          {"cause", &attempt.verdict.cause}};
}

RunFields TotalFields(RunTotals& totals) {
  return {{"job", &totals.job},
          {"core_hours", &totals.core_hours},
          {"busy_core_hours", &totals.busy_core_hours},
          {"wasted_core_hours", &totals.wasted_core_hours},
          {"memory_gb_hours", &totals.memory_gb_hours},
          {"wasted_gb_hours", &totals.wasted_gb_hours},
          {"cause_group", &totals.cause_group},
          {"rules", &totals.rules},
          {"queue", &totals.queue},
          {"tags", &totals.tags},
          {"peak_heap_bytes", &totals.peak_heap_bytes},
          {"input_bytes", &totals.input_bytes},
          {"output_bytes", &totals.output_bytes},
          {"shuffle_read_bytes", &totals.shuffle_read_bytes},
          {"shuffle_write_bytes", &totals.shuffle_write_bytes},
          {"disk_bytes_spilled", &totals.disk_bytes_spilled}};
}

RunFields operator+(RunFields fields, const RunFields& more) {
  fields.insert(fields.end(), more.begin(), more.end());
  return fields;
}

RunFields SummaryFields(AttemptSummary& attempt) {
  return OutcomeFields(attempt) + SilenceFields(attempt.verdict) + NameFields(attempt);
}

// `pattern` for each field's name, with commas between.
std::string ListOf(const RunFields& fields, std::string_view pattern = "{}") {
  std::string list;
  for (const RunField& field : fields)
    list += (list.empty() ? "" : ", ") + fmt::format(fmt::runtime(pattern), field.name);
  return list;
}

std::vector<sql::Value> ValuesOf(const RunFields& fields, std::initializer_list<sql::Value> more) {
  std::vector<sql::Value> values;
  values.reserve(fields.size() + more.size());
  for (const RunField& field : fields)
    std::visit([&](const auto* place) { values.emplace_back(*place); }, field.place);
  values.insert(values.end(), more);
  return values;
}

struct FieldReader {
  const sql::Rows& row;
  int column;

  void operator()(bool* flag) const { *flag = row.Int(column) != 0; }
  void operator()(std::int64_t* number) const { *number = row.Int(column); }
  void operator()(double* number) const { *number = row.Real(column); }
  void operator()(std::string* text) const { text->assign(row.Bytes(column)); }
  template <class Value>
  void operator()(std::optional<Value>* maybe) const {
    row.IsNull(column) ? maybe->reset() : (*this)(*maybe ? &**maybe : &maybe->emplace());
  }
};

void ReadFields(const sql::Rows& row, int column, const RunFields& fields) {
  for (const RunField& field : fields) std::visit(FieldReader{row, column++}, field.place);
}

bool Asks(const FleetQuery& query, std::string_view column) {
  return std::ranges::any_of(
      query.columns, [&](const std::string& each) { return each == column || each == "*"; });
}

RunDetails DetailsIn(const sql::Rows& row, int column) {
  try {
    return row.IsNull(column) ? RunDetails() : Decode<RunDetails>(row.Bytes(column));
  } catch (const StoreDamaged&) {
    throw CatalogueDamaged("a row of the catalogue is damaged");
  }
}

// Changes with the attempt's records, or is absent if it has none. A file is named by its bytes.
std::optional<std::int64_t> BasisOf(const CatalogueEntry& entry) {
  if (!entry.IsStoredOrArchived()) return std::nullopt;
  const std::string names = entry.SealedName() + ' ' + entry.database;
  return static_cast<std::int32_t>(XXH3_64bits(names.data(), names.size()));
}

Condition RunConditionOf(const FleetQuery& query, RunPosition position) {
  Condition condition;
  if (query.before) position = std::min(position, {*query.before, 0});
  // Otherwise SQLite would rather sweep the rows than look the few up.
  const bool is_narrow = query.app_id || query.job;
  condition.And(is_narrow ? "(+start_time, +id) < (?, ?)" : "(start_time, id) < (?, ?)",
                {position.first, position.second});
  if (query.since)
    condition.And(is_narrow ? "+start_time >= ?" : "start_time >= ?", {*query.since});
  if (query.app_id)
    condition.And("(start_time, id) IN (SELECT start_time, id FROM attempts WHERE app_id = ?)",
                  {*query.app_id});
  if (query.job)
    condition.And("(start_time, id) IN (SELECT start_time, id FROM attempts WHERE job = ?)",
                  {JobKeyOf(*query.job)});
  if (query.user) condition.And("user = ?", {*query.user});
  if (query.stored_only) condition.And("NOT unread");
  if (query.viewer != nullptr) condition.AndVisibleTo(*query.viewer);
  return condition;
}

}  // namespace

void RunTable::Create() {
  FleetRun run;
  // `due` is the time from which it wants totals, if it does.
  database_.RunScript(fmt::format(R"(
      CREATE TABLE runs (id INTEGER, start_time INTEGER, {}, viewers, unread, basis, due, PRIMARY KEY (start_time, id)) WITHOUT ROWID;
      CREATE INDEX runs_due ON runs (start_time, due) WHERE due >= 0;
      CREATE INDEX runs_unheard_of ON runs (start_time, due) WHERE due < 0;
      CREATE TABLE run_details (id INTEGER PRIMARY KEY, details BLOB);
      CREATE TABLE totalling (version, job_key, job_pattern);
      INSERT INTO totalling VALUES (0, '', ''))",
                                  ListOf(SummaryFields(run.summary) + TotalFields(run.totals))
                                      .substr(std::string_view("start_time, ").size()))
                          .c_str());
}

void RunTable::Put(std::int64_t row, const CatalogueEntry& entry, AttemptSummary listed,
                   const std::string& job, std::optional<RunPosition> old) {
  const std::optional<std::int64_t> basis = BasisOf(entry);
  if (!old)
    return Add(row, entry, {std::move(listed), {.job = job}},
               basis ? std::optional<Millis>(0) : std::nullopt);
  const RunFields fields = SummaryFields(listed);
  const std::string viewers = ViewersColumn(listed.viewers);
  static const std::string update = fmt::format(
      "UPDATE runs SET {}, viewers = ?, unread = ?, job = ?, "
      "due = iif(basis IS ?{}, due, 0), basis = ?{} WHERE start_time = ? AND id = ?",
      ListOf(fields, "{} = ?"), fields.size() + 4, fields.size() + 4);
  database_
      .Query(update.c_str(), ValuesOf(fields, {viewers, std::int64_t{entry.IsUnread()}, job, basis,
                                               old->first, row}))
      .Next();
}

void RunTable::Add(std::int64_t row, const CatalogueEntry& entry, FleetRun run,
                   std::optional<Millis> due) {
  const RunFields fields = SummaryFields(run.summary) + TotalFields(run.totals);
  const std::string viewers = ViewersColumn(run.summary.viewers);
  static const std::string insert = fmt::format(
      "INSERT OR FAIL INTO runs ({}, viewers, unread, basis, due, id) VALUES ({}, ?, ?, ?, ?, ?)",
      ListOf(fields), ListOf(fields, "?"));
  database_
      .Query(insert.c_str(),
             ValuesOf(fields, {viewers, std::int64_t{entry.IsUnread()}, BasisOf(entry), due, row}))
      .Next();
  if (run.totals.core_hours)
    database_.Run("REPLACE INTO run_details VALUES (?, ?)", {row, sql::Blob{Encode(run.details)}});
}

void RunTable::Erase(RunPosition position) {
  database_.Run("DELETE FROM runs WHERE start_time = ? AND id = ?",
                {position.first, position.second});
  database_.Run("DELETE FROM run_details WHERE id = ?", {position.second});
}

std::string RunTable::JobAt(RunPosition position, std::string_view application_name) {
  sql::Rows row = database_.Query(
      "SELECT job FROM runs WHERE start_time = ? AND id = ? AND core_hours IS NOT NULL",
      {position.first, position.second});
  return row.Next() ? std::string(row.Bytes(0)) : DefaultJobOf(application_name);
}

bool RunTable::Covers(const FleetQuery& query) {
  FleetRun run;
  const RunFields fields = NameFields(run.summary) + TotalFields(run.totals);
  return std::ranges::all_of(query.columns, [&](const std::string& column) {
    return std::ranges::count(fields, column, &RunField::name) > 0 || column == "outcome" ||
           column == "status" || column == "duration_ms" || column == "start_epoch_ms" ||
           column == "end_epoch_ms";
  });
}

void RunTable::Read(const FleetQuery& query, RunPosition& position, const Completer& complete,
                    const std::function<bool(const FleetRun&)>& visit) {
  FleetRun run;
  RunFields fields = NameFields(run.summary) + TotalFields(run.totals);
  std::erase_if(fields, [&](const RunField& field) {
    return !Asks(query, field.name) && !(field.name == "cause" && Asks(query, "cause_group"));
  });
  fields = OutcomeFields(run.summary) + fields;
  const RunFields silence = SilenceFields(run.summary.verdict);
  const Condition condition = RunConditionOf(query, position);
  sql::Rows rows = database_.QueryOnce(
      fmt::format(
          "SELECT id, {}, {}{} FROM runs WHERE {} ORDER BY start_time DESC, id DESC",
          ListOf(fields), ListOf(silence),
          query.with_details ? ", (SELECT details FROM run_details d WHERE d.id = runs.id)" : "",
          condition.Text()),
      condition.arguments());
  const int after_fields = static_cast<int>(fields.size()) + 1;
  const int details = after_fields + static_cast<int>(silence.size());
  for (bool wanted = true; wanted && rows.Next();) {
    ReadFields(rows, 1, fields);
    if (run.summary.end_time) {
      run.summary.verdict.ends_silently = false;
    } else {
      ReadFields(rows, after_fields, silence);
    }
    if (query.with_details) run.details = DetailsIn(rows, details);
    const RunPosition reached = {run.summary.start_time, rows.Int(0)};
    if (complete) complete(reached.second, run.summary);
    position = reached;
    wanted = visit(run);
  }
}

RunTotals RunTable::TotalsOf(const AttemptId& id) {
  RunTotals totals;
  const RunFields fields = TotalFields(totals);
  static const std::string select = fmt::format(
      "SELECT {} FROM runs WHERE (start_time, id) = (SELECT start_time, id FROM attempts WHERE "
      "app_id = ? AND attempt_id = ?)",
      ListOf(fields));
  if (sql::Rows row = database_.Query(select.c_str(), {id.app_id, AttemptColumn(id)}); row.Next())
    ReadFields(row, 0, fields);
  return totals;
}

std::optional<FleetRun> RunTable::Totalled(const AttemptSummary& attempt, Millis now) {
  const AttemptId id = IdOf(attempt);
  sql::Rows row = database_.Query(
      "SELECT details FROM runs JOIN run_details USING (id) WHERE (start_time, id) = (SELECT "
      "start_time, id FROM "
      "attempts WHERE app_id = ? AND attempt_id = ?) AND (due IS NULL OR due = ? OR due > ?)",
      {id.app_id, AttemptColumn(id), kUnheardOf, now});
  if (!row.Next()) return std::nullopt;
  return FleetRun{attempt, TotalsOf(id), DetailsIn(row, 0)};
}

void RunTable::NoteOutcome(const AttemptSummary& listed) {
  database_.Run(
      "UPDATE runs SET cause_group = ?, due = iif(due >= 0, 0, ?) WHERE (start_time, id) = "
      "(SELECT start_time, id FROM attempts WHERE app_id = ? AND attempt_id = ?)",
      {CauseGroupOf(listed.verdict.cause), kUnheardOf, listed.app_id, AttemptColumn(IdOf(listed))});
}

JobRule RunTable::job_rule() {
  sql::Rows row = database_.Query("SELECT job_key, job_pattern FROM totalling");
  if (!row.Next()) throw CatalogueDamaged("the catalogue has no rule for jobs");
  return {std::string(row.Bytes(0)), std::string(row.Bytes(1))};
}

bool RunTable::Follows(const JobRule& rule) {
  return database_.Number("SELECT version = ? AND job_key = ? AND job_pattern = ? FROM totalling",
                          {kTotalsVersion, rule.key(), rule.pattern()}) == 1;
}

void RunTable::Follow(const JobRule& rule) {
  database_.Run("UPDATE totalling SET version = ?, job_key = ?, job_pattern = ?",
                {kTotalsVersion, rule.key(), rule.pattern()});
  database_.Run("UPDATE runs SET due = 0 WHERE due IS NOT 0");
}

std::vector<std::uint32_t> RunTable::Due(Millis now, std::size_t limit, bool for_observer) {
  std::vector<std::uint32_t> due;
  const auto add = [&](const char* statement) {
    for (sql::Rows rows =
             database_.Query(statement, {now, static_cast<std::int64_t>(limit - due.size())});
         rows.Next();)
      due.push_back(static_cast<std::uint32_t>(rows.Int(0)));
  };
  if (for_observer)
    add("SELECT id FROM runs INDEXED BY runs_unheard_of WHERE due < 0 ORDER BY start_time DESC "
        "LIMIT ?2");
  add("SELECT id FROM runs INDEXED BY runs_due WHERE due >= 0 AND due <= ?1 ORDER BY start_time "
      "DESC LIMIT ?2");
  return due;
}

void RunTable::PutTotals(const CatalogueEntry& entry, const FleetRun* run,
                         std::optional<Millis> due_again) {
  const AttemptSummary& summary = entry.summary;
  const std::optional<std::int64_t> row = database_.Number(
      "UPDATE runs SET due = ? WHERE basis IS ? AND (start_time, id) = (SELECT start_time, id FROM "
      "attempts WHERE app_id = ? AND attempt_id = ?) RETURNING id",
      {due_again, BasisOf(entry), summary.app_id, AttemptColumn(IdOf(summary))});
  if (!row || run == nullptr) return;
  RunTotals totals = run->totals;
  const RunFields fields = TotalFields(totals);
  static const std::string update = fmt::format(
      "UPDATE runs SET {} WHERE (start_time, id) = (SELECT start_time, id FROM attempts WHERE id = "
      "?)",
      ListOf(fields, "{} = ?"));
  database_.Query(update.c_str(), ValuesOf(fields, {row})).Next();
  database_.Run("UPDATE attempts SET job = ?1 WHERE id = ?2 AND job != ?1",
                {JobKeyOf(totals.job), row});
  const std::string details = Encode(run->details);
  database_.Run("REPLACE INTO run_details VALUES (?, ?)", {row, sql::Blob{details}});
}

}  // namespace afterglow
