#pragma once

#include <list>
#include <optional>

#include "store/model/clock.h"
#include "store/status/status_writer.h"

namespace afterglow {

class Publisher;

// State that changes in memory and is written as snapshots. It must not outlive its publisher.
class LiveEntity {
 public:
  explicit LiveEntity(Publisher& publisher) : publisher_(publisher) {}
  LiveEntity(const LiveEntity&) = delete;
  LiveEntity& operator=(const LiveEntity&) = delete;
  virtual ~LiveEntity();

  // Notes a change, which is written once the update period since the last write has passed.
  void Touch() {
    if (!pending_) Enqueue();
  }
  // Notes a change that the next commit must hold, whatever the period.
  void TouchUrgently() {
    Touch();
    urgent_ = true;
  }
  // Writes now, as on completion.
  void Publish();

 private:
  friend class Publisher;

  virtual void WriteTo(StatusWriter& writer) = 0;
  void Enqueue();
  void Dequeue();

  Publisher& publisher_;
  std::optional<std::list<LiveEntity*>::iterator> pending_;
  bool urgent_ = false;
  std::optional<Millis> last_write_;
};

// A live entity that is exactly one record.
template <class Record>
class LiveRecord : public LiveEntity {
 public:
  using LiveEntity::LiveEntity;
  Record data;

 private:
  void WriteTo(StatusWriter& writer) override { writer.Put(data); }
};

// An update period: write an entity only when it completes, or at the end of the log.
inline constexpr Millis kOnCompletionOnly = -1;

// Decides when changed entities are written. The listeners of one attempt share it, and its
// owner calls it between events. Use from one thread at a time.
class Publisher {
 public:
  Publisher(StatusWriter& writer, const Clock& clock, Millis update_period)
      : writer_(writer), clock_(clock), update_period_(update_period) {}

  // Writes each changed entity whose update period is over. Call it before each commit.
  void PublishDue();
  // Writes each changed entity.
  void PublishAll();

  StatusWriter& writer() { return writer_; }
  const Clock& clock() const { return clock_; }

 private:
  friend class LiveEntity;

  bool IsDue(const LiveEntity& entity, Millis now) const;

  StatusWriter& writer_;
  const Clock& clock_;
  const Millis update_period_;
  std::list<LiveEntity*> pending_;
};

}  // namespace afterglow
