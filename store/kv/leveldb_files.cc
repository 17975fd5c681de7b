#include "store/kv/leveldb_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <leveldb/cache.h>
#include <leveldb/dumpfile.h>

#include "store/base/values.h"
#include "store/kv/database.h"

namespace afterglow::kv {
namespace {

// Picks the last log number out of LevelDB's description of a manifest, which comes edit by edit.
class LogNumberFinder final : public leveldb::WritableFile {
 public:
  leveldb::Status Append(const leveldb::Slice& slice) override {
    constexpr std::string_view kLabel = "\n  LogNumber: ";
    std::string_view edit(slice.data(), slice.size());
    if (const std::size_t at = edit.rfind(kLabel); at != std::string_view::npos) {
      edit.remove_prefix(at + kLabel.size());
      number = ParseInt(edit.substr(0, edit.find('\n')));
    }
    return {};
  }
  leveldb::Status Close() override { return {}; }
  leveldb::Status Flush() override { return {}; }
  leveldb::Status Sync() override { return {}; }

  std::optional<std::int64_t> number;
};

class NoLog final : public leveldb::Logger {
 public:
  void Logv(const char* /*format*/, std::va_list /*arguments*/) override {}
};

void SeekToLastWithPrefix(leveldb::Iterator& iterator, std::string_view prefix) {
  std::string beyond(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  if (!beyond.empty()) {
    ++beyond.back();
    iterator.Seek(beyond);
    if (iterator.Valid()) return iterator.Prev();
  }
  if (iterator.status().ok()) iterator.SeekToLast();
}

}  // namespace

leveldb::Options CommonOptions() {
  // Shared by all databases, and never freed, as one may be open while the process exits.
  static leveldb::Cache* const cache = leveldb::NewLRUCache(std::size_t{8} << 20);
  static leveldb::Logger* const log = new NoLog;
  leveldb::Options options;
  options.block_cache = cache;
  options.info_log = log;
  options.paranoid_checks = true;
  options.max_file_size = std::size_t{32} << 20;  // A reader holds each table open.
  options.block_size = std::size_t{16} << 10;
  return options;
}

void ScanIterator(leveldb::Iterator& iterator, const std::filesystem::path& path,
                  std::string_view prefix, Order order, const Snapshot::Visitor& visit) {
  const bool ascending = order == Order::kAscending;
  if (ascending) {
    iterator.Seek({prefix.data(), prefix.size()});
  } else {
    SeekToLastWithPrefix(iterator, prefix);
  }
  for (;; ascending ? iterator.Next() : iterator.Prev()) {
    // At each step, since an iterator passes over a bad block and stays valid.
    Check(iterator.status(), path);
    if (!iterator.Valid() || !View(iterator.key()).starts_with(prefix)) return;
    if (!visit(View(iterator.key()), View(iterator.value()))) return;
  }
}

void Check(const leveldb::Status& status, const std::filesystem::path& path) {
  if (status.ok()) return;
  if (status.IsIOError()) throw StoreError(path.string() + ": " + status.ToString());
  throw StoreDamaged(path.string() + " is damaged: " + status.ToString());
}

std::filesystem::path ManifestOf(const std::filesystem::path& database) {
  constexpr std::string_view kPrefix = "MANIFEST-";
  const std::filesystem::path pointer = database / "CURRENT";
  std::string name = File(pointer, O_RDONLY).ReadAll();
  if (name.starts_with(kPrefix) && name.ends_with('\n')) {
    name.pop_back();
    if (ParseInt(name.substr(kPrefix.size()))) return database / name;
  }
  throw StoreDamaged(pointer.string() + " is damaged: it names no manifest");
}

void CheckManifest(leveldb::Env& env, const std::filesystem::path& manifest) {
  LogNumberFinder log;
  Check(leveldb::DumpFile(&env, manifest, &log), manifest);
  if (!log.number) throw StoreDamaged(manifest.string() + " is damaged or cut short");
  const std::string name = fmt::format("{:06}.log", *log.number);
  if (!env.FileExists(manifest.parent_path() / name)) {
    throw StoreDamaged(fmt::format("{} is cut short, or {} is lost", manifest.string(), name));
  }
}

leveldb::Status TableFile::Read(std::uint64_t offset, std::size_t count, leveldb::Slice* result,
                                char* scratch) const {
  try {
    *result = {scratch, file_->ReadAt(offset, {scratch, count})};
  } catch (const StoreError& error) {
    return leveldb::Status::IOError(error.what());
  }
  return result->size() == count ? leveldb::Status()
                                 : leveldb::Status::Corruption("a table is cut short");
}

}  // namespace afterglow::kv
