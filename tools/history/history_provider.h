#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "store/model/application.h"
#include "store/status/status_reader.h"

namespace afterglow {

// The attempts of one application, newest first. Never empty.
using Attempts = std::vector<AttemptSummary>;

// A server cannot wait for an answer, because it is shutting down.
class ServiceStopping : public std::runtime_error {
 public:
  ServiceStopping() : std::runtime_error("the server is stopping") {}
};

// Where answers come from: a store on disk, a running server, or logs read on the spot.
// Any thread may use it. Every call throws StoreError on failure.
class HistoryProvider {
 public:
  virtual ~HistoryProvider() = default;

  // In no particular order. `visit` must be quick, and must not call the provider.
  virtual void ForEachApplication(const std::function<void(const Attempts&)>& visit) = 0;
  virtual std::optional<Attempts> FindApplication(std::string_view app_id) = 0;
  // The attempt's records, or nullopt if it is gone. May wait for them to be ready.
  virtual std::optional<StatusReader> Open(const AttemptSummary& attempt) = 0;
  // Whether it shows only what one user may see.
  virtual bool HidesAny() const { return false; }
};

}  // namespace afterglow
