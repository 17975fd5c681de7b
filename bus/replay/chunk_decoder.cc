#include "bus/replay/chunk_decoder.h"

#include <algorithm>
#include <utility>

#include "bus/log/names.h"

namespace afterglow {
namespace {

// An event is far larger than the shortest line that yields one.
constexpr std::size_t kMaxLinesAtOnce = 2048;

}  // namespace

void ChunkDecoder::Decode(const EventLog& log, const LineChunk& chunk, DecodedChunk& decoded) {
  decoded.part_name_ = chunk.part_name;
  decoded.part_index_ = chunk.part_index;
  decoded.may_be_cut_ =
      chunk.unterminated && log.in_progress && chunk.part_index + 1 == log.parts.size();
  decoded.backlog_ = DecodeSome(chunk.text(), decoded);
}

void ChunkDecoder::Deliver(DecodedChunk& decoded, LogPosition& position, const Sink& sink) {
  if (decoded.part_index_ != position.part_index) {
    position.part_index = decoded.part_index_;
    position.lines = 0;
  }
  if (position.lines == 0 && !decoded.ends_.empty()) {
    const std::optional<PartName> part = ParsePartName(decoded.part_name_);
    if (part && part->role == PartName::Role::kCompact) {
      sink(LogAnomaly{AnomalyKind::kIncompleteLog, kCompaction,
                      decoded.part_name_ + ": Spark has removed the jobs that had finished"});
    }
  }
  const std::string backlog = std::exchange(decoded.backlog_, {});
  for (std::string_view rest = backlog; !rest.empty(); rest = DecodeSome(rest, decoded)) {
    DeliverSome(decoded, /*ends_chunk=*/false, position, sink);
  }
  DeliverSome(decoded, /*ends_chunk=*/true, position, sink);
}

std::string_view ChunkDecoder::DecodeSome(std::string_view lines, DecodedChunk& decoded) {
  decoded.Clear();
  while (!lines.empty() && decoded.ends_.size() < kMaxLinesAtOnce) {
    std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    decoder_.Decode(line, decoded.events_);
    decoded.ends_.push_back(decoded.events_.size());
  }
  return lines;
}

void ChunkDecoder::DeliverSome(DecodedChunk& decoded, bool ends_chunk, LogPosition& position,
                               const Sink& sink) {
  std::size_t next = 0;
  for (std::size_t line = 0; line < decoded.ends_.size(); ++line) {
    ++position.lines;
    const bool may_be_cut = decoded.may_be_cut_ && ends_chunk && line + 1 == decoded.ends_.size();
    for (; next < decoded.ends_[line]; ++next) {
      Event& event = decoded.events_[next];
      if (auto* anomaly = std::get_if<LogAnomaly>(&event)) {
        if (may_be_cut && anomaly->kind == AnomalyKind::kSkippedLine) continue;
        position.skipped_lines += anomaly->kind == AnomalyKind::kSkippedLine ? 1 : 0;
        anomaly->where =
            decoded.part_name_ + ":" + std::to_string(position.lines) + ": " + anomaly->where;
      } else {
        ++position.events;
      }
      sink(event);
    }
  }
}

}  // namespace afterglow
