// A database in a map. Opening LevelDB takes longer than reading a small log.

#include <leveldb/write_batch.h>

#include <map>

#include "store/base/mutex.h"
#include "store/kv/database.h"
#include "store/kv/leveldb_files.h"

namespace afterglow::kv {
namespace {

// Past this, records are written, compressed and read again before they are sealed.
constexpr std::size_t kMostBytesInMemory = std::size_t{16} << 20;

using RecordMap = std::map<std::string, std::string, std::less<>>;

class MapSnapshot final : public Snapshot {
 public:
  explicit MapSnapshot(std::shared_ptr<const RecordMap> records) : records_(std::move(records)) {}

  std::optional<std::string> Get(std::string_view key) const override {
    const auto found = records_->find(key);
    if (found == records_->end()) return std::nullopt;
    return found->second;
  }

  void Scan(std::string_view prefix, Order order, const Visitor& visit) const override {
    const auto first = records_->lower_bound(prefix);
    auto next = first;
    for (; next != records_->end() && next->first.starts_with(prefix); ++next) {
      if (order == Order::kAscending && !visit(next->first, next->second)) return;
    }
    while (order == Order::kDescending && next != first) {
      --next;
      if (!visit(next->first, next->second)) return;
    }
  }

 private:
  const std::shared_ptr<const RecordMap> records_;
};

class MapUpdate final : public leveldb::WriteBatch::Handler {
 public:
  explicit MapUpdate(RecordMap& records) : records_(records) {}
  void Put(const leveldb::Slice& key, const leveldb::Slice& value) override {
    records_.insert_or_assign(key.ToString(), value.ToString());
  }
  void Delete(const leveldb::Slice& key) override { records_.erase(key.ToString()); }

 private:
  RecordMap& records_;
};

class MemoryDatabase final : public Database {
 public:
  explicit MemoryDatabase(std::filesystem::path overflow) : overflow_(std::move(overflow)) {}

  void Write(Batch& batch) override {
    const MutexLock lock(mutex_);
    ++totals_.batches;
    totals_.batch_bytes += static_cast<std::int64_t>(batch.bytes());
    if (!on_disk_ && !overflow_.empty() &&
        std::cmp_greater(totals_.batch_bytes, kMostBytesInMemory)) {
      const auto database = OpenForWriting(overflow_, {.scratch = true});
      CopyRecords(MapSnapshot(records_), *database);
      records_.reset();
      on_disk_ = database;
    }
    if (on_disk_) return on_disk_->Write(batch);
    if (std::exchange(shared_, false)) records_ = std::make_shared<RecordMap>(*records_);
    MapUpdate update(*records_);
    Check(batch.native().Iterate(&update), "memory");
  }

  std::shared_ptr<const Snapshot> TakeSnapshot() override {
    const MutexLock lock(mutex_);
    if (on_disk_) return on_disk_->TakeSnapshot();
    shared_ = true;
    return std::make_shared<MapSnapshot>(records_);
  }

  void Seal() override {}  // It is not meant to last.

  WriteTotals Totals() override {
    const MutexLock lock(mutex_);
    return totals_;
  }

 private:
  const std::filesystem::path overflow_;
  Mutex mutex_;
  std::shared_ptr<RecordMap> records_ GUARDED_BY(mutex_) = std::make_shared<RecordMap>();
  bool shared_ GUARDED_BY(mutex_) = false;  // Whether a snapshot may still read `records_`.
  std::shared_ptr<Database> on_disk_ GUARDED_BY(mutex_);
  WriteTotals totals_ GUARDED_BY(mutex_);
};

}  // namespace

std::shared_ptr<Database> Database::InMemory(const std::filesystem::path& overflow) {
  return std::make_shared<MemoryDatabase>(overflow);
}

}  // namespace afterglow::kv
