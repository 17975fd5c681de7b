#pragma once

#include <memory>
#include <string_view>

#include "bus/decode/event_batch.h"

namespace afterglow {

// Turns lines of an event log, from Spark 1.2 to 4.1, into events. What a line yields never depends
// on earlier lines, but a decoder gets faster with use. Use from one thread at a time.
class EventDecoder {
 public:
  // Objects and arrays may nest this deep, as in Spark.
  static constexpr int kMaxNesting = 1000;

  // Without the shortcut for task events the results are the same, and come more slowly.
  enum class Shortcut { kOn, kOff };

  explicit EventDecoder(Shortcut shortcut = Shortcut::kOn);
  ~EventDecoder();

  // Adds to `events` what `line`, given without its ending, holds:
  //  - its event, after a LogAnomaly of kind kRepairedLine if it had bad Unicode;
  //  - nothing, if it is blank or an event of Spark's that we have no use for;
  //  - or a LogAnomaly of kind kSkippedLine or kUnknownEvent.
  // An anomaly's `where` gives only the reason: the caller knows the file and the line.
  // No input makes it throw.
  void Decode(std::string_view line, EventBatch& events);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace afterglow
