#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "store/model/basics.h"

namespace afterglow {

struct HttpRequest {
  std::string method;
  std::string target;  // The path and query string, as they were sent.
  Properties headers;
  std::string peer;  // The client's IP address.

  // The first header of this name, in any letter case. It lives as long as the request.
  std::optional<std::string_view> Header(std::string_view name) const;
  bool AcceptsGzip() const;
};

}  // namespace afterglow
