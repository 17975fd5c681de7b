#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "bus/decode/event_decoder.h"
#include "bus/log/log_reader.h"

namespace afterglow {

// How far the delivery of one log's events has come.
struct LogPosition {
  std::size_t part_index = 0;
  std::int64_t lines = 0;          // Of that part.
  std::int64_t events = 0;         // Of all parts, not counting anomalies.
  std::int64_t skipped_lines = 0;  // Of all parts.
};

// A chunk between ChunkDecoder::Decode() and Deliver(). It owns its contents; reuse it.
class DecodedChunk {
 public:
  // Frees its events, as decoding into it does.
  void Clear() {
    events_.Clear();
    ends_.clear();
  }

 private:
  friend class ChunkDecoder;

  EventBatch events_;
  std::vector<std::size_t> ends_;  // For each line, how many events there are up to its end.
  std::string backlog_;            // Lines too many to hold as events.
  std::string part_name_;
  std::size_t part_index_ = 0;
  bool may_be_cut_ = false;
};

// Turns chunks of lines into events, and says in each anomaly which file and line it is about.
// A broken last line of a log in progress is no anomaly. Use from one thread at a time.
class ChunkDecoder {
 public:
  using Sink = std::function<void(const Event&)>;

  // The slow half. Several decoders may work on the chunks of `log` at once, in any order.
  void Decode(const EventLog& log, const LineChunk& chunk, DecodedChunk& decoded);

  // Hands the events to `sink` and advances `position`. Any decoder may deliver any chunk, once,
  // and in log order. What `sink` throws passes through.
  void Deliver(DecodedChunk& decoded, LogPosition& position, const Sink& sink);

 private:
  // Returns the lines that it left for later.
  std::string_view DecodeSome(std::string_view lines, DecodedChunk& decoded);
  static void DeliverSome(DecodedChunk& decoded, bool ends_chunk, LogPosition& position,
                          const Sink& sink);

  EventDecoder decoder_;
};

}  // namespace afterglow
