#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "store/kv/leveldb_files.h"

namespace afterglow::kv {

// Shows LevelDB a database as it was at one moment, and keeps what LevelDB writes on opening it in
// memory. Tables are held open, so a writer may delete them; the other files are copied.
class ReaderEnv final : public DatabaseEnv {
 public:
  // Tries again for as long as it loses races with a writer. Throws StoreError.
  static std::unique_ptr<ReaderEnv> Capture(const std::filesystem::path& database);

  explicit ReaderEnv(std::unique_ptr<leveldb::Env> memory)
      : DatabaseEnv(memory.get()), memory_(std::move(memory)) {}

  leveldb::Status NewRandomAccessFile(const std::string& name,
                                      leveldb::RandomAccessFile** result) override;
  leveldb::Status NewWritableFile(const std::string& name, leveldb::WritableFile** result) override;
  // Puts the compaction off until FinishBackgroundWork(), which makes it fail at once.
  void Schedule(void (*work)(void*), void* argument) override;
  void FinishBackgroundWork() override;

 private:
  // False if the manifest changed meanwhile.
  bool TryCapture(const std::filesystem::path& manifest);
  void Copy(const std::filesystem::path& name, const std::string& bytes);

  const std::unique_ptr<leveldb::Env> memory_;
  // Changes only until the database is open.
  std::map<std::string, std::shared_ptr<const File>> tables_;
  bool closing_ = false;
  // LevelDB schedules one piece of work at a time, under its own lock.
  std::pair<void (*)(void*), void*> put_off_{};
};

}  // namespace afterglow::kv
