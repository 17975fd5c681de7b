#include "bus/log/s3/object_listing.h"

#include <algorithm>
#include <pugixml.hpp>
#include <set>

#include "bus/log/names.h"
#include "bus/log/s3/aws_answer.h"
#include "bus/log/s3/bucket_client.h"

namespace afterglow::s3 {
namespace {

FileInfo ObjectInfo(const S3Location& object, std::string_view size, std::optional<Millis> modified,
                    std::string etag) {
  const std::int64_t bytes = ParseInt(size).value_or(-1);
  if (object.key.empty() || bytes < 0 || !modified) {
    throw std::runtime_error("the server describes an object without its key, size or time");
  }
  std::erase(etag, '"');
  return {.path = object.Path(),
          .size = static_cast<std::uint64_t>(bytes),
          .modified_ms = *modified,
          .identity = std::move(etag)};
}

// One answer to ListObjectsV2.
class ListingPage {
 public:
  ListingPage(const S3Location& folder, std::map<std::string, std::string> query)
      : bucket_(folder.bucket) {
    query["list-type"] = "2";
    query["encoding-type"] = "url";  // XML cannot carry every key.
    if (!folder.key.empty()) query["prefix"] = folder.key + "/";
    const std::string body = BucketClient::For(bucket_)->Send({.query = std::move(query)}).body;
    const bool parsed = xml_.load_buffer(body.data(), body.size());
    result_ = xml_.child("ListBucketResult");
    if (!parsed || !result_.child("IsTruncated")) {
      throw std::runtime_error("the answer is cut short, or is not a listing of a bucket");
    }
  }

  bool HasKeys() const { return result_.child("Contents") || result_.child("CommonPrefixes"); }
  bool IsLast() const { return !result_.child("IsTruncated").text().as_bool(); }
  std::string NextToken() const { return result_.child_value("NextContinuationToken"); }

  void AppendObjects(std::vector<FileInfo>& files) const {
    const bool encoded = std::string_view(result_.child_value("EncodingType")) == "url";
    for (const pugi::xml_node object : result_.children("Contents")) {
      std::string key = object.child_value("Key");
      if (encoded) {
        std::ranges::replace(key, '+', ' ');
        key = PercentDecoded(key);
      }
      if (key.ends_with('/') || key.ends_with("_$folder$")) continue;
      files.push_back(ObjectInfo({bucket_, key}, object.child_value("Size"),
                                 ParseAwsTime(object.child_value("LastModified")),
                                 object.child_value("ETag")));
    }
  }

 private:
  std::string bucket_;
  pugi::xml_document xml_;
  pugi::xml_node result_;
};

}  // namespace

std::optional<FileInfo> DescribeObject(const S3Location& object) {
  // A refused HEAD gives no reason, and a policy may refuse it for a folder that it lets us list.
  const HttpResponse head =
      BucketClient::For(object.bucket)
          ->Send({.key = object.key, .head_only = true, .expected = {400, 401, 403, 404}});
  if (head.status == 404 || head.Header("content-type").starts_with("application/x-directory")) {
    return std::nullopt;
  }
  if (head.ok()) {
    return ObjectInfo(object, head.Header("content-length"), head.modified_ms, head.Header("etag"));
  }
  if (HasKeysUnder(object)) return std::nullopt;
  throw std::runtime_error("the bucket refuses to describe it: " + DescribeFailure(head, {}));
}

bool HasKeysUnder(const S3Location& folder) {
  const ListingPage page(folder, {{"max-keys", "1"}});
  return page.HasKeys() || !page.IsLast();
}

std::optional<std::vector<FileInfo>> ListObjects(const S3Location& folder,
                                                 FileSystem::Depth depth) {
  std::map<std::string, std::string> query;
  if (depth == FileSystem::Depth::kChildren) query["delimiter"] = "/";
  std::vector<FileInfo> files;
  std::set<std::string> tokens;
  for (bool has_keys = false;;) {
    const ListingPage page(folder, query);
    has_keys |= page.HasKeys();
    page.AppendObjects(files);
    if (page.IsLast()) return has_keys ? std::optional(std::move(files)) : std::nullopt;
    if (page.NextToken().empty() || !tokens.insert(page.NextToken()).second) {
      throw std::runtime_error("the listing stops short, with no way to its next page");
    }
    query["continuation-token"] = page.NextToken();
  }
}

}  // namespace afterglow::s3
