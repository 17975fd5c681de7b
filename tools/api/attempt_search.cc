#include "tools/api/attempt_search.h"

#include <algorithm>

#include "store/model/catalogue.h"
#include "store/status/first_n.h"
#include "tools/api/parameters.h"

namespace afterglow {
namespace {

// Where an attempt stands in the order. A field is a number or a text.
struct AttemptRank {
  bool absent = false;
  std::int64_t number = 0;
  std::string text;
  AttemptId id;
  auto operator<=>(const AttemptRank&) const = default;
};

struct RankedBefore {
  bool descending = false;
  bool operator()(const AttemptRank& a, const AttemptRank& b) const {
    if (a.absent != b.absent) return b.absent;
    return descending ? b < a : a < b;
  }
};

// Reuses the memory of `rank`, as most attempts are turned away at once.
void RankAttempt(const AttemptSummary& attempt, AttemptField field, Millis now, AttemptRank& rank) {
  const auto by_text = [&](std::string_view text) {
    rank.text = text;
    for (char& c : rank.text) c = LowerAsciiLetter(c);
  };
  const auto by_number = [&](std::int64_t number, bool present = true) {
    rank.absent = !present;
    rank.number = present ? number : 0;
  };
  const bool ended = attempt.end_time.has_value();
  rank.id.app_id = attempt.app_id;
  rank.id.attempt_id = attempt.attempt_id;
  switch (field) {
    case AttemptField::kId:
      return;
    case AttemptField::kName:
      return by_text(attempt.name);
    case AttemptField::kUser:
      return by_text(attempt.user);
    case AttemptField::kStatus:
      return by_number(static_cast<std::int64_t>(StatusOf(attempt)));
    case AttemptField::kStartTime:
      return by_number(attempt.start_time);
    case AttemptField::kEndTime:
      return by_number(attempt.end_time.value_or(0), ended);
    case AttemptField::kDuration:
      return by_number(WrappingSub(attempt.end_time.value_or(0), attempt.start_time), ended);
    case AttemptField::kLastUpdated:
      return by_number(attempt.last_updated);
    case AttemptField::kSparkVersion:
      return by_text(attempt.spark_version);
    case AttemptField::kLogSize:
      return by_number(attempt.source.size);
    case AttemptField::kOutcome:
      return by_text(NameOf(OutcomeOf(attempt, now)));
    case AttemptField::kCause:
      by_text(CauseOf(attempt, now));
      return by_number(0, !rank.text.empty());
  }
}

}  // namespace

bool AttemptFilter::Admits(const AttemptSummary& attempt) const {
  if ((since && attempt.start_time < *since) || (before && attempt.start_time >= *before)) {
    return false;
  }
  return Passes(StatusOf(attempt), statuses) && Passes(OutcomeOf(attempt, now), outcomes) &&
         (user.empty() || attempt.user == user) && ContainsIgnoringCase(attempt.name, name) &&
         ContainsIgnoringCase(attempt.app_id, id) &&
         (ContainsIgnoringCase(attempt.name, text) || ContainsIgnoringCase(attempt.user, text) ||
          ContainsIgnoringCase(attempt.app_id, text));
}

AttemptPage SearchAttempts(HistoryProvider& history, const AttemptQuery& query) {
  AttemptPage page;
  FirstN<AttemptRank, RankedBefore> first(query.offset + query.limit, {query.descending});
  AttemptRank rank;
  history.ForEachApplication([&](const Attempts& attempts) {
    for (const AttemptSummary& attempt : attempts) {
      if (!query.filter.Admits(attempt)) continue;
      ++page.total;
      RankAttempt(attempt, query.sort_by, query.filter.now, rank);
      first.Add(rank);
    }
  });
  for (const AttemptRank& row : first.Take(query.offset)) {
    for (AttemptSummary& attempt : history.FindApplication(row.id.app_id).value_or(Attempts())) {
      if (attempt.attempt_id == row.id.attempt_id) page.rows.push_back(std::move(attempt));
    }
  }
  return page;
}

}  // namespace afterglow
