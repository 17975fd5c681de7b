#include "listeners/live/background_writes.h"

#include <algorithm>

namespace afterglow {

BackgroundWrites::Ticket BackgroundWrites::Add(std::function<Write()> prepare, bool completes) {
  // The future would keep a packaged task's inputs alive until it is written.
  const auto result = std::make_shared<std::promise<Write>>();
  pending_.push_back({result->get_future(), completes});
  executor_([result, prepare = std::move(prepare)] {
    try {
      result->set_value(prepare());
    } catch (...) {
      result->set_exception(std::current_exception());
    }
  });
  return written_ + std::ssize(pending_) - 1;
}

bool BackgroundWrites::WriteReady(StatusWriter& writer) {
  while (!pending_.empty() &&
         pending_.front().write.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    WriteFirst(writer);
  }
  return std::ranges::none_of(pending_, &Pending::completes);
}

void BackgroundWrites::WriteAll(StatusWriter& writer) {
  while (!pending_.empty()) WriteFirst(writer);
}

void BackgroundWrites::WriteFirst(StatusWriter& writer) {
  std::future<Write> write = std::move(pending_.front().write);
  pending_.pop_front();
  ++written_;
  write.get()(writer);
}

}  // namespace afterglow
