#pragma once

#include "bus/log/file_system.h"

namespace afterglow {

// Amazon S3 and its likes. A folder is a prefix that some key has.
FileSystem& S3FileSystem();

}  // namespace afterglow
