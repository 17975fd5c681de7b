#include "bus/replay/replay_listener_bus.h"

#include <algorithm>
#include <array>
#include <deque>
#include <thread>
#include <utility>

#include "store/base/mutex.h"

namespace afterglow {
namespace {

// Reading and applying are each serial, so more threads than this only wait.
constexpr int kMaxDefaultThreads = 8;
constexpr std::size_t kSlotsPerThread = 5;
// Reading pauses while this much text awaits the listeners, so that huge lines do not pile up.
constexpr std::size_t kMaxPendingBytes = std::size_t{8} << 20;
// The events of more text than this are freed at once, and not when their slot is next used.
constexpr std::size_t kMaxKeptBytes = std::size_t{1} << 20;
constexpr std::size_t kChunksReadAlone = 2;

// Such a file compresses to nothing, and would take a thousand times its size in time to skip.
bool IsMostlyBroken(const LogPosition& position) {
  constexpr std::int64_t kSkippedLinesAlwaysBorne = 100'000;
  constexpr std::int64_t kSkippedLinesForEachEvent = 10;
  return position.skipped_lines >
         kSkippedLinesAlwaysBorne + kSkippedLinesForEachEvent * position.events;
}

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
        slots_(threads_) {}

  ReplayResult Run() {
    Work(slots_.front());
    for (std::thread& helper : helpers_) helper.join();
    const MutexLock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    progress_.read = reader_.progress();
    if (has_given_up_)
      return {progress_, log_.location + ": gave up, as most of its lines are broken"};
    return {progress_, log_error_};
  }

 private:
  enum class Role : std::uint8_t { kApply, kRead, kDone };

  struct Slot {
    DecodedChunk decoded;
    std::size_t bytes = 0;
    ReadProgress read;
    enum State : std::uint8_t { kFree, kDecoding, kReady } state = kFree;
  };
  // A thread decodes only into its own. So it frees what it allocated, which is many times as
  // quick as when another does.
  using Slots = std::array<Slot, kSlotsPerThread>;

  void Work(Slots& own) {
    try {
      ChunkDecoder decoder;
      LineChunk chunk;
      for (Role role = Claim(own); role != Role::kDone; role = Claim(own)) {
        if (role == Role::kApply) {
          Apply(decoder);
        } else {
          ReadAndDecode(decoder, chunk, own);
        }
      }
    } catch (...) {
      const MutexLock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
    }
    changed_.NotifyAll();
  }

  // Waits for something to do, and keeps the other threads from it.
  Role Claim(Slots& own) {
    const MutexLock lock(mutex_);
    while (!failure_ && !has_given_up_ && !(at_end_ && pending_.empty())) {
      if (!pending_.empty() && pending_.front()->state == Slot::kReady &&
          !std::exchange(applying_, true))
        return Role::kApply;
      if (!at_end_ && pending_bytes_ < kMaxPendingBytes && FreeSlotIn(own) != nullptr &&
          !std::exchange(reading_, true))
        return Role::kRead;
      changed_.Wait(mutex_);
    }
    return Role::kDone;
  }

  Slot* FreeSlotIn(Slots& slots) REQUIRES(mutex_) {
    auto* const found = std::ranges::find(slots, Slot::kFree, &Slot::state);
    return found == slots.end() ? nullptr : found;
  }

  void ReadAndDecode(ChunkDecoder& decoder, LineChunk& chunk, Slots& own) {
    const bool got_chunk = Read(chunk);
    MutexLock lock(mutex_);
    reading_ = false;
    at_end_ = !got_chunk;
    if (at_end_) return;

    Slot& slot = *pending_.emplace_back(FreeSlotIn(own));
    slot.state = Slot::kDecoding;
    slot.bytes = chunk.text().size();
    slot.read = reader_.progress();
    pending_bytes_ += slot.bytes;
    if (++read_ == kChunksReadAlone + 1) StartHelpers();
    lock.Unlock();
    changed_.NotifyAll();
    decoder.Decode(log_, chunk, slot.decoded);
    if (slot.bytes > kMaxPendingBytes) chunk = {};
    lock.Lock();
    slot.state = Slot::kReady;
  }

  bool Read(LineChunk& chunk) {
    try {
      return reader_.Next(chunk);
    } catch (const FileError& error) {
      log_error_ = error.what();
      return false;
    }
  }

  void StartHelpers() {
    for (int i = 1; i < threads_; ++i) helpers_.emplace_back([this, i] { Work(slots_[i]); });
  }

  void Apply(ChunkDecoder& decoder) {
    MutexLock lock(mutex_);
    Slot& slot = *pending_.front();
    lock.Unlock();
    decoder.Deliver(slot.decoded, position_, [this](const Event& event) { bus_.Post(event); });
    if (slot.bytes > kMaxKeptBytes) slot.decoded.Clear();
    progress_ = {position_.events, progress_.decoded_bytes + slot.bytes, slot.read};
    if (options_.after_chunk) options_.after_chunk(progress_);
    lock.Lock();
    has_given_up_ = IsMostlyBroken(position_);
    applying_ = false;
    slot.state = Slot::kFree;
    pending_bytes_ -= slot.bytes;
    pending_.pop_front();
    changed_.NotifyAll();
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

  Mutex mutex_;  // Does not guard a slot's events, which belong to the thread at work on them.
  CondVar changed_;
  std::vector<Slots> slots_;
  std::deque<Slot*> pending_ GUARDED_BY(mutex_);  // In log order.
  std::size_t read_ GUARDED_BY(mutex_) = 0;
  std::size_t pending_bytes_ GUARDED_BY(mutex_) = 0;
  bool reading_ GUARDED_BY(mutex_) = false;
  bool applying_ GUARDED_BY(mutex_) = false;
  bool at_end_ GUARDED_BY(mutex_) = false;
  bool has_given_up_ GUARDED_BY(mutex_) = false;
  std::exception_ptr failure_ GUARDED_BY(mutex_);
};

}  // namespace

ReplayResult ReplayListenerBus::Replay(LogReader& reader, const ReplayOptions& options) {
  ReplayResult result = Pipeline(reader, *this, position_, options).Run();
  if (result.error) Post(LogAnomaly{AnomalyKind::kUnreadableLog, "read error", *result.error});
  return result;
}

}  // namespace afterglow
