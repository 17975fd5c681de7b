#pragma once

#include <filesystem>

#include "store/kv/file.h"

namespace afterglow {

// The right to write a store. It ends with this object, or with the process however that dies.
class WriterLock {
 public:
  // Never waits. Throws StoreError, naming the holder, if there is one, even in this process.
  explicit WriterLock(const std::filesystem::path& path);

 private:
  kv::File file_;
};

}  // namespace afterglow
