#pragma once

#include "bus/log/s3/setting_sources.h"

namespace afterglow::s3 {

// Where a bucket's requests go.
struct Endpoint {
  // Throws std::runtime_error if a setting is not what it should be.
  static Endpoint From(const SettingSources& sources);

  // Without a '/' at the end.
  std::string BucketUrl(const std::string& bucket) const;
  std::string StsUrl() const;

  std::string region;
  std::string s3_url;   // Empty for Amazon's own.
  std::string sts_url;  // Likewise.
  bool path_style = false;
  std::string ca_bundle;
};

}  // namespace afterglow::s3
