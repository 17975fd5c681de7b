#include "store/files/local_file_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <unordered_set>
#include <utility>

#include "store/base/text.h"
#include "store/files/remote/remote_file_system.h"

namespace afterglow {
namespace {

namespace fs = std::filesystem;

std::string LastSystemError() { return std::generic_category().message(errno); }

// Takes a path, file:/path, file:///path or file://localhost/path.
std::string LocalPath(const std::string& location) {
  if (!LowerCase(location).starts_with("file:/")) return location;
  std::string_view path = std::string_view(location).substr(std::string_view("file:").size());
  if (path.starts_with("//")) {
    const std::string_view host = path.substr(2, path.find('/', 2) - 2);
    if (!host.empty() && host != "localhost") {
      throw FileError(fmt::format("{}: names the host '{}'; write file:///PATH", location, host));
    }
    path.remove_prefix(2 + host.size());
  }
  return PercentDecoded(path);
}

FileInfo DescribeFile(std::string path, const struct stat& status) {
  using enum FileInfo::Kind;
  const bool regular = S_ISREG(status.st_mode);
  const FileInfo::Kind other = S_ISDIR(status.st_mode) ? kFolder : kStream;
  return {.path = std::move(path),
          .kind = regular ? kFile : other,
          .size = regular ? static_cast<std::uint64_t>(status.st_size) : 0,
          .modified_ms = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1'000'000,
          .identity = std::to_string(status.st_ino)};
}

FileInfo Unreadable(std::string path, std::string error) {
  return {.path = std::move(path), .kind = FileInfo::Kind::kUnreadable, .error = std::move(error)};
}

class TreeWalk {
 public:
  TreeWalk(FileSystem::Depth depth, FileVisitor& visitor) : depth_(depth), visitor_(visitor) {}

  // `folder` is canonical. Throws fs::filesystem_error if it cannot be listed.
  void Enter(const std::string& folder) {
    // A link to a folder must not loop, or list it twice.
    if (!visited_.insert(std::hash<std::string>()(folder)).second) return;
    // An entry that goes away may have been renamed, as a log is when it ends: look again.
    constexpr int kAttempts = 3;
    for (int attempt = 1; !TryToList(folder, attempt == kAttempts);) ++attempt;
    visitor_.OnFolderEnd(folder);
  }

 private:
  static constexpr std::size_t kNamesAtOnce = 8192;

  bool TryToList(const std::string& folder, bool insist) {
    const auto fail = [&] {
      throw fs::filesystem_error("", folder, {errno, std::generic_category()});
    };
    const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(folder.c_str()), closedir);
    if (!entries) fail();
    std::string path = folder.ends_with('/') ? folder : folder + '/';
    const std::size_t folder_length = path.size();
    std::vector<std::string> paths;
    for (errno = 0; const dirent* entry = readdir(entries.get()); errno = 0) {
      const std::string_view name = entry->d_name;
      if (name == "." || name == "..") continue;
      path.resize(folder_length);
      path += name;
      if (name.starts_with('.')) {
        visitor_.OnHidden(path);
      } else if (visitor_.Wants(path)) {
        paths.push_back(path);
      }
      if (paths.size() < kNamesAtOnce) continue;
      insist = true;  // What was visited cannot be taken back.
      TryToVisit(std::exchange(paths, {}), insist);
    }
    if (errno != 0) fail();
    return TryToVisit(std::move(paths), insist);
  }

  // All names come before any size, so a part has its final size once its successor is listed.
  bool TryToVisit(std::vector<std::string> paths, bool insist) {
    std::ranges::sort(paths);
    std::vector<FileInfo> children;
    for (std::string& path : paths) {
      struct stat status {};
      if (stat(path.c_str(), &status) == 0) {
        children.push_back(DescribeFile(std::move(path), status));
        continue;
      }
      std::string error = LastSystemError();
      const bool is_gone = lstat(path.c_str(), &status) != 0 && errno == ENOENT;
      if (is_gone && !insist) return false;
      if (!is_gone) children.push_back(Unreadable(std::move(path), std::move(error)));
    }
    for (FileInfo& child : children) {
      if (child.kind != FileInfo::Kind::kFolder) {
        visitor_.OnFile(std::move(child));
      } else if (depth_ == FileSystem::Depth::kDescendants) {
        try {
          Enter(fs::is_symlink(child.path) ? fs::canonical(child.path).string() : child.path);
        } catch (const fs::filesystem_error& error) {
          visitor_.OnFile(Unreadable(child.path, error.code().message()));
        }
      }
    }
    return true;
  }

  const FileSystem::Depth depth_;
  FileVisitor& visitor_;
  std::unordered_set<std::size_t> visited_;
};

class LocalFile : public File {
 public:
  explicit LocalFile(const std::string& path, int flags = 0) : descriptor_(path, flags) {}

  int descriptor() const { return descriptor_.get(); }

  std::size_t ReadAt(std::uint64_t offset, std::span<char> out) override {
    std::size_t done = 0;
    while (done < out.size()) {
      const ssize_t count = pread(descriptor_.get(), out.data() + done, out.size() - done,
                                  static_cast<off_t>(offset + done));
      if (count == 0) break;
      if (count > 0) {
        done += count;
      } else if (errno != EINTR) {
        throw std::runtime_error(LastSystemError());
      }
    }
    return done;
  }

 private:
  Descriptor descriptor_;
};

// Waits for each folder from that of `path` up to `top`. Some file systems have no such wait.
bool SyncNames(fs::path path, const fs::path& top) {
  do {
    path = path.parent_path();
    if (fsync(Descriptor(path).get()) != 0 && errno != EINVAL) return false;
  } while (path != top);
  return true;
}

class LocalFiles : public FileSystem {
 public:
  std::optional<FileInfo> Stat(const std::string& location) override {
    if (location == "-") return FileInfo{.path = location, .kind = FileInfo::Kind::kStream};
    const fs::path path = LocalPath(location);
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) {
      if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
      throw FileError(fmt::format("{}: {}", location, LastSystemError()));
    }
    try {
      // A link to a file keeps its own name, which says what the file is.
      return DescribeFile(S_ISDIR(status.st_mode)
                              ? fs::canonical(path)
                              : fs::canonical(fs::absolute(path).parent_path()) / path.filename(),
                          status);
    } catch (const fs::filesystem_error& error) {
      throw FileError(fmt::format("{}: {}", location, error.code().message()));
    }
  }

  void Walk(const std::string& folder, Depth depth, FileVisitor& visitor) override {
    try {
      TreeWalk(depth, visitor).Enter(folder);
    } catch (const fs::filesystem_error& error) {
      throw FileError(fmt::format("{}: cannot list: {}", folder, error.code().message()));
    }
  }

  std::unique_ptr<File> Open(const std::string& path) override {
    return std::make_unique<LocalFile>(path);
  }

  void Put(const std::string& location, std::string_view bytes) override {
    const fs::path path = fs::absolute(LocalPath(location));
    std::error_code shows_below;
    fs::path known = path.parent_path();
    while (!fs::exists(known, shows_below) && known.has_relative_path())
      known = known.parent_path();
    fs::create_directories(path.parent_path(), shows_below);
    // Listings pass over a name that starts with a dot.
    std::string hidden = path.parent_path() / ("." + path.filename().string() + ".XXXXXX");
    const std::unique_ptr<FILE, int (*)(FILE*)> file(
        fdopen(mkostemp(hidden.data(), O_CLOEXEC), "wb"), std::fclose);
    if (file && fchmod(fileno(file.get()), 0644) == 0 &&
        std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
        std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0 &&
        std::rename(hidden.c_str(), path.c_str()) == 0 && SyncNames(path, known))
      return;
    const std::string error = LastSystemError();
    if (file) unlink(hidden.c_str());
    throw FileError(fmt::format("{}: cannot write: {}", location, error));
  }

  void Delete(const FileInfo& file) override {
    const bool is_folder = file.kind == FileInfo::Kind::kFolder;
    const std::string path = LocalPath(file.path);
    if ((is_folder ? rmdir(path.c_str()) : unlink(path.c_str())) == 0 || errno == ENOENT ||
        (is_folder && errno == ENOTEMPTY))
      return;
    throw FileError(fmt::format("{}: cannot delete: {}", file.path, LastSystemError()));
  }
};

}  // namespace

std::string CanonicalLocation(const std::string& location) {
  if (IsRemote(location)) return CanonicalRemoteLocation(location);
  FileSystemFor(location);  // It refuses an unknown scheme.
  std::error_code error;
  const fs::path path = fs::weakly_canonical(fs::absolute(LocalPath(location), error), error);
  if (error) throw FileError(fmt::format("{}: {}", location, error.message()));
  return path.has_filename() ? path : path.parent_path();
}

FileSystem& LocalFileSystem() {
  static LocalFiles files;
  return files;
}

std::optional<OpenedFile> OpenUnlessLinked(const std::string& path) {
  struct stat status {};
  const auto is_plain = [&] { return S_ISREG(status.st_mode) && status.st_nlink == 1; };
  // Where it cannot be looked at, opening it says why.
  if (lstat(path.c_str(), &status) == 0 ? !is_plain() : errno == ENOENT || errno == ENAMETOOLONG)
    return std::nullopt;
  // Something else may have taken its place since, such as a pipe that would block.
  auto file = std::make_unique<LocalFile>(path, O_NOFOLLOW | O_NONBLOCK);
  if (fstat(file->descriptor(), &status) != 0 || !is_plain()) return std::nullopt;
  return OpenedFile{DescribeFile(path, status), std::move(file)};
}

Descriptor::Descriptor(const std::string& path, int flags)
    : fd_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                      : open(path.c_str(), O_RDONLY | O_CLOEXEC | flags)) {
  if (fd_ < 0) throw FileError(fmt::format("{}: cannot open: {}", path, LastSystemError()));
}

Descriptor::~Descriptor() { close(fd_); }

}  // namespace afterglow
