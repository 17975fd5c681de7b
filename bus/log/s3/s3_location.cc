#include "bus/log/s3/s3_location.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "bus/log/log_error.h"
#include "bus/log/names.h"

namespace afterglow {

bool IsS3Location(std::string_view location) {
  const std::string start = LowerCase(location.substr(0, 5));
  return start.starts_with("s3:/") || start == "s3a:/" || start == "s3n:/";
}

S3Location S3Location::Parse(std::string_view location) {
  std::string_view rest = location.substr(location.find(':') + 1);
  rest.remove_prefix(rest.starts_with("//") ? 2 : 0);
  const std::string_view bucket = rest.substr(0, rest.find('/'));
  if (bucket.find_first_of(":@") != std::string_view::npos) {
    // Not echoed: Hadoop once took s3n://KEY:SECRET@BUCKET.
    throw LogError(
        "an S3 location takes no credentials or port; write s3://BUCKET/KEY, and set "
        "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY or AWS_ENDPOINT_URL");
  }
  if (!IsPlainS3Name(bucket)) {
    throw LogError(fmt::format("'{}' is not the name of a bucket; write s3://BUCKET/KEY", bucket));
  }
  rest.remove_prefix(std::min(rest.size(), bucket.size() + 1));
  while (rest.ends_with('/')) rest.remove_suffix(1);
  return {std::string(bucket), std::string(rest)};
}

bool IsPlainS3Name(std::string_view name) {
  return !name.empty() && name.front() != '.' && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_';
  });
}

}  // namespace afterglow
