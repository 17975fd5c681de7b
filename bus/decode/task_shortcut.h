#pragma once

// Private to bus/decode.

#include "bus/decode/event_batch.h"
#include "bus/decode/metrics_layout.h"

namespace afterglow {

// How an accumulator began. The next task of its stage has the same ones, in the same order.
struct AccumulatorHead {
  std::string text;
  std::int64_t id = 0;
  bool is_task_metric = false;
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
  std::vector<AccumulatorHead> heads_;  // By position in the last task.
};

}  // namespace afterglow
