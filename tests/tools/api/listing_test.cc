// The catalogue's answers against the plain reading of AttemptQuery.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <sstream>
#include <tuple>

#include "store/base/text.h"
#include "tests/support/hand_made_history.h"

namespace afterglow {
namespace {

constexpr Millis kListingTime = 100 * kVanishedAfter;

bool Passes(const AttemptSummary& row, const AttemptFilter& filter) {
  const auto has = [](const std::string& text, const std::string& part) {
    return LowerCase(text).find(LowerCase(part)) != std::string::npos;
  };
  const auto among = [](const auto& values, auto value) {
    return values.empty() || std::ranges::count(values, value) > 0;
  };
  std::istringstream words(filter.text);
  for (std::string word; words >> word;) {
    if (!has(row.name + ' ' + row.user + ' ' + row.verdict.cause + ' ' + row.app_id, word))
      return false;
  }
  return has(row.name, filter.name) && has(row.app_id, filter.id) &&
         (filter.user.empty() || row.user == filter.user) &&
         row.start_time >= filter.since.value_or(0) &&
         row.start_time < filter.before.value_or(kListingTime) &&
         among(filter.statuses, StatusOf(row)) &&
         among(filter.outcomes, OutcomeOf(row, filter.now)) &&
         (!filter.ended || !row.end_time ||
          (*row.end_time >= filter.ended->first && *row.end_time <= filter.ended->second)) &&
         (filter.viewer == nullptr || filter.viewer->MayView(row));
}

using ListingKey = std::optional<std::pair<std::int64_t, std::string>>;

ListingKey ListingKeyOf(const AttemptSummary& row, AttemptField field) {
  const auto number = [](std::int64_t value) { return ListingKey({value, ""}); };
  const auto text = [](std::string_view value) { return ListingKey({0, LowerCase(value)}); };
  switch (field) {
    case AttemptField::kId:
      return number(0);
    case AttemptField::kName:
      return text(row.name);
    case AttemptField::kUser:
      return text(row.user);
    case AttemptField::kStatus:
      return number(row.end_time ? 0 : 1);
    case AttemptField::kStartTime:
      return number(row.start_time);
    case AttemptField::kEndTime:
      return row.end_time ? number(*row.end_time) : std::nullopt;
    case AttemptField::kDuration:
      return row.end_time ? number(*row.end_time - row.start_time) : std::nullopt;
    case AttemptField::kLastUpdated:
      return number(row.last_updated);
    case AttemptField::kSparkVersion:
      return text(row.spark_version);
    case AttemptField::kLogSize:
      return number(row.source.size);
    case AttemptField::kOutcome:
      return text(kEnumNames<Outcome>.at(static_cast<std::size_t>(OutcomeOf(row, kListingTime))));
    case AttemptField::kCause:
      return CauseOf(row, kListingTime).empty() ? std::nullopt : text(row.verdict.cause);
  }
  return std::nullopt;
}

// All that pass, in order.
std::vector<std::string> PlainListing(const Attempts& rows, const AttemptQuery& query) {
  std::vector<std::pair<ListingKey, AttemptId>> passed;
  for (const AttemptSummary& row : rows) {
    if (Passes(row, query.filter)) passed.emplace_back(ListingKeyOf(row, query.sort_by), IdOf(row));
  }
  std::ranges::sort(passed, [&](const auto& a, const auto& b) {
    if (a.first.has_value() != b.first.has_value()) return a.first.has_value();
    if (a.first != b.first) return query.descending ? b.first < a.first : a.first < b.first;
    return query.descending && !query.ties_ascend ? b.second < a.second : a.second < b.second;
  });
  std::vector<std::string> names;
  names.reserve(passed.size());
  for (const auto& [key, id] : passed) names.push_back(ToString(id));
  return names;
}

class ListingTest : public testing::TestWithParam<int> {
 protected:
  bool OneIn(unsigned n) { return random_() % n == 0; }
  Millis Below(unsigned n) { return static_cast<Millis>(random_() % n); }
  std::string Pick(const std::vector<std::string>& words) { return words[Below(words.size())]; }

  AttemptSummary AnyRow(int number) {
    AttemptSummary row{.app_id = fmt::format("App-{}", number / 2),
                       .attempt_id = number % 2 == 0 ? std::nullopt : std::optional("2"),
                       .name = Pick({"etl", "ETL 100%", "a_b", "axb", "Zoë\tnightly", ""}),
                       .user = Pick({"bo", "Bob", "eve"}),
                       .spark_version = Pick({"3.5.1", "4.1.2"}),
                       .start_time = 1 + Below(50),
                       .last_updated = Below(50),
                       .last_event_time = kListingTime - kVanishedAfter - 1 + Below(3),
                       .source = {.size = Below(50)}};
    if (!OneIn(3)) row.end_time = row.start_time + Below(50);
    row.verdict.failed = OneIn(3);
    if (row.verdict.failed) row.verdict.cause = Pick({"OOM", "cast", "Lost"});
    if (OneIn(3)) row.viewers.users = {Pick({"bo", "eve", "bob", "*"})};
    if (OneIn(3)) row.viewers.groups = {Pick({"ops", "bo", "devops", "*"})};
    return row;
  }

  AttemptQuery AnyQuery(std::size_t field) {
    AttemptQuery query{.filter = {.now = kListingTime},
                       .sort_by = static_cast<AttemptField>(field),
                       .descending = OneIn(2),
                       .offset = static_cast<std::size_t>(Below(3) * 7),
                       .limit = 25,
                       .count = !OneIn(3),
                       .ties_ascend = OneIn(2)};
    AttemptFilter& filter = query.filter;
    if (OneIn(2))
      filter.text = Pick({"app", "aPP-", "BO", "%", "_", "p-1", "ë\t", "l\tb", "'", " oom eve "});
    if (OneIn(8)) filter.name = Pick({"etl", "b"});
    if (OneIn(8)) filter.id = Pick({"APP", "7"});
    if (OneIn(8)) filter.user = Pick({"bo", "bob"});
    if (OneIn(8)) filter.since = Below(50);
    if (OneIn(8)) filter.before = Below(50);
    if (OneIn(8)) filter.ended = std::pair(Below(40), 40 + Below(40));
    if (OneIn(8)) filter.statuses = {static_cast<AppStatus>(Below(2))};
    while (OneIn(4)) filter.outcomes.push_back(static_cast<Outcome>(Below(4)));
    if (OneIn(4)) filter.viewer = &viewer_;
    return query;
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  const Viewer viewer_{"bo", {"ops"}};
};

TEST_P(ListingTest, FiltersSortsAndCountsAsAPlainReferenceDoes) {
  Attempts rows;
  for (int i = 0; i < GetParam(); ++i) rows.push_back(AnyRow(i));
  HandMadeHistory history;
  history.Add(rows);
  constexpr std::size_t kFields = kEnumNames<AttemptField>.size();
  const std::size_t queries = kFields * (rows.size() < 1000 ? 40 : 4);
  std::size_t full_pages = 0;
  for (std::size_t i = 0; i < queries; ++i) {
    const AttemptQuery query = AnyQuery(i % kFields);
    const std::vector<std::string> all = PlainListing(rows, query);
    std::vector<std::string> expected;
    for (std::size_t at = query.offset; at < all.size() && expected.size() < query.limit; ++at)
      expected.push_back(all[at]);
    std::vector<std::string> page;
    const std::size_t total = history.List(query, [&](const Attempts& attempts) {
      page.push_back(ToString(IdOf(attempts.at(0))));
      return true;
    });
    ASSERT_EQ(page, expected) << "query " << i << " by " << kEnumNames<AttemptField>[i % kFields];
    ASSERT_EQ(query.count ? total : all.size(), all.size()) << "query " << i;
    full_pages += page.size() == query.limit ? 1 : 0;
  }
  EXPECT_GT(full_pages, queries / 5);
}

TEST(SearchTest, IgnoresCaseBeyondAsciiAndPutsAnExactIdFirst) {
  HandMadeHistory history;
  history.Add({{.app_id = "app-1", .name = "Überblick", .user = "carol", .start_time = 1},
               {.app_id = "app-10", .name = "orders", .user = "carol", .start_time = 2}});
  const auto found = [&](const std::string& text) {
    std::vector<std::string> ids;
    for (const AttemptSummary& row : ListAttempts(
             history,
             {.filter = {.text = text}, .sort_by = AttemptField::kStartTime, .descending = true}))
      ids.push_back(row.app_id);
    return ids;
  };
  EXPECT_THAT(found("CAROL überblick"), testing::ElementsAre("app-1"));
  EXPECT_THAT(found("app-"), testing::ElementsAre("app-10", "app-1"));
  EXPECT_THAT(found("app-1 "), testing::ElementsAre("app-1", "app-10"));
}

// Beyond 5,000 matches the catalogue walks an index instead of sorting.
INSTANTIATE_TEST_SUITE_P(Rows, ListingTest, testing::Values(300, 5200));

}  // namespace
}  // namespace afterglow
