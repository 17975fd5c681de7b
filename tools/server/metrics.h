#pragma once

// What /metrics tells.

#include <map>
#include <mutex>
#include <string_view>

#include "tools/history/history_service.h"
#include "tools/server/exposition.h"

namespace afterglow {

void Expose(const ServiceStats& stats, Exposition& out);

// Counts and times answers by the part of the site they are from, so that no client can make the
// labels grow. Any thread may use it.
class RequestMetrics {
 public:
  void Add(std::string_view target, int status, double seconds);
  void Expose(Exposition& out) const;

 private:
  struct Area {
    std::map<int, std::int64_t> by_status;
    LatencyHistogram latency;
  };

  mutable std::mutex mutex_;
  std::map<std::string_view, Area> areas_;
};

}  // namespace afterglow
