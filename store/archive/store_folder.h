#pragma once

// The files of a store, which docs/reference/store-format.md describes:
//
//   FORMAT         "afterglow store 2"
//   WRITER         locked by the writer, and says who that is
//   ARCHIVE        where its shared archive is, if it has one
//   alerts.db      what a server has yet to send
//   catalogue.db   the index; see catalogue.h
//   sealed/NN/     one immutable file for each finished attempt
//   running/       one database for each attempt that is being followed
//   attempts/      the databases of format 1, until they are sealed
//   trash/DAY/     what was removed
//   damaged/       what was set aside
//   tmp/           what is being built or deleted

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "store/base/values.h"
#include "store/kv/file.h"

namespace afterglow {

// Throws StoreError if that cannot be told.
bool PathExists(const std::filesystem::path& path);
// What the disk is charged for a file, or for a folder and all in it. 0 if it is missing.
std::int64_t DiskBytes(const std::filesystem::path& path);

// Beside a copy, an empty file with this ending says that the copy is being removed.
inline constexpr std::string_view kRemovedSuffix = ".removed";
inline constexpr std::string_view kRunningFolder = "running";
inline constexpr std::string_view kFormat1Folder = "attempts";
inline constexpr Millis kTimeInTrash = 7 * Millis{86'400'000};

// A folder known to be a store that this release can read. A `name` is a path within it.
// Any thread may use it. Every call throws StoreError on failure.
class StoreFolder {
 public:
  // An empty folder passes as an empty store.
  explicit StoreFolder(std::filesystem::path path);

  const std::filesystem::path& root() const { return root_; }
  std::filesystem::path operator/(std::string_view name) const { return root_ / name; }
  std::filesystem::path catalogue() const { return root_ / "catalogue.db"; }
  std::filesystem::path format1_catalogue() const { return root_ / "catalogue"; }
  std::filesystem::path alerts() const { return root_ / "alerts.db"; }
  std::filesystem::path trash() const { return root_ / "trash"; }
  std::filesystem::path damaged() const { return root_ / "damaged"; }

  int Format() const;  // 0 for an empty folder.
  bool HasWriter() const;
  std::optional<std::string> ArchiveLocation() const;
  Millis JoiningTime() const;  // When it got that.
  // Whether the catalogue has a write-ahead log that SQLite can follow without changing a file.
  bool HasCatalogueLog() const;

  // Whether a removal has left its mark. On a full disk the catalogue may still list the copy.
  bool IsMarkedRemoved(const std::string& name) const {
    return PathExists(root_ / (name + std::string(kRemovedSuffix)));
  }

  // Every folder that may hold copies.
  static const std::vector<std::string>& CopyFolders();
  // When a name in it last came or went, in nanoseconds; 0 if it is missing.
  std::int64_t StampOf(const std::string& folder) const;

  // The rest is for writers.

  // A path in tmp/ that nobody else uses.
  std::filesystem::path NewTemporary() const;
  void EmptyTemporary() const;
  void SetFormat() const;
  void SetArchiveLocation(const std::string& location) const;
  // Makes sure that any later change gives the folder another stamp, and returns the present one.
  std::int64_t Restamp(const std::string& folder) const;
  // Creates the new parent if need be. Does not wait for the disk.
  void Move(const std::filesystem::path& from, const std::filesystem::path& to) const;
  // Waits until these files or folders are on the disk. Many share one wait.
  void Sync(const std::vector<std::filesystem::path>& paths) const;

  // These take a copy away in one step, so that none is ever left half deleted. It may be missing.
  void Delete(const std::filesystem::path& path) const;
  std::filesystem::path SetAside(const std::filesystem::path& path) const;
  std::filesystem::path Trash(const std::filesystem::path& path, Millis now) const;
  // Deletes what has been in the trash for kTimeInTrash, and returns how many copies that was.
  std::size_t EmptyOldTrash(Millis now) const;

 private:
  std::filesystem::path MoveInto(const std::filesystem::path& folder,
                                 const std::filesystem::path& path) const;

  std::filesystem::path root_;
};

// The right to ingest into a store. It ends with this object, or with the process however that
// dies.
class WriterLock {
 public:
  // Never waits.
  explicit WriterLock(const StoreFolder& folder);
  // Says who has it instead, even in this process; nullopt if it is ours.
  const std::optional<std::string>& holder() const { return holder_; }

 private:
  kv::File file_;
  std::optional<std::string> holder_;
};

}  // namespace afterglow
