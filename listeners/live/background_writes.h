#pragma once

#include <deque>
#include <functional>
#include <future>

#include "store/status/status_writer.h"

namespace afterglow {

// Runs a job on another thread.
using Executor = std::function<void(std::function<void()>)>;

// Writes that take long to work out. They are worked out elsewhere, and reach the writer in the
// order they were added. Use from one thread at a time.
class BackgroundWrites {
 public:
  using Write = std::function<void(StatusWriter&)>;
  using Ticket = std::int64_t;

  explicit BackgroundWrites(Executor executor) : executor_(std::move(executor)) {}

  // `prepare` must own all that it reads. `completes` marks the last write of an entity.
  Ticket Add(std::function<Write()> prepare, bool completes);
  bool IsWritten(Ticket ticket) const { return ticket < written_; }

  // Applies those that are ready. Returns false while one that completes an entity is not: a
  // commit now would show that entity finished, but with figures of a moment before.
  bool WriteReady(StatusWriter& writer);
  void WriteAll(StatusWriter& writer);
  bool empty() const { return pending_.empty(); }

 private:
  struct Pending {
    std::future<Write> write;
    bool completes;
  };

  void WriteFirst(StatusWriter& writer);

  const Executor executor_;
  std::deque<Pending> pending_;
  Ticket written_ = 0;
};

}  // namespace afterglow
