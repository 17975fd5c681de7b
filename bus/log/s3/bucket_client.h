#pragma once

#include <memory>
#include <mutex>

#include "bus/log/s3/credentials.h"
#include "bus/log/s3/http.h"

namespace afterglow::s3 {

// Signs and sends one bucket's requests. Any thread may use it. Failures throw std::runtime_error
// with the cause; the caller adds the location.
class BucketClient {
 public:
  struct Request {
    std::string key;
    std::map<std::string, std::string> query;
    std::vector<std::string> headers;
    bool head_only = false;
    std::vector<int> expected;  // The statuses, besides success, that do not throw.
  };

  // The one client for this bucket, with the keys that ConfigureS3() was given.
  static std::shared_ptr<BucketClient> For(const std::string& bucket);

  BucketClient(std::string bucket, Properties hadoop_keys);

  HttpResponse Send(const Request& request);

 private:
  Endpoint CurrentEndpoint();
  Credentials CurrentCredentials();
  // Whether the refusal taught us something that makes another try worth while.
  bool LearnFrom(const HttpResponse& refusal, const std::string& region_tried);

  const std::string bucket_;
  const Properties hadoop_keys_;

  std::mutex mutex_;
  Endpoint endpoint_;
  std::optional<Credentials> credentials_;
  Millis renewal_time_ = 0;
};

}  // namespace afterglow::s3
