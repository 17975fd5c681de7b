#pragma once

#include <atomic>

#include "tools/history/log_scanner.h"
#include "tools/history/open_attempts.h"

namespace afterglow {

// Decides what a server's store keeps. An attempt that is in use is left for the next time.
// Any thread may use it. Every call throws StoreError on failure.
class Archive {
 public:
  Archive(const ServiceOptions& options, LogRegistry& registry, StoreWriter& store,
          OpenAttempts& open, const Follower& follower)
      : options_(options.archive),
        clock_(*options.ingest.clock),
        registry_(registry),
        store_(store),
        open_(open),
        follower_(follower) {}

  // After a scan: marks or forgets attempts whose logs are gone, and applies both limits.
  void Tidy(const ScanCoverage& coverage);
  // After an ingest: applies the size limit.
  void MakeRoom();

  std::int64_t evictions() const { return evictions_; }
  bool over_size_limit() const { return over_size_limit_; }

 private:
  void Drop(const AttemptId& id, std::string_view why, bool evict);
  bool LogIsUnchanged(const AttemptId& id);
  void MarkDeleted(const AttemptId& id, bool deleted);

  const ArchiveOptions& options_;
  const Clock& clock_;
  LogRegistry& registry_;
  StoreWriter& store_;
  OpenAttempts& open_;
  const Follower& follower_;
  std::mutex evicting_;
  std::atomic<std::int64_t> evictions_ = 0;
  std::atomic<bool> over_size_limit_ = false;
};

}  // namespace afterglow
