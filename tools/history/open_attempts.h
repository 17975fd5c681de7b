#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "store/model/catalogue.h"
#include "store/status/status_reader.h"

namespace afterglow {

// Keeps the attempts that were used last open, which bounds memory and file descriptors. One that
// is dropped stays open for as long as a request still reads it. Any thread may use it.
class OpenAttempts {
 public:
  explicit OpenAttempts(std::size_t capacity) : capacity_(capacity) {}

  // Nullopt if it is not open, or if a reader has since met damage in it.
  std::optional<StatusReader> Find(const AttemptId& id);
  // Returns the reader to hand out.
  StatusReader Put(const AttemptId& id, const StatusReader& reader);
  void Erase(const AttemptId& id);
  std::size_t size() const;

 private:
  class WatchedSnapshot;
  struct Entry {
    std::shared_ptr<const WatchedSnapshot> snapshot;
    std::uint64_t last_use = 0;
  };

  const std::size_t capacity_;
  mutable std::mutex mutex_;
  std::map<AttemptId, Entry> entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace afterglow
