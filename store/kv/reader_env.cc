#include "store/kv/reader_env.h"

#include <fcntl.h>
#include <leveldb/helpers/memenv.h>

#include <chrono>
#include <thread>

#include "store/kv/database.h"

namespace afterglow::kv {

std::unique_ptr<ReaderEnv> ReaderEnv::Capture(const std::filesystem::path& database) {
  constexpr int kMaxTries = 200;
  for (int tries = 0; tries < kMaxTries; ++tries) {
    auto env = std::make_unique<ReaderEnv>(
        std::unique_ptr<leveldb::Env>(leveldb::NewMemEnv(leveldb::Env::Default())));
    const std::filesystem::path manifest = ManifestOf(database);
    try {
      if (env->TryCapture(manifest)) {
        CheckManifest(*env, manifest);
        return env;
      }
    } catch (const StoreDamaged&) {
      if (ManifestOf(database) == manifest) throw;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100 * tries));
  }
  throw StoreError(database.string() + " is changing too quickly to be read");
}

// A writer deletes a file only once the manifest has stopped needing it. So if the manifest is the
// same afterwards, a file that vanished was either not needed or is really lost.
bool ReaderEnv::TryCapture(const std::filesystem::path& manifest) {
  const std::filesystem::path database = manifest.parent_path();
  const File manifest_file(manifest, O_RDONLY);
  const std::string edits = manifest_file.ReadAll();
  Copy(manifest, edits);
  Copy(database / "CURRENT", manifest.filename().string() + '\n');
  for (const std::string& name : ListFolder(database)) {
    const bool is_table = name.ends_with(".ldb");
    if (!is_table && !name.ends_with(".log")) continue;
    const std::filesystem::path path = database / name;
    std::shared_ptr<const File> file;
    try {
      file = std::make_shared<File>(path, O_RDONLY);
    } catch (const StoreDamaged&) {
      continue;
    }
    Copy(path, is_table ? "" : file->ReadAll());
    if (is_table) tables_[path] = file;
  }
  return manifest_file.Size() == edits.size() && ManifestOf(database) == manifest;
}

void ReaderEnv::Copy(const std::filesystem::path& name, const std::string& bytes) {
  Check(leveldb::WriteStringToFile(memory_.get(), bytes, name), name);
}

leveldb::Status ReaderEnv::NewRandomAccessFile(const std::string& name,
                                               leveldb::RandomAccessFile** result) {
  const auto table = tables_.find(name);
  if (table == tables_.end()) return memory_->NewRandomAccessFile(name, result);
  *result = new TableFile(table->second);
  return {};
}

leveldb::Status ReaderEnv::NewWritableFile(const std::string& name,
                                           leveldb::WritableFile** result) {
  if (closing_) return leveldb::Status::NotSupported("a reader does not compact");
  tables_.erase(name);  // The writer's unfinished table may have the same number.
  return memory_->NewWritableFile(name, result);
}

void ReaderEnv::Schedule(void (*work)(void*), void* argument) { put_off_ = {work, argument}; }

void ReaderEnv::FinishBackgroundWork() {
  closing_ = true;
  while (put_off_.first != nullptr) {
    const auto [work, argument] = std::exchange(put_off_, {});
    work(argument);
  }
}

}  // namespace afterglow::kv
