#include "store/archive/catalogue_search.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <cstring>

#include "store/base/search.h"
#include "store/base/text.h"
#include "store/model/job_identity.h"

namespace afterglow {
namespace {

// Up to this many rows are fetched and sorted. More are picked out while walking an index in order.
constexpr std::size_t kFewRows = 5000;

class TextMatches {
 public:
  TextMatches(sql::Connection& database, const AttemptFilter& filter)
      : words_(filter.text), name_(Searchable(filter.name)), id_(Searchable(filter.id)) {
    std::string_view longest = name_.size() > id_.size() ? name_ : id_;
    for (const std::string& word : words_.folded()) {
      if (word.size() > longest.size()) longest = word;
    }
    for (sql::Rows blocks = database.Query("SELECT block, lines FROM texts"); blocks.Next();) {
      Search(blocks.Bytes(1), blocks.Int(0) * kRowsInTextBlock, longest);
    }
  }

  std::size_t count() const { return count_; }

  void Restrict(Condition& condition) const {
    count_ <= kFewRows ? condition.And(fmt::format("id IN ({})", fmt::join(first_, ",")))
                       : condition.And("has_bit(?, id)", {sql::Blob{bits_}});
  }

 private:
  void Search(std::string_view lines, std::int64_t row, std::string_view word) {
    while (const void* found = memmem(lines.data(), lines.size(), word.data(), word.size())) {
      std::size_t at = static_cast<const char*>(found) - lines.data();
      std::size_t end = lines.find('\n');
      for (; end < at; end = lines.find('\n'), ++row) {
        lines.remove_prefix(end + 1);
        at -= end + 1;
      }
      if (end == std::string_view::npos)
        throw CatalogueDamaged("the catalogue's texts are damaged");
      if (Admits(lines.substr(0, end), word)) Add(row);
      lines.remove_prefix(end + 1);
      ++row;
    }
  }

  bool Admits(std::string_view line, std::string_view found) const {
    const auto has = [](std::string_view field, const std::string& part) {
      return field.find(part) != std::string_view::npos;
    };
    const auto is_in_line = [&](const std::string& word) {
      return word.data() == found.data() || has(line, word);
    };
    return std::ranges::all_of(words_.folded(), is_in_line) &&
           (name_.empty() || has(line.substr(0, line.find('\t')), name_)) &&
           (id_.empty() || has(line.substr(line.rfind('\t') + 1), id_));
  }

  void Add(std::int64_t row) {
    if (++count_ <= kFewRows) first_.push_back(row);
    const auto byte = static_cast<std::size_t>(row / 8);
    if (byte >= bits_.size()) bits_.resize(2 * byte + 1);
    bits_[byte] |= static_cast<char>(1 << row % 8);
  }

  const SearchWords words_;
  const std::string name_;
  const std::string id_;
  std::size_t count_ = 0;
  std::vector<std::int64_t> first_;
  std::string bits_;
};

std::string IsOutcome(Outcome outcome, Millis now) {
  if (outcome == Outcome::kRunning) return fmt::format("life > 0 AND life > {}", now);
  return fmt::format("outcome = {} AND life <= {}", static_cast<int>(outcome), now);
}

// All but the texts and the viewer.
Condition ConditionOf(const AttemptFilter& filter) {
  Condition condition;
  if (!filter.user.empty()) condition.And("user = ?", {filter.user});
  if (filter.job) condition.And("job = ?", {JobKeyOf(*filter.job)});
  if (filter.queue)
    condition.And(
        "EXISTS (SELECT 1 FROM runs WHERE runs.start_time = attempts.start_time AND runs.id = "
        "attempts.id AND queue = ?)",
        {*filter.queue});
  if (filter.since) condition.And("start_time >= ?", {*filter.since});
  if (filter.before) condition.And("start_time < ?", {*filter.before});
  if (filter.ended)
    condition.And("end_time IS NULL OR end_time BETWEEN ? AND ?",
                  {filter.ended->first, filter.ended->second});
  const auto wants = [&](AppStatus status) {
    return std::ranges::count(filter.statuses, status) > 0;
  };
  if (wants(AppStatus::kCompleted) != wants(AppStatus::kRunning)) {
    condition.And(wants(AppStatus::kCompleted) ? "end_time IS NOT NULL" : "end_time IS NULL");
  }
  std::vector<std::string> outcomes;
  for (std::size_t i = 0; i < kEnumNames<Outcome>.size(); ++i) {
    const auto outcome = static_cast<Outcome>(i);
    if (std::ranges::count(filter.outcomes, outcome) > 0)
      outcomes.push_back(IsOutcome(outcome, filter.now));
  }
  if (!outcomes.empty()) condition.And(fmt::format("{}", fmt::join(outcomes, " OR ")));
  return condition;
}

// The index that leaves the fewest rows to look at. Each has every column that pages filter by.
std::string_view IndexToFilter(const AttemptFilter& filter) {
  if (filter.job) return "by_job";
  if (!filter.user.empty()) return "by_user";
  if (filter.statuses == std::vector{AppStatus::kRunning}) return "by_end";
  if (filter.outcomes.size() == 1)
    return filter.outcomes[0] == Outcome::kRunning ? "by_life" : "by_outcome";
  return "by_start";
}

struct Ordering {
  std::string key;
  std::string_view index;  // That has the rows in this order, if any has.
};

Ordering OrderingOf(AttemptField field, Millis now) {
  const std::string running = IsOutcome(Outcome::kRunning, now);
  switch (field) {
    case AttemptField::kId:
      return {"", "by_id"};
    case AttemptField::kName:
      return {"name COLLATE NOCASE", "by_name"};
    case AttemptField::kUser:
      return {"user COLLATE NOCASE"};
    case AttemptField::kStatus:
      return {"end_time IS NULL"};
    case AttemptField::kStartTime:
      return {"start_time", "by_start"};
    case AttemptField::kEndTime:
      return {"end_time", "by_end"};
    case AttemptField::kDuration:
      return {"duration", "by_duration"};
    case AttemptField::kLastUpdated:
      return {"updated"};
    case AttemptField::kSparkVersion:
      return {"version COLLATE NOCASE"};
    case AttemptField::kLogSize:
      return {"log_size"};
    case AttemptField::kOutcome:  // By its name.
      return {fmt::format("CASE WHEN {} THEN 0 WHEN {} THEN 1 WHEN {} THEN 2 ELSE 3 END",
                          IsOutcome(Outcome::kFailed, now), running,
                          IsOutcome(Outcome::kSucceeded, now))};
    case AttemptField::kCause:
      return {fmt::format("(CASE WHEN {} THEN NULL ELSE nullif(cause, '') END) COLLATE NOCASE",
                          running)};
  }
  return {};
}

std::string OrderClause(const AttemptQuery& query, const Ordering& ordering) {
  using enum AttemptField;
  const std::string_view ties = query.descending && !query.ties_ascend ? "DESC" : "ASC";
  const bool may_lack =
      query.sort_by == kEndTime || query.sort_by == kDuration || query.sort_by == kCause;
  const std::string key = ordering.key.empty() ? ""
                                               : fmt::format("{} {}, ", ordering.key,
                                                             query.descending ? "DESC"
                                                             : may_lack       ? "ASC NULLS LAST"
                                                                              : "ASC");
  return fmt::format("{0}app_id {1}, attempt_id {1}", key, ties);
}

}  // namespace

std::int64_t JobKeyOf(std::string_view job) {
  const std::string identity = JobIdentity(job);
  return static_cast<std::int64_t>(XXH3_64bits(identity.data(), identity.size()));
}

std::string ViewersColumn(const Viewers& viewers) {
  std::string column;
  // Spark's lists are split at commas, so no name has one.
  for (const std::string& user : viewers.users) column += ",u" + user;
  for (const std::string& group : viewers.groups) column += ",g" + group;
  return column.empty() ? column : column + ',';
}

void Condition::And(std::string_view clause, const std::vector<sql::Value>& arguments) {
  text_ += fmt::format("{}({})", text_.empty() ? "" : " AND ", clause);
  arguments_.insert(arguments_.end(), arguments.begin(), arguments.end());
}

void Condition::AndVisibleTo(const Viewer& viewer) {
  std::string listed = "instr(viewers, ',u*,') OR instr(viewers, ',g*,')";
  std::vector<sql::Value> names;
  const auto add = [&](char kind, const std::string& name) {
    if (name.find(',') != std::string::npos) return;
    listed += fmt::format(" OR instr(viewers, ',{}' || ? || ',')", kind);
    names.emplace_back(name);
  };
  add('u', viewer.user);
  // A header of thousands of groups must not pass SQLite's limit on the depth of an expression.
  constexpr std::size_t kMostGroups = 900;
  for (std::size_t i = 0; i < std::min(viewer.groups.size(), kMostGroups); ++i)
    add('g', viewer.groups[i]);
  And(fmt::format("user = ? OR (viewers != '' AND ({}))", listed), {viewer.user});
  arguments_.insert(arguments_.end(), names.begin(), names.end());
}

Selection SelectAttempts(sql::Connection& database, const AttemptQuery& query) {
  const AttemptFilter& filter = query.filter;
  Condition condition = ConditionOf(filter);
  if (filter.viewer != nullptr) condition.AndVisibleTo(*filter.viewer);
  if (filter.stored_only && database.Number("SELECT unread FROM totals") != 0)
    condition.And("unread = 0");
  const bool only_texts = condition.Text() == "1";
  std::optional<TextMatches> matches;
  if (!SearchWords(filter.text).empty() || !filter.name.empty() || !filter.id.empty())
    matches.emplace(database, filter).Restrict(condition);
  const std::string where =
      query.by_application ? fmt::format("standing = 1 OR (standing = 0 AND {})", condition.Text())
                           : condition.Text();
  const bool few_matches = matches && matches->count() <= kFewRows;
  const std::string to_filter =
      few_matches ? "NOT INDEXED" : fmt::format("INDEXED BY {}", IndexToFilter(filter));

  Selection selection;
  if (query.count && only_texts && !query.by_application) {
    selection.total =
        matches ? matches->count() : database.Number("SELECT attempts FROM totals").value_or(0);
  } else if (query.count) {
    sql::Rows count = database.QueryOnce(
        fmt::format("SELECT count(*) FROM attempts {} WHERE {}", to_filter, where),
        condition.arguments());
    selection.total = count.Next() ? count.Int(0) : 0;
  }

  const Ordering ordering = OrderingOf(query.sort_by, filter.now);
  const bool few = few_matches || filter.job || (query.count && selection.total <= kFewRows);
  std::string source = to_filter;
  if (!few && query.sort_by != AttemptField::kStartTime) {
    source = !ordering.index.empty() ? fmt::format("INDEXED BY {}", ordering.index)
             : only_texts            ? "NOT INDEXED"
                                     : to_filter;
  }
  std::vector<sql::Value> arguments = condition.arguments();
  std::string order = OrderClause(query, ordering);
  // Only if there is such an id, as no index has the rows in that order.
  if (const std::string_view id = Trimmed(filter.text);
      matches && database.Number("SELECT 1 FROM attempts WHERE app_id = ?", {id})) {
    order.insert(0, "app_id = ? DESC, ");
    arguments.emplace_back(id);
  }
  constexpr std::size_t kMost = std::numeric_limits<std::int64_t>::max();
  sql::Rows rows = database.QueryOnce(
      fmt::format("SELECT id FROM attempts {} WHERE {} ORDER BY {} LIMIT {} OFFSET {}", source,
                  where, order, std::min(query.limit, kMost), std::min(query.offset, kMost)),
      arguments);
  while (rows.Next()) selection.rows.push_back(static_cast<std::uint32_t>(rows.Int(0)));
  return selection;
}

}  // namespace afterglow
