#pragma once

// How an attempt turned out. It depends on the time of asking, so only its Verdict is stored.

#include <algorithm>

#include "store/model/application.h"

namespace afterglow {

enum class Outcome : std::uint8_t { kSucceeded, kFailed, kRunning, kVanished };
template <>
inline constexpr auto kEnumNames<Outcome> =
    std::to_array<std::string_view>({"succeeded", "failed", "running", "vanished"});

// An attempt with no end has vanished after this much silence.
inline constexpr Millis kVanishedAfter = 3'600'000;

// The file's time plays no part, as copying a log resets it.
inline Millis LastSignOfLife(const AttemptSummary& attempt) {
  return std::max(attempt.last_event_time, attempt.verdict.last_growth_time);
}

inline Outcome OutcomeOf(const AttemptSummary& attempt, Millis now) {
  if (attempt.verdict.ended || attempt.end_time) {
    return attempt.verdict.failed ? Outcome::kFailed : Outcome::kSucceeded;
  }
  return LastSignOfLife(attempt) <= now - kVanishedAfter ? Outcome::kVanished : Outcome::kRunning;
}

// The root error that it failed or vanished after, in one line; empty if there is none.
inline std::string_view CauseOf(const AttemptSummary& attempt, Millis now) {
  if (OutcomeOf(attempt, now) == Outcome::kRunning) return {};
  return attempt.verdict.cause;
}

}  // namespace afterglow
