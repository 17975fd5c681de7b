#include "bus/log/s3/bucket_client.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "bus/log/s3/aws_answer.h"
#include "bus/log/s3/s3_location.h"
#include "store/model/clock.h"

namespace afterglow::s3 {
namespace {

// Credentials are renewed this long before they expire. Those without an expiry are looked up
// again this often, as a tool may rotate them in the profile file.
constexpr Millis kRenewalMargin = 5 * 60'000;
constexpr Millis kDelayAfterFailedRenewal = 30'000;

constexpr const char* kEmptyPayloadHeader =
    "x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

HttpRequest Signed(const BucketClient::Request& request, const std::string& bucket_url,
                   const Endpoint& endpoint, const Credentials& keys) {
  HttpRequest http = {.url = bucket_url + "/" + PercentEncoded(request.key, "/"),
                      .headers = request.headers,
                      .head_only = request.head_only,
                      .signer = {endpoint.region, keys.access_key, keys.secret_key},
                      .ca_bundle = endpoint.ca_bundle};
  char separator = '?';
  for (const auto& [name, value] : request.query) {
    http.url += fmt::format("{}{}={}", std::exchange(separator, '&'), name, PercentEncoded(value));
  }
  if (!keys.access_key.empty()) http.headers.emplace_back(kEmptyPayloadHeader);
  if (!keys.session_token.empty())
    http.headers.push_back("x-amz-security-token: " + keys.session_token);
  return http;
}

std::string RegionNamedIn(const HttpResponse& refusal) {
  const std::string region =
      FirstGiven({refusal.Header("x-amz-bucket-region"), ErrorField(refusal, "Region")});
  return IsPlainS3Name(region) ? region : "";
}

std::string AdviceOn(const HttpResponse& refusal, const Credentials& keys) {
  if (refusal.status / 100 == 3) {
    const std::string region = RegionNamedIn(refusal);
    return "; redirects are not followed, so set the endpoint of " +
           (region.empty() ? "the bucket's region" : region);
  }
  if (keys.access_key.empty() && refusal.status >= 400 && refusal.status <= 403) {
    return "; no credentials were found, so the request was unsigned";
  }
  return "";
}

}  // namespace

BucketClient::BucketClient(std::string bucket, Properties hadoop_keys)
    : bucket_(std::move(bucket)),
      hadoop_keys_(std::move(hadoop_keys)),
      endpoint_(Endpoint::From({hadoop_keys_, bucket_})) {}

HttpResponse BucketClient::Send(const Request& request) {
  for (int lessons_left = 2;; --lessons_left) {
    const Endpoint endpoint = CurrentEndpoint();
    const Credentials keys = CurrentCredentials();
    const std::string url = endpoint.BucketUrl(bucket_);
    HttpResponse response = Fetch(Signed(request, url, endpoint, keys));
    if (response.ok()) return response;
    if (lessons_left > 0 && LearnFrom(response, endpoint.region)) continue;
    if (std::ranges::count(request.expected, response.status) > 0) return response;
    throw std::runtime_error(
        fmt::format("{} {}: {}{}", response.status == 0 ? "no answer from" : "refused by", url,
                    DescribeFailure(response, {keys.session_token, keys.secret_key}),
                    AdviceOn(response, keys)));
  }
}

Endpoint BucketClient::CurrentEndpoint() {
  const std::lock_guard lock(mutex_);
  return endpoint_;
}

Credentials BucketClient::CurrentCredentials() {
  const std::lock_guard lock(mutex_);
  const Millis now = SystemClock().Now();
  if (credentials_ && now < renewal_time_) return *credentials_;
  try {
    credentials_ = FindCredentials({hadoop_keys_, bucket_}, endpoint_);
    const bool expires = credentials_->expiry != Credentials().expiry;
    renewal_time_ = expires ? credentials_->expiry - kRenewalMargin : now + kRenewalMargin;
  } catch (const std::runtime_error&) {
    if (!credentials_ || now >= credentials_->expiry) throw;
    renewal_time_ = std::min(now + kDelayAfterFailedRenewal, credentials_->expiry);
  }
  return *credentials_;
}

bool BucketClient::LearnFrom(const HttpResponse& refusal, const std::string& region_tried) {
  const std::string region = RegionNamedIn(refusal);
  const std::lock_guard lock(mutex_);
  if (!region.empty() && region != region_tried) {
    endpoint_.region = region;
    return true;
  }
  if (ErrorField(refusal, "Code") != "ExpiredToken") return false;
  credentials_.reset();
  return true;
}

}  // namespace afterglow::s3
