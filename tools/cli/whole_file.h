#pragma once

#include <filesystem>
#include <optional>

#include "store/kv/file.h"

namespace afterglow {

// A file that is written under a hidden name, and takes its own only in Commit(). If that is never
// called, what was at `path` stays. Every call throws CommandError on failure.
class WholeFile {
 public:
  // Creates the folder if need be.
  explicit WholeFile(std::filesystem::path path);
  ~WholeFile();

  void Append(std::string_view bytes);
  void Commit();

 private:
  const std::filesystem::path path_;
  const std::filesystem::path draft_path_;
  std::optional<kv::File> draft_;
};

}  // namespace afterglow
