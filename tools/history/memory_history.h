#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "tools/history/history_provider.h"
#include "tools/history/ingest.h"

namespace afterglow {

// Logs read on the spot and held in memory, so that a log's path works in place of an id.
class MemoryHistory final : public HistoryProvider {
 public:
  // As StoreWriter::Ingest(), but never kUnchanged.
  IngestResult Ingest(const EventLog& log, const IngestOptions& options = {});

  void ForEachApplication(const std::function<void(const Attempts&)>& visit) override;
  std::optional<Attempts> FindApplication(std::string_view app_id) override;
  std::optional<StatusReader> Open(const AttemptSummary& attempt) override;

 private:
  struct Held {
    AttemptSummary summary;
    StatusReader reader;
  };
  using Application = std::map<std::optional<std::string>, Held>;  // By attempt id.

  static Attempts AttemptsOf(const Application& application);

  std::mutex mutex_;
  std::map<std::string, Application, std::less<>> applications_;
};

}  // namespace afterglow
