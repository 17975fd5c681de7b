#pragma once

// What callers must know of logs that lie across a network, where a request is slow and is billed.

#include <string_view>

#include "store/model/basics.h"

namespace afterglow {

bool IsRemote(std::string_view location);

// The least time between two looks at a running remote log.
inline constexpr Millis kRemotePollInterval = 5000;

// While one exists, every remote request of the process fails within about a second, so that
// stopping need not wait for a server.
class RemoteInterruption {
 public:
  RemoteInterruption();
  RemoteInterruption(const RemoteInterruption&) = delete;
  RemoteInterruption& operator=(const RemoteInterruption&) = delete;
  ~RemoteInterruption();

  static bool IsActive();
};

}  // namespace afterglow
