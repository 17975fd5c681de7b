#pragma once

// What the answers of S3 and STS have in common.

#include <initializer_list>
#include <optional>

#include "bus/log/s3/http.h"

namespace afterglow::s3 {

// An element of the error in a failed answer, such as "Code"; empty if it has none.
std::string ErrorField(const HttpResponse& response, const char* name);

// Why the request failed, in one short line that holds none of the `secrets`.
std::string DescribeFailure(const HttpResponse& response,
                            std::initializer_list<std::string_view> secrets);

// Reads a time such as 2026-01-31T12:00:00.123Z to the second, which is all that a HEAD tells.
std::optional<Millis> ParseAwsTime(std::string_view text);

}  // namespace afterglow::s3
