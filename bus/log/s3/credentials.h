#pragma once

#include <limits>

#include "bus/log/s3/endpoint.h"

namespace afterglow::s3 {

struct Credentials {
  std::string access_key;  // Empty if there are none, and requests go unsigned.
  std::string secret_key;
  std::string session_token;
  Millis expiry = std::numeric_limits<Millis>::max();
};

// From the first source that has any; for a web identity that is a request to STS.
// Throws std::runtime_error.
Credentials FindCredentials(const SettingSources& sources, const Endpoint& endpoint);

}  // namespace afterglow::s3
