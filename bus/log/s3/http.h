#pragma once

// HTTP through libcurl. Any thread may call.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/basics.h"

namespace afterglow::s3 {

struct HttpRequest {
  struct Signer {
    std::string region;
    std::string access_key;  // Empty for a request that is not signed.
    std::string secret_key;
  };

  // Its query must be sorted and encoded, as libcurl 7 signs it as it stands.
  std::string url;
  std::vector<std::string> headers;
  bool head_only = false;
  std::string form;  // Posted, unless empty.
  Signer signer;
  std::string ca_bundle;
};

struct HttpResponse {
  std::string Header(const std::string& lower_case_name) const;
  bool ok() const { return status / 100 == 2; }

  int status = 0;          // 0 if no whole answer came.
  std::string failure;     // Why none came.
  bool may_pass = false;   // A 5xx, throttling, a time-out or a cut connection.
  Millis modified_ms = 0;  // From Last-Modified.
  std::map<std::string, std::string> headers;
  std::string body;
};

// Sends the request, and again a few times after a failure that may pass. Follows no redirect.
// Throws std::runtime_error only if libcurl is not installed.
HttpResponse Fetch(const HttpRequest& request);

// Escapes all but the unreserved characters and those in `kept`.
std::string PercentEncoded(std::string_view text, std::string_view kept = "");

}  // namespace afterglow::s3
