#pragma once

#include <csignal>
#include <optional>
#include <string_view>

#include "store/model/basics.h"

namespace afterglow {

// Holds SIGINT and SIGTERM back until they are waited for. Make it before any thread, since
// threads inherit the mask. Once it is gone, or one has arrived, they end the process again.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals() { Unblock(); }

  // The name of the one that arrived within `patience`, if any did.
  std::optional<std::string_view> Wait(Millis patience) {
    const timespec time = {patience / 1000, patience % 1000 * 1'000'000};
    const int received = sigtimedwait(&signals_, nullptr, &time);
    if (received < 0) return std::nullopt;
    Unblock();
    return received == SIGINT ? "SIGINT" : "SIGTERM";
  }

 private:
  void Unblock() { pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr); }

  sigset_t signals_ = {};
};

}  // namespace afterglow
