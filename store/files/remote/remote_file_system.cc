#include "store/files/remote/remote_file_system.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "store/base/side_by_side.h"
#include "store/base/text.h"
#include "store/files/azure/azure.h"
#include "store/files/gcs/gcs.h"
#include "store/files/hdfs/hdfs.h"
#include "store/files/remote/object_reader.h"
#include "store/files/remote/read_ahead.h"
#include "store/files/s3/s3.h"

namespace afterglow {
namespace {

using remote::Place;
using remote::Scheme;
using remote::Service;

const Scheme* SchemeOf(std::string_view location) {
  static const Scheme schemes[] = {
      azure::DescribeScheme(),
      gcs::DescribeScheme(),
      hdfs::DescribeScheme(),
      s3::DescribeScheme(),
  };
  const std::size_t colon = location.find(':');
  if (colon == std::string_view::npos || !location.substr(colon).starts_with(":/")) return nullptr;
  const std::string name = LowerCase(location.substr(0, colon));
  const auto* found = std::ranges::find_if(
      schemes, [&](const Scheme& each) { return std::ranges::count(each.names, name) > 0; });
  return found == std::end(schemes) ? nullptr : found;
}

// Does `work`, and blames its failure on `location`.
auto Blaming(std::string_view location, std::string_view action, const auto& work) {
  try {
    return work();
  } catch (const FileError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw FileError(fmt::format("{}: {}{}", location, action, error.what()));
  }
}

// The services that one set of settings gives.
class Connections : public std::enable_shared_from_this<Connections> {
 public:
  explicit Connections(const Properties& hadoop_keys) : settings_(hadoop_keys) {}

  // The key is taken as written, with no escapes.
  Place Parse(std::string_view location) const {
    const std::size_t colon = location.find(':');
    std::string_view rest = location.substr(colon + 1);
    rest.remove_prefix(rest.starts_with("//") ? 2 : 0);
    const std::string_view authority = rest.substr(0, rest.find('/'));
    rest.remove_prefix(std::min(rest.size(), authority.size() + 1));
    while (rest.ends_with('/')) rest.remove_suffix(1);
    return {SchemeOf(location)->root_of(LowerCase(location.substr(0, colon)), authority, settings_),
            std::string(rest)};
  }

  std::shared_ptr<Service> ServiceOf(const Place& place) {
    const MutexLock lock(mutex_);
    std::unique_ptr<Service>& service = services_[place.root];
    if (!service) service = SchemeOf(place.root)->connect(place.root, settings_);
    return {shared_from_this(), service.get()};
  }

  bool IsKnownFolder(const std::string& path) {
    const MutexLock lock(mutex_);
    return folders_.contains(path);
  }

  void NoteFolder(const std::string& path, bool exists) {
    constexpr std::size_t kMostKnown = 10'000;
    const MutexLock lock(mutex_);
    if (folders_.size() == kMostKnown) folders_.clear();
    exists ? static_cast<void>(folders_.insert(path)) : static_cast<void>(folders_.erase(path));
  }

  const remote::Settings& settings() const { return settings_; }

 private:
  const remote::Settings settings_;
  Mutex mutex_;
  std::map<std::string, std::unique_ptr<Service>> services_ GUARDED_BY(mutex_);
  // Taken to exist until a listing finds them gone, so that a scan costs its listing alone.
  std::set<std::string> folders_ GUARDED_BY(mutex_);
};

remote::Page ListPage(Service& service, const Place& folder, FileSystem::Depth depth,
                      const std::string& token = "") {
  return Blaming(folder.Path(), "cannot list: ", [&] {
    return service.List({folder.key, depth, token});
  });
}

// Visits `page`, which is the folder's first, and every later one, or throws: never a part of them.
// Returns whether the folder is there.
bool WalkPages(Service& service, const Place& folder, FileSystem::Depth depth, remote::Page page,
               FileVisitor& visitor, bool is_inner = false) {
  std::set<std::size_t> tokens;
  bool exists = false;
  for (;; page = ListPage(service, folder, depth, page.next)) {
    if (!page.refusal.empty()) {
      if (!is_inner)
        throw FileError(fmt::format("{}: cannot list: {}", folder.Path(), page.refusal));
      visitor.OnFile(
          {.path = folder.Path(), .kind = FileInfo::Kind::kUnreadable, .error = page.refusal});
      return true;
    }
    exists |= page.exists;
    for (FileInfo& file : page.files) {
      file.path = Place{folder.root, file.path}.Path();
      visitor.OnFile(std::move(file));
    }
    std::vector<Place> inner;
    for (std::string& key : page.folders) {
      if (depth != FileSystem::Depth::kDescendants) continue;
      const bool is_hidden = BaseName(key).starts_with('.');
      Place place{folder.root, std::move(key)};
      if (is_hidden) {
        visitor.OnHidden(place.Path());
      } else if (visitor.Wants(place.Path())) {
        inner.push_back(std::move(place));
      }
    }
    // Each rolling log is a folder, so there may be thousands.
    for (std::size_t first = 0; first < inner.size(); first += remote::kRequestsAtOnce) {
      std::vector<remote::Page> pages(std::min(remote::kRequestsAtOnce, inner.size() - first));
      SideBySide(pages.size(), pages.size(),
                 [&](std::size_t i) { pages[i] = ListPage(service, inner[first + i], depth); });
      for (std::size_t i = 0; i < pages.size(); ++i)
        WalkPages(service, inner[first + i], depth, std::move(pages[i]), visitor,
                  /*is_inner=*/true);
    }
    if (page.next.empty()) break;
    if (!tokens.insert(std::hash<std::string>()(page.next)).second)
      throw FileError(folder.Path() +
                      ": cannot list: the listing stops short, with no way to its next page");
  }
  visitor.OnFolderEnd(folder.Path());
  return exists;
}

class RemoteFiles final : public FileSystem {
 public:
  std::optional<FileInfo> Stat(const std::string& location) override {
    const std::shared_ptr<Connections> connections = Current();
    const Place place = connections->Parse(location);
    const FileInfo folder = {.path = place.Path(), .kind = FileInfo::Kind::kFolder};
    if (place.key.empty() || connections->IsKnownFolder(folder.path)) return folder;
    return Blaming(location, "", [&]() -> std::optional<FileInfo> {
      const std::shared_ptr<Service> service = connections->ServiceOf(place);
      std::optional<FileInfo> object =
          location.ends_with('/') ? std::nullopt : service->Describe(place.key);
      if (object && object->kind != FileInfo::Kind::kFolder) {
        object->path = folder.path;
        return object;
      }
      if (!object) {
        const remote::Page page =
            service->List({.folder = place.key, .depth = Depth::kDescendants, .just_one = true});
        if (!page.exists && page.next.empty() && page.refusal.empty()) return std::nullopt;
      }
      connections->NoteFolder(folder.path, true);
      return folder;
    });
  }

  void Walk(const std::string& folder, Depth depth, FileVisitor& visitor) override {
    const std::shared_ptr<Connections> connections = Current();
    const Place place = connections->Parse(folder);
    const auto service =
        Blaming(folder, "cannot list: ", [&] { return connections->ServiceOf(place); });
    if (WalkPages(*service, place, depth, ListPage(*service, place, depth), visitor) ||
        place.key.empty())
      return;
    connections->NoteFolder(place.Path(), false);
    throw FileError(folder + ": no such file or folder");
  }

  std::unique_ptr<File> Open(const std::string& path) override {
    const std::shared_ptr<Connections> connections = Current();
    const Place place = connections->Parse(path);
    return Blaming(path, "", [&] {
      return std::make_unique<remote::ObjectReader>(connections->ServiceOf(place), place.key);
    });
  }

  void Put(const std::string& path, std::string_view bytes) override {
    const std::shared_ptr<Connections> connections = Current();
    const Place place = connections->Parse(path);
    Blaming(path, "cannot write: ", [&] { connections->ServiceOf(place)->Put(place.key, bytes); });
  }

  void Delete(const FileInfo& file) override {
    const std::shared_ptr<Connections> connections = Current();
    const Place place = connections->Parse(file.path);
    connections->NoteFolder(place.Path(), false);
    Blaming(file.path, "cannot delete: ", [&] {
      const std::shared_ptr<Service> service = connections->ServiceOf(place);
      // Elsewhere a folder is at most a marker, whose key ends in a slash.
      const bool is_marker = file.kind == FileInfo::Kind::kFolder && !service->HasRealFolders();
      if (!place.key.empty()) service->Delete(is_marker ? place.key + '/' : place.key);
    });
  }

  std::shared_ptr<Connections> Current() {
    const MutexLock lock(mutex_);
    return connections_;
  }

  void Configure(const Properties& hadoop_keys) {
    const MutexLock lock(mutex_);
    connections_ = std::make_shared<Connections>(hadoop_keys);
  }

 private:
  Mutex mutex_;
  std::shared_ptr<Connections> connections_ GUARDED_BY(mutex_) =
      std::make_shared<Connections>(Properties());
};

RemoteFiles& TheRemoteFiles() {
  static RemoteFiles files;
  return files;
}

}  // namespace

bool IsRemote(std::string_view location) { return SchemeOf(location) != nullptr; }

FileSystem& RemoteFileSystem() { return TheRemoteFiles(); }

std::string CanonicalRemoteLocation(std::string_view location) {
  return TheRemoteFiles().Current()->Parse(location).Path();
}

void ConfigureRemoteFiles(const Properties& hadoop_keys) {
  TheRemoteFiles().Configure(hadoop_keys);
  remote::ForgetFetchedBytes();
}

std::vector<std::string> IgnoredHadoopKeys(const std::vector<std::string>& locations) {
  const std::shared_ptr<Connections> connections = TheRemoteFiles().Current();
  std::set<std::string> roots;
  for (const std::string& location : locations) {
    try {
      if (!IsRemote(location)) continue;
      const Place place = connections->Parse(location);
      connections->ServiceOf(place);
      roots.insert(place.root);
    } catch (const std::runtime_error&) {
      continue;  // Using it will say what is wrong.
    }
  }
  std::vector<std::string> ignored = connections->settings().KeysNotAskedFor();
  std::erase_if(ignored, [&](const std::string& key) {
    return std::ranges::none_of(
        roots, [&](const std::string& root) { return SchemeOf(root)->bears_on(key, root); });
  });
  return ignored;
}

}  // namespace afterglow
