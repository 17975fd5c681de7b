#include "bus/log/s3/s3_settings.h"

#include "bus/log/s3/bucket_client.h"

namespace afterglow {
namespace {

struct ConfiguredBuckets {
  static ConfiguredBuckets& Get() {
    static ConfiguredBuckets buckets;
    return buckets;
  }

  std::mutex mutex;
  Properties hadoop_keys;
  std::map<std::string, std::shared_ptr<s3::BucketClient>> clients;
};

}  // namespace

void ConfigureS3(const Properties& hadoop_keys) {
  ConfiguredBuckets& buckets = ConfiguredBuckets::Get();
  const std::lock_guard lock(buckets.mutex);
  buckets.hadoop_keys = hadoop_keys;
  buckets.clients.clear();
}

std::shared_ptr<s3::BucketClient> s3::BucketClient::For(const std::string& bucket) {
  ConfiguredBuckets& buckets = ConfiguredBuckets::Get();
  const std::lock_guard lock(buckets.mutex);
  std::shared_ptr<BucketClient>& client = buckets.clients[bucket];
  if (!client) client = std::make_shared<BucketClient>(bucket, buckets.hadoop_keys);
  return client;
}

}  // namespace afterglow
