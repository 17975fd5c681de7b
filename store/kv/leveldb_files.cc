#include "store/kv/leveldb_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <leveldb/dumpfile.h>

#include "store/kv/database.h"
#include "store/model/basics.h"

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

}  // namespace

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
