#pragma once

#include <functional>
#include <string>

#include "bus/replay/replay_listener_bus.h"

namespace afterglow {

LogSource SourceOf(const EventLog& log);

struct TailOptions {
  std::size_t max_line_bytes = ReadOptions().max_line_bytes;
  int threads = 0;  // As in ReplayOptions.
  // Take a file to be growing, whatever its name, until it holds the application's end.
  bool until_end_event = false;
};

// Reads a log as it grows, each byte once. Use from one thread at a time.
class LogTail final : private SparkListener {
 public:
  enum class State : std::uint8_t {
    kGrowing,
    kFinished,
    kFailed,    // It is damaged or cannot be read; see error().
    kReplaced,  // It shrank, or was replaced or compacted. Start over, with log().
    kGone,
  };

  using Sink = std::function<void(const Event&)>;
  using AfterChunk = std::function<void(const ReplayProgress&)>;

  explicit LogTail(EventLog log, const TailOptions& options = {});

  // Hands `sink` the events that are new, and a LogSourceUpdate if the log has changed. They come
  // in order and from one thread at a time, which need not be the caller's. A stream is read to
  // its end. Call again only after kGrowing. What `after_chunk` throws passes through.
  State Poll(const Sink& sink, const AfterChunk& after_chunk = {});

  // As it stood at the last Poll().
  const EventLog& log() const { return log_; }
  const std::string& error() const { return error_; }
  std::int64_t events() const { return events_; }

 private:
  void OnEvent(const Event& event) override;
  State ReadOn(const AfterChunk& after_chunk);
  EventLog AsRead(EventLog log) const;

  const TailOptions options_;
  EventLog log_;
  bool assumed_growing_;
  LogReader reader_;
  ReplayListenerBus bus_;
  const Sink* sink_ = nullptr;
  bool begun_ = false;
  bool saw_end_ = false;
  std::int64_t events_ = 0;
  std::string error_;
};

}  // namespace afterglow
