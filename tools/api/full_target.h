#pragma once

#include <string>
#include <string_view>

#include "tools/api/api.h"

namespace afterglow {

// What to give Api::Get() for a route as people type it, which may leave out "/api/v1/".
inline std::string FullTarget(std::string_view route) {
  if (route.starts_with('/')) route.remove_prefix(1);
  return std::string(route.starts_with("api/") ? "/" : kSparkApiRoot).append(route);
}

}  // namespace afterglow
