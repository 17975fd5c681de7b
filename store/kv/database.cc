#include "store/kv/database.h"

#include <fcntl.h>
#include <leveldb/cache.h>
#include <leveldb/db.h>
#include <leveldb/write_batch.h>

#include <mutex>
#include <thread>

#include "store/kv/reader_env.h"
#include "store/kv/writer_env.h"

namespace afterglow::kv {
namespace {

class NoLog final : public leveldb::Logger {
 public:
  void Logv(const char* /*format*/, std::va_list /*arguments*/) override {}
};

leveldb::Options CommonOptions() {
  // Shared by all databases, and never freed, as one may be open while the process exits.
  static leveldb::Cache* const cache = leveldb::NewLRUCache(std::size_t{16} << 20);
  static leveldb::Logger* const log = new NoLog;
  leveldb::Options options;
  options.block_cache = cache;
  options.info_log = log;
  options.paranoid_checks = true;
  options.max_file_size = std::size_t{32} << 20;  // A reader holds each table open.
  options.block_size = std::size_t{16} << 10;
  return options;
}

std::string_view View(const leveldb::Slice& slice) { return {slice.data(), slice.size()}; }

void SeekToLastWithPrefix(leveldb::Iterator& iterator, std::string_view prefix) {
  std::string beyond(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  if (!beyond.empty()) {
    ++beyond.back();
    iterator.Seek(beyond);
    if (iterator.Valid()) return iterator.Prev();
  }
  if (iterator.status().ok()) iterator.SeekToLast();
}

class LevelDatabase final : public Database, public std::enable_shared_from_this<LevelDatabase> {
 public:
  LevelDatabase(std::filesystem::path path, std::unique_ptr<DatabaseEnv> env,
                leveldb::Options tuning, const Options& options = {})
      : path_(std::move(path)), options_(options), env_(std::move(env)) {
    tuning.env = env_.get();
    leveldb::DB* db = nullptr;
    Check(leveldb::DB::Open(tuning, path_, &db), path_);
    db_.reset(db);
  }
  ~LevelDatabase() override {
    preparing_ = {};
    env_->FinishBackgroundWork();
  }

  void Write(Batch& batch) override {
    const std::lock_guard lock(write_mutex_);
    Append(batch.native());
    ++totals_.batches;
    totals_.batch_bytes += static_cast<std::int64_t>(batch.bytes());
  }

  std::shared_ptr<const Snapshot> TakeSnapshot() override;

  void PrepareToSeal() override {
    const std::lock_guard lock(write_mutex_);
    preparing_ = std::jthread([this] { EmptyWriteBuffer(); });
  }

  void Seal() override {
    const std::lock_guard lock(write_mutex_);
    Check(refusal_, path_);
    preparing_ = {};
    EmptyWriteBuffer();
    env_->FinishBackgroundWork();
    // CompactRange() reports nothing: LevelDB gives its failure to the next write.
    leveldb::WriteBatch nothing;
    Append(nothing);
    if (options_.scratch) SyncFiles();
  }

  WriteTotals Totals() override {
    const std::lock_guard lock(write_mutex_);
    totals_.file_bytes = env_->BytesWritten();
    return totals_;
  }

  void RefuseWrites() { refusal_ = leveldb::Status::IOError("it is open only for reading"); }

  leveldb::DB& db() const { return *db_; }
  const std::filesystem::path& path() const { return path_; }

 private:
  void EmptyWriteBuffer() {
    const leveldb::Slice no_key;
    db_->CompactRange(&no_key, &no_key);  // So it rewrites no table.
  }

  void Append(leveldb::WriteBatch& batch) {
    leveldb::WriteOptions options;
    options.sync = options_.sync;
    if (refusal_.ok()) refusal_ = db_->Write(options, &batch);
    Check(refusal_, path_);
  }

  void SyncFiles() const {
    for (const std::string& name : ListFolder(path_)) File(path_ / name, O_RDONLY).Sync();
    SyncFolder(path_);
  }

  const std::filesystem::path path_;
  const Options options_;
  const std::unique_ptr<DatabaseEnv> env_;
  std::unique_ptr<leveldb::DB> db_;

  std::mutex write_mutex_;
  // Why writes fail. LevelDB would append after a torn record, where nothing can be read back.
  leveldb::Status refusal_;
  WriteTotals totals_;
  std::jthread preparing_;
};

class LevelSnapshot final : public Snapshot {
 public:
  explicit LevelSnapshot(std::shared_ptr<LevelDatabase> database) : database_(std::move(database)) {
    options_.verify_checksums = true;
    options_.snapshot = database_->db().GetSnapshot();
  }
  ~LevelSnapshot() override { database_->db().ReleaseSnapshot(options_.snapshot); }

  std::optional<std::string> Get(std::string_view key) const override {
    std::string value;
    const leveldb::Status status = database_->db().Get(options_, {key.data(), key.size()}, &value);
    if (status.IsNotFound()) return std::nullopt;
    Check(status, database_->path());
    return value;
  }

  void Scan(std::string_view prefix, Order order, const Visitor& visit) const override {
    leveldb::ReadOptions options = options_;
    options.fill_cache = !prefix.empty();  // A pass over everything would only flush the cache.
    const std::unique_ptr<leveldb::Iterator> iterator(database_->db().NewIterator(options));
    const bool ascending = order == Order::kAscending;
    if (ascending) {
      iterator->Seek({prefix.data(), prefix.size()});
    } else {
      SeekToLastWithPrefix(*iterator, prefix);
    }
    for (;; ascending ? iterator->Next() : iterator->Prev()) {
      // At each step, since an iterator passes over a bad block and stays valid.
      Check(iterator->status(), database_->path());
      if (!iterator->Valid() || !View(iterator->key()).starts_with(prefix)) return;
      if (!visit(View(iterator->key()), View(iterator->value()))) return;
    }
  }

 private:
  const std::shared_ptr<LevelDatabase> database_;
  leveldb::ReadOptions options_;
};

std::shared_ptr<const Snapshot> LevelDatabase::TakeSnapshot() {
  return std::make_shared<LevelSnapshot>(shared_from_this());
}

// LevelDB joins names with '/', and files in memory are found only by their exact spelling.
std::filesystem::path WithoutEndSlash(const std::filesystem::path& path) {
  return (path / "CURRENT").parent_path();
}

}  // namespace

std::shared_ptr<Database> Database::OpenForWriting(const std::filesystem::path& path,
                                                   const Options& options) {
  auto env = std::make_unique<WriterEnv>(path, options.scratch);
  leveldb::Options tuning = CommonOptions();
  tuning.write_buffer_size = options.write_buffer_bytes;
  tuning.create_if_missing = ListFolder(path).empty();
  // First, because LevelDB deletes the tables that a damaged manifest no longer lists.
  if (!tuning.create_if_missing) CheckManifest(*env, ManifestOf(path));
  return std::make_shared<LevelDatabase>(path, std::move(env), tuning, options);
}

std::shared_ptr<Database> Database::OpenForReading(const std::filesystem::path& path) {
  leveldb::Options tuning = CommonOptions();
  // Together these leave the write-ahead log's records in memory, rather than build a table.
  tuning.reuse_logs = true;
  tuning.write_buffer_size = std::size_t{1} << 30;
  const std::filesystem::path folder = WithoutEndSlash(path);
  auto database = std::make_shared<LevelDatabase>(folder, ReaderEnv::Capture(folder), tuning);
  database->RefuseWrites();
  return database;
}

std::shared_ptr<Database> Database::InMemory() {
  leveldb::Options tuning = CommonOptions();
  tuning.create_if_missing = true;
  return std::make_shared<LevelDatabase>("memory", std::make_unique<MemoryEnv>(), tuning);
}

}  // namespace afterglow::kv
