#include "bus/log/s3/s3_file_system.h"

#include <fmt/core.h>

#include <mutex>
#include <set>

#include "bus/log/s3/object_listing.h"
#include "bus/log/s3/object_reader.h"

namespace afterglow {
namespace {

class S3Files final : public FileSystem {
 public:
  std::optional<FileInfo> Stat(const std::string& location) override {
    const S3Location place = S3Location::Parse(location);
    FileInfo folder = {.path = place.Path(), .kind = FileInfo::Kind::kFolder};
    if (place.key.empty() || IsKnownFolder(folder.path)) return folder;
    try {
      if (!location.ends_with('/')) {
        if (std::optional<FileInfo> object = s3::DescribeObject(place)) return object;
      }
      if (!s3::HasKeysUnder(place)) return std::nullopt;
    } catch (const std::runtime_error& error) {
      throw LogError(fmt::format("{}: {}", location, error.what()));
    }
    NoteFolder(folder.path, true);
    return folder;
  }

  std::vector<FileInfo> List(const std::string& folder, Depth depth) override {
    const S3Location place = S3Location::Parse(folder);
    std::optional<std::vector<FileInfo>> files;
    try {
      files = s3::ListObjects(place, depth);
    } catch (const std::runtime_error& error) {
      throw LogError(fmt::format("{}: cannot list: {}", folder, error.what()));
    }
    if (files) return std::move(*files);
    if (place.key.empty()) return {};
    NoteFolder(place.Path(), false);
    throw LogError(folder + ": no such file or folder");
  }

  std::unique_ptr<File> Open(const std::string& path) override {
    return std::make_unique<s3::ObjectReader>(S3Location::Parse(path));
  }

 private:
  bool IsKnownFolder(const std::string& path) {
    const std::lock_guard lock(mutex_);
    return folders_.contains(path);
  }

  void NoteFolder(const std::string& path, bool exists) {
    const std::lock_guard lock(mutex_);
    if (exists) {
      folders_.insert(path);
    } else {
      folders_.erase(path);
    }
  }

  std::mutex mutex_;
  // Taken to exist until a listing finds them empty, so that a scan costs its listing alone.
  std::set<std::string> folders_;
};

}  // namespace

FileSystem& S3FileSystem() {
  static S3Files files;
  return files;
}

}  // namespace afterglow
