#pragma once

#include <atomic>
#include <mutex>

#include "bus/dispatch/listener_bus.h"
#include "tools/history/attempt_recorder.h"
#include "tools/history/store_writer.h"

namespace afterglow {

// Records one running attempt in a store, where readers see it grow flush by flush.
// It is built aside until GoLive(), and enters the store at the first flush that knows its id.
// Use from one thread at a time, except where noted. No call but the constructor throws: after a
// failed write, or the start of a second application, it ignores events, and Finish() says why.
class LiveAttempt final : public SparkListener {
 public:
  using OnFlush = std::function<void(const CatalogueEntry&)>;

  // `store` must outlive it. `on_flush` hears of each flush that readers can see.
  LiveAttempt(StoreWriter& store, const IngestOptions& options, OnFlush on_flush = {});
  ~LiveAttempt() override;

  void OnEvent(const Event& event) override;
  // Flushes what is complete or due.
  void OnTick() override;

  // Ends the catching up, and flushes everything. From now on `background` aggregates SQL metrics.
  void GoLive(Executor background);
  // Writes the last state and seals the copy. Call once.
  IngestResult Finish(ReadingEnd end);

  // Any thread may call these.
  bool failed() const { return failed_; }
  // Nullopt until it is in the store. A better copy of the same attempt keeps it out.
  std::optional<StatusReader> Read() const;

  const std::optional<CatalogueEntry>& entry() const { return entry_; }

 private:
  // Returns false if it is the start of another application.
  bool NoteStart(const ApplicationStart& event);
  void Guarded(const std::function<void()>& work);
  void Flush(bool everything);
  void TryToEnterStore();
  void Announce();
  void Conclude(IngestResult& result, bool read_whole);

  StoreWriter& store_;
  const Clock& clock_;
  const OnFlush on_flush_;
  const std::filesystem::path build_path_;
  AttemptRecorder recorder_;
  ListenerBus listeners_;

  std::optional<AttemptId> id_;  // Once the application has started.
  std::optional<std::string> refusal_;
  bool is_live_ = false;
  bool changed_ = false;
  std::optional<CatalogueEntry> entry_;  // Once it is in the store.
  Millis catalogued_at_ = 0;
  std::string failure_;
  std::atomic<bool> failed_ = false;

  mutable std::mutex readable_mutex_;
  std::shared_ptr<kv::Database> readable_;
};

}  // namespace afterglow
