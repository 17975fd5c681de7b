#include "bus/replay/replay_listener_bus.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace afterglow {
namespace {

// Reading and applying are each serial, so more threads than this only wait.
constexpr int kMaxDefaultThreads = 8;
constexpr std::size_t kSlotsPerThread = 4;
// Reading pauses while this much text awaits the listeners, so that huge lines do not pile up.
constexpr std::size_t kMaxPendingBytes = std::size_t{8} << 20;
constexpr std::size_t kChunksReadAlone = 2;

int ThreadCount(const ReplayOptions& options) {
  if (options.threads > 0) return options.threads;
  return std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, kMaxDefaultThreads);
}

// One replay. No thread has a fixed role: each applies the next chunk if it can, and otherwise
// reads a chunk and decodes it while it is still in that core's cache.
class Pipeline {
 public:
  Pipeline(LogReader& reader, ListenerBus& bus, LogPosition& position, const ReplayOptions& options)
      : reader_(reader),
        bus_(bus),
        options_(options),
        threads_(ThreadCount(options)),
        position_(position),
        progress_{.events = position.events},
        slots_(kSlotsPerThread * threads_) {}

  ReplayResult Run() {
    Work();
    for (std::thread& helper : helpers_) helper.join();
    if (failure_) std::rethrow_exception(failure_);
    progress_.read = reader_.progress();
    return {progress_, log_error_};
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Slot {
    DecodedChunk decoded;
    std::size_t bytes = 0;
    ReadProgress read;
    bool ready = false;
  };

  void Work() {
    Lock lock(mutex_);
    try {
      ChunkDecoder decoder;
      LineChunk chunk;
      while (!failure_ && !(at_end_ && applied_ == read_)) {
        if (!applying_ && SlotOf(applied_).ready) {
          Apply(decoder, lock);
        } else if (MayRead()) {
          ReadAndDecode(decoder, chunk, lock);
        } else {
          changed_.wait(lock);
        }
      }
    } catch (...) {
      if (!lock) lock.lock();
      if (!failure_) failure_ = std::current_exception();
    }
    changed_.notify_all();
  }

  Slot& SlotOf(std::size_t chunk_number) { return slots_[chunk_number % slots_.size()]; }

  bool MayRead() const {
    return !reading_ && !at_end_ && read_ - applied_ < slots_.size() &&
           pending_bytes_ < kMaxPendingBytes;
  }

  void ReadAndDecode(ChunkDecoder& decoder, LineChunk& chunk, Lock& lock) {
    reading_ = true;
    lock.unlock();
    const bool got_chunk = Read(chunk);
    lock.lock();
    reading_ = false;
    at_end_ = !got_chunk;
    if (at_end_) return;

    Slot& slot = SlotOf(read_++);
    slot.bytes = chunk.text().size();
    slot.read = reader_.progress();
    pending_bytes_ += slot.bytes;
    if (read_ == kChunksReadAlone + 1) StartHelpers();
    lock.unlock();
    changed_.notify_one();
    decoder.Decode(log_, chunk, slot.decoded);
    if (slot.bytes > kMaxPendingBytes) chunk = {};
    lock.lock();
    slot.ready = true;
  }

  bool Read(LineChunk& chunk) {
    try {
      return reader_.Next(chunk);
    } catch (const LogError& error) {
      log_error_ = error.what();
      return false;
    }
  }

  void StartHelpers() {
    for (int i = 1; i < threads_; ++i) helpers_.emplace_back([this] { Work(); });
  }

  void Apply(ChunkDecoder& decoder, Lock& lock) {
    Slot& slot = SlotOf(applied_);
    applying_ = true;
    lock.unlock();
    decoder.Deliver(slot.decoded, position_, [this](const Event& event) { bus_.Post(event); });
    progress_ = {position_.events, progress_.decoded_bytes + slot.bytes, slot.read};
    if (options_.after_chunk) options_.after_chunk(progress_);
    lock.lock();
    applying_ = false;
    slot.ready = false;
    pending_bytes_ -= slot.bytes;
    ++applied_;
    changed_.notify_one();
  }

  LogReader& reader_;
  const EventLog log_ = reader_.log();
  ListenerBus& bus_;
  const ReplayOptions& options_;
  const int threads_;
  std::vector<std::thread> helpers_;  // Only the caller's thread touches these.

  // For the thread that has set `reading_`.
  std::optional<std::string> log_error_;

  // For the thread that has set `applying_`.
  LogPosition& position_;
  ReplayProgress progress_;

  // Guarded by `mutex_`, except a slot's events, which belong to the thread at work on them.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Slot> slots_;
  std::size_t read_ = 0;
  std::size_t applied_ = 0;
  std::size_t pending_bytes_ = 0;
  bool reading_ = false;
  bool applying_ = false;
  bool at_end_ = false;
  std::exception_ptr failure_;
};

}  // namespace

ReplayResult ReplayListenerBus::Replay(LogReader& reader, const ReplayOptions& options) {
  ReplayResult result = Pipeline(reader, *this, position_, options).Run();
  if (result.error) Post(LogAnomaly{AnomalyKind::kUnreadableLog, "read error", *result.error});
  return result;
}

}  // namespace afterglow
