#pragma once

// Afterglow as a library, installed as <afterglow/afterglow.h>. Later releases must still compile
// the programs that use it: see docs/guides/library.md. Failures throw a std::runtime_error.

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "bus/dispatch/live_listener_bus.h"

namespace afterglow {

// Records one attempt of one application in a store, where readers see it grow.
class StatusStoreWriter {
 public:
  // Creates the store if `path` is missing or empty. Throws if it is no store, has a newer format,
  // or has a writer already.
  explicit StatusStoreWriter(const std::filesystem::path& path);
  StatusStoreWriter(const StatusStoreWriter&) = delete;
  StatusStoreWriter& operator=(const StatusStoreWriter&) = delete;
  ~StatusStoreWriter();  // Closes, but cannot report a failure.

  // Adds the recording listener to the bus's appStatus queue, which loses no event. Call once.
  // The events must include an ApplicationStart with an `app_id`.
  void ListenTo(LiveListenerBus& bus);

  // Writes the last state and frees the store for another writer. Stop the bus first: what it
  // delivers later is ignored. Throws if a write failed, if no application or a second one
  // started, or if this copy is unfinished and adds nothing to a finished one in the store.
  // Further calls do nothing.
  void Close();

 private:
  class Listener;
  std::shared_ptr<Listener> listener_;
};

// Answers Spark's REST routes from a store as it stands at each call. It takes no lock, so it works
// beside a writer in this process or another. Any thread may use it.
class StatusStoreReader {
 public:
  struct Answer {
    int status = 0;    // As in HTTP.
    std::string body;  // Compact JSON, or the zip of a `logs` route; plain text unless 200.
  };

  // Throws if `path` is missing, is no store, or has a newer format.
  explicit StatusStoreReader(const std::filesystem::path& path);
  StatusStoreReader(const StatusStoreReader&) = delete;
  StatusStoreReader& operator=(const StatusStoreReader&) = delete;
  ~StatusStoreReader();

  // Takes what `afterglow query` takes, such as "applications/app-1/jobs?status=failed".
  // A failure is an answer too: one of the store is a 500.
  Answer Get(std::string_view route) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// Posts to a started bus the events that the log at `path` holds now. A damaged line becomes a
// LogAnomaly. Throws unless `path` holds exactly one log; and, after posting the readable part, if
// the log cannot be read to its end.
void PostEventLog(const std::filesystem::path& path, LiveListenerBus& bus);

}  // namespace afterglow
