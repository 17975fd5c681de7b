#pragma once

#include <stop_token>

#include "tools/history/history_service.h"
#include "tools/history/log_probe.h"
#include "tools/history/log_registry.h"
#include "tools/history/store_writer.h"

namespace afterglow {

// Where a scan could see everything, so that a log that it did not meet there is gone.
struct ScanCoverage {
  std::vector<std::string> roots;  // In canonical form.
  std::vector<std::string> blind;  // Roots and folders that could not be listed.
  std::int64_t failed_roots = 0;

  bool IsBlindTo(std::string_view location) const;
  bool Covers(std::string_view location) const;
};

// Tells the registry what lies under the roots, opening only files that are new or changed.
class LogScanner {
 public:
  LogScanner(const ServiceOptions& options, LogRegistry& registry, StoreWriter& store,
             const Follower& follower);

  // Never throws for a root that fails. Call from one thread at a time.
  ScanCoverage Scan(const std::stop_token& stop);
  // Tries the names that Spark would give this application's log. Any thread may call it.
  void LookUp(std::string_view app_id);
  // Judges a log afresh, now that it is no longer followed. Any thread may call it.
  void Reconsider(const EventLog& log);

 private:
  struct Root {
    std::string given;
    std::string canonical;   // As of the last time that it was there.
    std::string last_error;  // So that a lasting failure is logged once.
  };

  // Appends the candidates that are new or changed.
  void List(Root& root, ScanCoverage& coverage, std::vector<EventLog>& changed);
  bool NeedsOpening(const EventLog& candidate);
  void NotePassedOver(const PassedOver& passed);
  void AdmitAll(std::span<const EventLog> candidates, const std::stop_token& stop);
  void Admit(const EventLog& candidate, LogProber& prober);
  LogFinding Assess(EventLog log, LogProber& prober);

  const ServiceOptions& options_;
  LogRegistry& registry_;
  StoreWriter& store_;
  const Follower& follower_;
  std::vector<Root> roots_;
};

}  // namespace afterglow
