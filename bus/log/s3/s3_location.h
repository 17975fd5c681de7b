#pragma once

#include <string>
#include <string_view>

namespace afterglow {

// True for s3:, s3a: and s3n:, which all mean the same.
bool IsS3Location(std::string_view location);

struct S3Location {
  // The key is taken as written, with no escapes. Throws LogError.
  static S3Location Parse(std::string_view location);

  // The one spelling under which a store knows it.
  std::string Path() const { return "s3://" + bucket + (key.empty() ? "" : "/" + key); }

  std::string bucket;
  std::string key;  // With no '/' at its end. Empty for the whole bucket.
};

// Whether a bucket or region of this name can stand in a host name or a path as it is.
bool IsPlainS3Name(std::string_view name);

}  // namespace afterglow
