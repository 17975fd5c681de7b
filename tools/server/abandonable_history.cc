#include "tools/server/abandonable_history.h"

#include <atomic>
#include <chrono>

#include "tools/api/routing/response.h"

namespace afterglow {

class AbandonableHistory::Watch {
 public:
  explicit Watch(std::function<bool()> is_abandoned) : is_abandoned_(std::move(is_abandoned)) {}

  void Check() {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_look_.load()) return;
    if (is_abandoned_()) throw ApiError(kHttpUnavailable, "the request was abandoned");
    next_look_ = now + kLookInterval;
  }

 private:
  // A client such as netcat closes its half at once, and still wants a quick answer.
  static constexpr std::chrono::seconds kFirstLook{1};
  static constexpr std::chrono::milliseconds kLookInterval{100};

  const std::function<bool()> is_abandoned_;
  std::atomic<std::chrono::steady_clock::time_point> next_look_ =
      std::chrono::steady_clock::now() + kFirstLook;
};

class AbandonableHistory::WatchingSnapshot final : public kv::Snapshot {
 public:
  WatchingSnapshot(StatusReader stored, std::shared_ptr<Watch> watch)
      : stored_(std::move(stored)), watch_(std::move(watch)) {}

  std::optional<std::string> Get(std::string_view key) const override {
    watch_->Check();
    return stored_.snapshot().Get(key);
  }

  void Scan(std::string_view prefix, kv::Order order, const Visitor& visit) const override {
    stored_.snapshot().Scan(prefix, order, [&](std::string_view key, std::string_view value) {
      watch_->Check();
      return visit(key, value);
    });
  }

 private:
  const StatusReader stored_;
  const std::shared_ptr<Watch> watch_;
};

AbandonableHistory::AbandonableHistory(HistoryProvider& beneath, std::function<bool()> is_abandoned)
    : ForwardingHistory(beneath), watch_(std::make_shared<Watch>(std::move(is_abandoned))) {}

std::optional<StatusReader> AbandonableHistory::Open(const AttemptSummary& attempt) {
  std::optional<StatusReader> reader = ForwardingHistory::Open(attempt);
  if (!reader) return std::nullopt;
  return StatusReader(std::make_shared<WatchingSnapshot>(std::move(*reader), watch_));
}

}  // namespace afterglow
