#pragma once

// The text of `watch`. Nothing here touches a terminal or a clock.

#include "listeners/progress/status_tracker.h"

namespace afterglow {

// "7" for a first attempt, else as in "7.1".
std::string StageLabel(StageKey key);

// A length of time in at most two units, such as "0.4s", "41s" or "3m 05s".
std::string BriefDuration(Millis duration);

// How much longer the stage takes at its pace so far; nullopt while that cannot be told.
std::optional<Millis> TimeLeft(const StageProgress& stage, Millis now);

// Such as "96/200  8 running, 2 failed  ~41s left".
std::string StageFigures(const StageProgress& stage, Millis now);

// A header and a bar for each active stage: printable lines, within `width` and `height`.
// `now` is on the log's clock.
std::vector<std::string> DrawPanel(const StatusTracker& tracker, Millis now, std::size_t width,
                                   std::size_t height);

// Printable lines.
std::vector<std::string> ClosingSummary(const StatusTracker& tracker);

}  // namespace afterglow
