#pragma once

// Private to bus/decode.

#include "bus/decode/event_decoder.h"
#include "bus/events/core_events.h"

namespace afterglow {

// How one version of Spark writes the tail of a TaskEnd: all that follows "Task Info", which is
// its metrics. The layout is such a tail with every number zero. Most metrics are zero, so reading
// another tail is one long comparison, which stops only at the numbers that are not.
class MetricsLayout {
 public:
  // The layout of `tail`, or nullopt if it holds more than metrics, or is not compact JSON.
  static std::optional<MetricsLayout> Learn(std::string_view tail);

  // Sets both kinds of metrics in `event`. False if `tail` differs in more than its numbers.
  bool Read(std::string_view tail, TaskEnd& event) const;

 private:
  // What a byte of `zeros_` is: a task metric's slot, an executor metric's after those, or these.
  static constexpr std::uint8_t kUnusedNumber = 254;
  static constexpr std::uint8_t kText = 255;
  static_assert(kTaskMetrics.size() + kExecutorMetrics.size() < kUnusedNumber);

  bool CopyWithZeros(std::string_view tail);
  bool FindSlots();

  std::string zeros_;
  std::vector<std::uint8_t> roles_;  // One for each byte of `zeros_`.
};

// Nine tenths of a log are the starts and successful ends of tasks. This reads those that are
// laid out as Spark writes them, without a JSON parser. It accepts a line only if the general
// decoder would make the same event of it. Use from one thread at a time.
class TaskShortcut {
 public:
  // Adds the event and returns true, or adds nothing.
  bool TryDecode(std::string_view line, EventBatch& events);

 private:
  bool ReadMetrics(std::string_view tail, TaskEnd& event);

  std::vector<MetricsLayout> layouts_;  // Learnt from earlier lines.
};

}  // namespace afterglow
