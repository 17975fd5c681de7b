#pragma once

// The files of a store:
//
//   FORMAT               "afterglow store 1"
//   WRITER               locked by the writer, and says who that is
//   catalogue/           a database; see catalogue.h
//   attempts/NAME.GEN/   one database per attempt; GEN rises each time it is replaced
//   tmp/                 what is being built or deleted
//   damaged/             what was set aside

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/application.h"

namespace afterglow {

// Throws StoreError if that cannot be told.
bool PathExists(const std::filesystem::path& path);

// The folder's name for one copy of an attempt. Whatever the ids, it is short, is one harmless path
// component, and differs from other attempts' names even where letter case is ignored.
std::string AttemptFolderName(const AttemptSummary& attempt, std::int64_t generation);

// The generation in such a name; nullopt for a name of another form.
std::optional<std::int64_t> GenerationOf(std::string_view folder_name);

// A folder known to be a store that this release can read. Every call throws StoreError on failure.
class StoreFolder {
 public:
  // An empty folder passes as an empty store.
  static StoreFolder Open(const std::filesystem::path& path);
  static StoreFolder OpenOrCreate(const std::filesystem::path& path);

  const std::filesystem::path& root() const { return root_; }
  std::filesystem::path writer_file() const { return root_ / "WRITER"; }
  std::filesystem::path catalogue() const { return root_ / "catalogue"; }
  std::filesystem::path attempts() const { return root_ / "attempts"; }
  std::filesystem::path temporary() const { return root_ / "tmp"; }

  // The names in attempts() that have the form of an attempt's, sorted.
  std::vector<std::string> ListAttempts() const;

  // The rest is for the holder of the writer's lock.

  // Makes the format file and the folders that are missing, and empties temporary().
  void Prepare() const;
  // Renames, and waits for the disk.
  void Move(const std::filesystem::path& from, const std::filesystem::path& to) const;
  // Takes a folder away in one step, so that none is ever left half deleted. It may be missing.
  void Discard(const std::filesystem::path& folder) const;
  // Moves a folder into damaged/, and returns where it now is.
  std::filesystem::path SetAside(const std::filesystem::path& folder) const;

 private:
  explicit StoreFolder(std::filesystem::path root) : root_(std::move(root)) {}

  std::filesystem::path root_;
};

}  // namespace afterglow
