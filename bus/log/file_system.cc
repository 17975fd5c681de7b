#include "bus/log/file_system.h"

#include <fmt/core.h>

#include "bus/log/local_file_system.h"
#include "bus/log/names.h"
#include "bus/log/s3/s3_file_system.h"
#include "bus/log/s3/s3_location.h"

namespace afterglow {

FileSystem& FileSystemFor(std::string_view location) {
  if (IsS3Location(location)) {
    S3Location::Parse(location);  // Refuses one with a secret in it, before anything echoes it.
    return S3FileSystem();
  }
  const std::size_t colon = location.find(":/");
  if (colon == std::string_view::npos || location.find('/') < colon) return LocalFileSystem();
  const std::string scheme = LowerCase(location.substr(0, colon));
  if (scheme == "file") return LocalFileSystem();
  throw LogError(
      fmt::format("{}: cannot read {}: locations; copy or mount the logs and give a local path",
                  location, scheme));
}

}  // namespace afterglow
