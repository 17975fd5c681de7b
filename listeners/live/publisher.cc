#include "listeners/live/publisher.h"

namespace afterglow {

LiveEntity::~LiveEntity() { Dequeue(); }

void LiveEntity::Publish() {
  Dequeue();
  last_write_ = publisher_.clock_.Now();
  WriteTo(publisher_.writer_);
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
  if (update_period_ < 0) return false;
  // A clock that was set back must not hold updates up.
  return !entity.last_write_ || now < *entity.last_write_ ||
         now - *entity.last_write_ >= update_period_;
}

void Publisher::PublishDue() {
  const Millis now = clock_.Now();
  for (auto next = pending_.begin(); next != pending_.end();) {
    LiveEntity& entity = **next++;
    if (IsDue(entity, now)) entity.Publish();
  }
}

void Publisher::PublishAll() {
  while (!pending_.empty()) pending_.front()->Publish();
}

}  // namespace afterglow
