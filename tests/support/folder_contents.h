#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "tests/support/files.h"

namespace afterglow {

// The bytes of every file under `folder`, by relative path.
inline std::map<std::string, std::string> FolderContents(const std::filesystem::path& folder) {
  std::map<std::string, std::string> contents;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) {
      contents[entry.path().lexically_relative(folder)] = ReadFile(entry.path());
    }
  }
  return contents;
}

// Makes `to` a copy of `from`, whatever it held.
inline void CopyFolder(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::filesystem::remove_all(to);
  std::filesystem::copy(from, to, std::filesystem::copy_options::recursive);
}

}  // namespace afterglow
