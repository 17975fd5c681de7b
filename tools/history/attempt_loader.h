#pragma once

#include <atomic>
#include <stop_token>

#include "tools/history/follower.h"
#include "tools/history/log_registry.h"
#include "tools/history/open_attempts.h"
#include "tools/history/store_writer.h"

namespace afterglow {

// Brings claimed attempts into a server's store, and opens them. Any thread may use it.
// Every call throws ServiceStopping if `stop` cuts it short.
class AttemptLoader {
 public:
  struct Counters {
    std::atomic<std::int64_t> logs = 0;
    std::atomic<std::int64_t> failures = 0;
    std::atomic<std::int64_t> bytes = 0;
    std::atomic<std::int64_t> events = 0;
  };

  AttemptLoader(IngestOptions options, LogRegistry& registry, StoreWriter& store,
                OpenAttempts& open, Follower& follower, std::stop_token stop);

  // Reads the attempt's waiting logs, and has the follower go on with one that is growing.
  void CatchUp(const LogRegistry::Claim& claim);
  // Catches up and opens the copy, rebuilding one that is evicted or damaged.
  // Nullopt if there is neither a copy nor a log that gives one.
  std::optional<StatusReader> Open(const LogRegistry::Claim& claim);

  const Counters& counters() const { return counters_; }

 private:
  class UrgentSlot;

  void ReadUrgently(const LogRegistry::Claim& claim);
  void Read(const LogRegistry::Claim& claim, const std::vector<LogRegistry::Job>& jobs);
  Follower::Start IngestOrFollow(const LogRegistry::Claim& claim, const LogRegistry::Job& job);
  IngestResult Ingest(EventLog log);
  SeenLog Report(const LogRegistry::Job& job, const IngestResult& result, Millis took);

  IngestOptions options_;
  LogRegistry& registry_;
  StoreWriter& store_;
  OpenAttempts& open_;
  Follower& follower_;
  const std::stop_token stop_;
  Counters counters_;

  std::mutex slots_mutex_;
  std::condition_variable slot_freed_;
  int free_slots_ = 8;  // For requests that ingest, beside the background workers.
};

}  // namespace afterglow
