#pragma once

#include <string>
#include <vector>

#include "store/model/outcome.h"
#include "tools/history/history_provider.h"

namespace afterglow {

enum class AppStatus : std::uint8_t { kCompleted, kRunning };
template <>
inline constexpr auto kEnumNames<AppStatus> = std::to_array<std::string_view>({"COMPLETED",
                                                                               "RUNNING"});

inline AppStatus StatusOf(const AttemptSummary& attempt) {
  return attempt.end_time ? AppStatus::kCompleted : AppStatus::kRunning;
}

// What is empty or absent lets every attempt pass. Parts match whatever the case of ASCII letters.
struct AttemptFilter {
  std::string text;              // Part of the name, the user or the id.
  std::string name;              // Part of it.
  std::string id;                // Part of it.
  std::string user;              // All of it.
  std::optional<Millis> since;   // Started at or after.
  std::optional<Millis> before;  // Started before.
  std::vector<AppStatus> statuses;
  std::vector<Outcome> outcomes;
  Millis now = 0;  // Outcomes are as of then.

  bool Admits(const AttemptSummary& attempt) const;
};

enum class AttemptField : std::uint8_t {
  kId,
  kName,
  kUser,
  kStatus,
  kStartTime,
  kEndTime,
  kDuration,
  kLastUpdated,
  kSparkVersion,
  kLogSize,
  kOutcome,
  kCause
};
template <>
inline constexpr auto kEnumNames<AttemptField> = std::to_array<std::string_view>(
    {"id", "name", "user", "status", "startTime", "endTime", "duration", "lastUpdated",
     "sparkVersion", "logSize", "outcome", "cause"});

// Attempts that lack the field come last in both directions. Ties go by the ids.
struct AttemptQuery {
  AttemptFilter filter;
  AttemptField sort_by = AttemptField::kStartTime;
  bool descending = true;
  std::size_t offset = 0;
  std::size_t limit = 0;
};

struct AttemptPage {
  std::size_t total = 0;  // Of the attempts that pass the filter.
  std::vector<AttemptSummary> rows;
};

// Takes time linear in the listing, and copies no row but those of the page.
AttemptPage SearchAttempts(HistoryProvider& history, const AttemptQuery& query);

}  // namespace afterglow
