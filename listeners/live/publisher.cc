#include "listeners/live/publisher.h"

namespace afterglow {

LiveEntity::~LiveEntity() { Dequeue(); }

void LiveEntity::Publish() {
  Dequeue();
  last_write_ = publisher_.clock_.Now();
  if (!publisher_.has_store()) return publisher_.observer_(*this);
  WriteTo(publisher_.writer());
}

void LiveEntity::Enqueue() {
  pending_ = publisher_.pending_.insert(publisher_.pending_.end(), this);
}

void LiveEntity::Dequeue() {
  if (pending_) publisher_.pending_.erase(*pending_);
  pending_.reset();
  urgent_ = false;
}

bool Publisher::IsDue(const LiveEntity& entity, Millis now) const {
  if (entity.urgent_) return true;
  if (update_period_ < 0 || entity.IsBeingWritten()) return false;
  // A clock that was set back must not hold updates up.
  return !entity.last_write_ || now < *entity.last_write_ ||
         now - *entity.last_write_ >= update_period_;
}

bool Publisher::PublishDue() {
  const bool may_commit = !background_ || background_->WriteReady(writer());
  const Millis now = clock_.Now();
  for (auto next = pending_.begin(); next != pending_.end();) {
    LiveEntity& entity = **next++;
    if (IsDue(entity, now)) entity.Publish();
  }
  return may_commit;
}

void Publisher::PublishAll() {
  while (!pending_.empty()) pending_.front()->Publish();
  if (background_) background_->WriteAll(writer());
}

}  // namespace afterglow
