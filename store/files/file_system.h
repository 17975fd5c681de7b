#pragma once

// Files, wherever they lie.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "store/base/values.h"

namespace afterglow {

// A log that cannot be found or read. The message, meant for the user, names the file and cause.
class FileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// From reading a remote file that is not there: opening one sends no request.
class ObjectGone : public std::runtime_error {
 public:
  ObjectGone() : std::runtime_error("the object is gone") {}
};

struct FileInfo {
  enum class Kind {
    kFile,
    kFolder,
    kStream,      // A pipe, which can be read only once.
    kUnreadable,  // Only in listings: an entry that may hide files, such as a locked folder.
  };

  std::string path;  // In full, with '/' between folders, so that FileSystemFor() accepts it.
  Kind kind = Kind::kFile;
  std::uint64_t size = 0;
  std::int64_t modified_ms = 0;
  std::string identity;  // Differs once the file is replaced: an inode number, an ETag.
  std::string error;     // Why it is unreadable.

  bool operator==(const FileInfo&) const = default;
};

// A writer drops this from a file's name when it has finished, perhaps while we read the file.
inline constexpr std::string_view kInProgressSuffix = ".inprogress";
std::string_view WithoutInProgress(std::string_view path);

// Whether `location` is `folder`, or lies in it, be it a folder or an archive.
bool IsUnder(std::string_view location, std::string_view folder);

// Hears of a folder's files as they are found, so that they need not all be held.
class FileVisitor {
 public:
  virtual ~FileVisitor() = default;
  // May be asked before a file or folder is looked at, where that saves work.
  virtual bool Wants(const std::string& /*path*/) { return true; }
  virtual void OnFile(FileInfo file) = 0;
  // In place of the others, for a name that starts with a dot and is not looked at.
  virtual void OnHidden(const std::string& /*path*/) {}
  // May be told that all the files directly in `folder` have come.
  virtual void OnFolderEnd(const std::string& /*folder*/) {}
};

// An open file. Use from one thread at a time.
class File {
 public:
  virtual ~File() = default;

  // Fills `out`, or less of it if the file ends first. Throws std::runtime_error with the cause.
  virtual std::size_t ReadAt(std::uint64_t offset, std::span<char> out) = 0;
};

// Where logs live. Any thread may call. Failures throw FileError.
class FileSystem {
 public:
  enum class Depth { kChildren, kDescendants };

  virtual ~FileSystem() = default;

  // Describes `location` under its canonical path; nullopt if nothing is there.
  virtual std::optional<FileInfo> Stat(const std::string& location) = 0;

  // Visits the files in a folder that Stat() named, in no order. Names starting with a dot may be
  // left out. Nothing else goes missing in silence: the call throws, or has a kUnreadable entry.
  virtual void Walk(const std::string& folder, Depth depth, FileVisitor& visitor) = 0;
  // The same, all at once.
  std::vector<FileInfo> List(const std::string& folder, Depth depth);

  virtual std::unique_ptr<File> Open(const std::string& path) = 0;

  // Creates or replaces a file, and its folders, so that no reader sees a part of it.
  virtual void Put(const std::string& path, std::string_view bytes) = 0;
  // Deletes a file, or a folder if it is empty. It may be gone already.
  virtual void Delete(const FileInfo& file) = 0;
};

// The file system for a path, a file: or remote URL, or "-" (standard input). It lives as long as
// the process. Throws FileError for any other URL scheme.
FileSystem& FileSystemFor(std::string_view location);

// Throws what File and FileSystem::Open() throw.
std::string ReadWholeFile(const std::string& path);

// One spelling for a place that need not exist, with no slash at the end. It sends no request.
std::string CanonicalLocation(const std::string& location);

// Whether it lies across a network, where a request is slow and is billed.
bool IsRemote(std::string_view location);

// The least time between two looks at a running remote log.
inline constexpr Millis kRemotePollInterval = 5000;

// While one exists, every remote request of the process fails within about a second, so that
// stopping need not wait for a server. Any thread may make one.
class RemoteInterruption {
 public:
  RemoteInterruption();
  RemoteInterruption(const RemoteInterruption&) = delete;
  RemoteInterruption& operator=(const RemoteInterruption&) = delete;
  ~RemoteInterruption();

  static bool IsActive();
};

}  // namespace afterglow
