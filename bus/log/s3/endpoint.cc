#include "bus/log/s3/endpoint.h"

#include <fmt/core.h>

#include <stdexcept>

#include "bus/log/names.h"
#include "bus/log/s3/s3_location.h"

namespace afterglow::s3 {
namespace {

// Hadoop's endpoints often have no scheme.
std::string AsEndpointUrl(std::string given, std::string_view default_scheme) {
  if (given.empty()) return given;
  if (given.find("://") == std::string::npos) given = fmt::format("{}://{}", default_scheme, given);
  while (given.ends_with('/')) given.pop_back();
  if ((!given.starts_with("http://") && !given.starts_with("https://")) ||
      given.find_first_of("@?# ") != std::string::npos) {
    // Not echoed, as it may hold a password.
    throw std::runtime_error("the endpoint must be http://HOST[:PORT] or https://HOST[:PORT]");
  }
  return given;
}

std::string AmazonUrl(std::string_view service, const std::string& region) {
  return fmt::format("https://{}.{}.amazonaws.com{}", service, region,
                     region.starts_with("cn-") ? ".cn" : "");
}

}  // namespace

Endpoint Endpoint::From(const SettingSources& sources) {
  const auto variable = SettingSources::Variable;
  const std::string any_service =
      FirstGiven({variable("AWS_ENDPOINT_URL"), sources.Profile("endpoint_url")});
  const bool plain_http = LowerCase(sources.Hadoop("connection.ssl.enabled")) == "false";
  Endpoint endpoint = {
      .region =
          FirstGiven({sources.Hadoop("endpoint.region"), variable("AWS_REGION"),
                      variable("AWS_DEFAULT_REGION"), sources.Profile("region"), "us-east-1"}),
      .s3_url = AsEndpointUrl(
          FirstGiven({sources.Hadoop("endpoint"), variable("AWS_ENDPOINT_URL_S3"), any_service}),
          plain_http ? "http" : "https"),
      .sts_url =
          AsEndpointUrl(FirstGiven({variable("AWS_ENDPOINT_URL_STS"), any_service}), "https"),
      .ca_bundle = FirstGiven({variable("AWS_CA_BUNDLE"), sources.Profile("ca_bundle")})};
  if (!IsPlainS3Name(endpoint.region)) {
    throw std::runtime_error(fmt::format("'{}' is not the name of a region", endpoint.region));
  }
  // This one serves only some regions, while we can find the bucket's own.
  if (endpoint.s3_url == "https://s3.amazonaws.com") endpoint.s3_url.clear();
  const std::string style = LowerCase(sources.Hadoop("path.style.access"));
  endpoint.path_style = style.empty() ? !endpoint.s3_url.empty() : style == "true";
  return endpoint;
}

std::string Endpoint::BucketUrl(const std::string& bucket) const {
  std::string url = s3_url.empty() ? AmazonUrl("s3", region) : s3_url;
  // A certificate's wildcard covers no name with a dot, and a host has no '_' or capital.
  const bool fits_host =
      bucket.find_first_of("._") == std::string::npos && bucket == LowerCase(bucket);
  if (path_style || !fits_host) return url + "/" + bucket;
  return url.insert(url.find("://") + 3, bucket + ".");
}

std::string Endpoint::StsUrl() const {
  return sts_url.empty() ? AmazonUrl("sts", region) : sts_url;
}

}  // namespace afterglow::s3
