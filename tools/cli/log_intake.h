#pragma once

#include <functional>
#include <span>
#include <string>

#include "tools/cli/arguments.h"
#include "tools/history/ingest.h"

namespace afterglow {

// Threads, line size, redaction and retention.
std::vector<CommandOption> ReadingOptions();
IngestOptions IngestOptionsOf(const Arguments& arguments);

// Reads the logs at paths that the user named. It shows progress and tells the user of whatever
// is wrong with a log, which never stops the others. Use from one thread at a time.
class LogIntake {
 public:
  // Gives nullopt if the result comes later, through Report().
  using Ingest = std::function<std::optional<IngestResult>(const EventLog&, const IngestOptions&)>;
  using Listener = std::function<void(const EventLog&, const IngestResult&)>;

  // `on_read` gets each log that was read whole, or was unchanged.
  LogIntake(IngestOptions options, Ingest ingest, Listener on_read = {});

  void Read(std::span<const std::string> paths);
  void Report(const EventLog& log, const IngestResult& result, bool named = true);

  std::size_t failures() const { return failures_; }
  // Files in folders and archives that are no event logs.
  std::size_t strays() const { return strays_; }

 private:
  struct Pending {
    EventLog log;
    bool named;  // By the user, who must then hear if it is no event log.
  };

  void Find(const std::string& path, std::vector<Pending>& pending);
  void Fail(std::string_view message);

  IngestOptions options_;
  Ingest ingest_;
  Listener on_read_;
  std::size_t failures_ = 0;
  std::size_t strays_ = 0;
};

}  // namespace afterglow
