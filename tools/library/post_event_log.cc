#include <fmt/core.h>

#include "bus/log/log_error.h"
#include "bus/replay/log_tail.h"
#include "tools/library/afterglow.h"

namespace afterglow {
namespace {

EventLog OnlyLogAt(const std::string& location) {
  FoundLogs found = FindLogs(location);
  if (found.logs.size() == 1) return std::move(found.logs.front());
  if (found.logs.empty() && !found.passed_over.empty()) {
    const PassedOver& first = found.passed_over.front();
    throw LogError(fmt::format("{}: {}", first.location, first.reason));
  }
  throw LogError(fmt::format("{} holds {} event logs; name one", location, found.logs.size()));
}

}  // namespace

void PostEventLog(const std::filesystem::path& path, LiveListenerBus& bus) {
  LogTail tail(OnlyLogAt(path.string()));
  const LogTail::State state = tail.Poll([&](const Event& event) { bus.Post(event); });
  if (state == LogTail::State::kFailed) throw LogError(tail.error());
  if (state == LogTail::State::kReplaced || state == LogTail::State::kGone) {
    throw LogError(path.string() + ": replaced or removed while it was read");
  }
}

}  // namespace afterglow
