#include "store/kv/writer_env.h"

#include <fcntl.h>
#include <leveldb/helpers/memenv.h>

#include "store/kv/database.h"

namespace afterglow::kv {
namespace {

class UnsyncedFile final : public leveldb::WritableFile {
 public:
  explicit UnsyncedFile(leveldb::WritableFile* file) : file_(file) {}
  leveldb::Status Append(const leveldb::Slice& data) override { return file_->Append(data); }
  leveldb::Status Close() override { return file_->Close(); }
  leveldb::Status Flush() override { return file_->Flush(); }
  leveldb::Status Sync() override { return file_->Flush(); }

 private:
  std::unique_ptr<leveldb::WritableFile> file_;
};

}  // namespace

CompactingEnv::~CompactingEnv() { CompactingEnv::FinishBackgroundWork(); }

void CompactingEnv::Schedule(void (*work)(void*), void* argument) {
  const std::lock_guard lock(mutex_);
  latest_ = std::thread([work, argument, earlier = std::move(latest_)]() mutable {
    if (earlier.joinable()) earlier.join();
    work(argument);
  });
}

void CompactingEnv::FinishBackgroundWork() {
  while (true) {
    std::unique_lock lock(mutex_);
    std::thread running = std::move(latest_);
    lock.unlock();
    if (!running.joinable()) return;
    running.join();
  }
}

MemoryEnv::MemoryEnv()
    : CompactingEnv(leveldb::NewMemEnv(leveldb::Env::Default())), memory_(target()) {}

WriterEnv::WriterEnv(const std::filesystem::path& database, bool scratch)
    : CompactingEnv(leveldb::Env::Default()),
      folder_(CreateFolder(database), O_RDONLY),
      scratch_(scratch) {
  if (!folder_.TryLock()) throw StoreError(database.string() + " already has a writer");
}

leveldb::Status WriterEnv::NewRandomAccessFile(const std::string& name,
                                               leveldb::RandomAccessFile** result) {
  try {
    *result = new TableFile(std::make_shared<File>(name, O_RDONLY));
    return {};
  } catch (const StoreDamaged& error) {
    return leveldb::Status::Corruption(error.what());
  } catch (const StoreError& error) {
    return leveldb::Status::IOError(error.what());
  }
}

leveldb::Status WriterEnv::NewWritableFile(const std::string& name,
                                           leveldb::WritableFile** result) {
  leveldb::Status status = target()->NewWritableFile(name, result);
  if (status.ok() && scratch_) *result = new UnsyncedFile(*result);
  return status;
}

leveldb::Status WriterEnv::LockFile(const std::string& /*name*/, leveldb::FileLock** lock) {
  *lock = nullptr;
  return {};
}

}  // namespace afterglow::kv
