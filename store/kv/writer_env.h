#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "store/kv/leveldb_files.h"

namespace afterglow::kv {

// Runs one database's background work on a thread that lasts only as long as that work. LevelDB's
// own single thread would make every database wait for the largest one's compaction.
class CompactingEnv : public DatabaseEnv {
 public:
  using DatabaseEnv::DatabaseEnv;
  ~CompactingEnv() override;

  void Schedule(void (*work)(void*), void* argument) override;
  void FinishBackgroundWork() override;

 private:
  std::mutex mutex_;
  std::thread latest_;  // Guarded by mutex_. It first joins the one before it.
};

// A database's files, all in memory.
class MemoryEnv final : public CompactingEnv {
 public:
  MemoryEnv();

 private:
  const std::unique_ptr<leveldb::Env> memory_;
};

// A database's files on disk. It locks the folder itself, which saves a file.
class WriterEnv final : public CompactingEnv {
 public:
  // Creates the folder if need be. Throws StoreError, also if there is another writer.
  WriterEnv(const std::filesystem::path& database, bool scratch);

  leveldb::Status NewRandomAccessFile(const std::string& name,
                                      leveldb::RandomAccessFile** result) override;
  leveldb::Status NewWritableFile(const std::string& name, leveldb::WritableFile** result) override;
  leveldb::Status LockFile(const std::string& name, leveldb::FileLock** lock) override;
  std::int64_t BytesWritten() const override { return bytes_written_; }

 private:
  const File folder_;
  const bool scratch_;
  std::atomic<std::int64_t> bytes_written_ = 0;
};

}  // namespace afterglow::kv
