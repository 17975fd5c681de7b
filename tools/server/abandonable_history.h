#pragma once

#include <functional>
#include <memory>

#include "store/archive/forwarding_history.h"

namespace afterglow {

// The history as one request reads it. Once that has been at work for a while, and is abandoned,
// reading any record throws a 503. So no route needs a check of its own.
class AbandonableHistory final : public ForwardingHistory {
 public:
  // `beneath` must outlive it, and `is_abandoned` the readers that it opens.
  AbandonableHistory(HistoryProvider& beneath, std::function<bool()> is_abandoned);

  std::optional<StatusReader> Open(const AttemptSummary& attempt) override;

 private:
  class Watch;
  class WatchingSnapshot;

  const std::shared_ptr<Watch> watch_;
};

}  // namespace afterglow
