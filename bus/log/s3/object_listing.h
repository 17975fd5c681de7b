#pragma once

// What a bucket holds. Failures throw std::runtime_error with the cause.

#include "bus/log/file_system.h"
#include "bus/log/s3/s3_location.h"

namespace afterglow::s3 {

// Nullopt if there is no such object.
std::optional<FileInfo> DescribeObject(const S3Location& object);

// Whether any key lies under `folder`, if only its marker.
bool HasKeysUnder(const S3Location& folder);

// Every object under `folder` but the markers of folders, or a throw: never a part of them.
// Nullopt if no key lies under it.
std::optional<std::vector<FileInfo>> ListObjects(const S3Location& folder, FileSystem::Depth depth);

}  // namespace afterglow::s3
