#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>

#include "store/kv/database.h"
#include "store/schema/codec.h"
#include "store/schema/keys.h"
#include "store/schema/task_block.h"

namespace afterglow {

// Collects one attempt's records into batches. Use from one thread at a time.
// Only Commit() and CommitIfLarge() touch the database, and only they throw StoreError: a failed
// write thus reaches the caller, where a bus would have counted it and gone on.
class StatusWriter {
 public:
  explicit StatusWriter(std::shared_ptr<kv::Database> database);
  ~StatusWriter();

  template <class Record>
  void Put(const Record& record) {
    batch_.Put(KeyOf(record), Encode(record));
    ++records_written_;
  }

  template <class Record, class... Id>
  void Delete(const Id&... id) {
    batch_.Delete(Key<Record>(id...));
  }

  // Appends a finished task, which is never changed again. Returns the number of its block.
  std::int64_t AddTask(StageKey stage, const TaskData& task);
  // From now on, keeps a copy of each full block until its stage is sealed.
  void HoldTaskBlocks() { holds_blocks_ = true; }
  // Rewrites a block without the tasks `ids`. It must be unfilled or held: else this does nothing.
  void DeleteTasks(StageKey stage, std::int64_t block, const std::set<std::int64_t>& ids);
  // Replaces the stage's running tasks.
  void SetRunningTasks(StageKey stage, std::span<const TaskData* const> tasks);
  // Frees the stage's unfilled and held blocks. A task that still follows starts another.
  void SealTasks(StageKey stage);

  // Writes all that was collected, unfilled task blocks too, in one atomic batch.
  // Returns whether there was anything.
  bool Commit();
  bool IsLarge() const;
  // Bounds memory while nobody reads the database: writes what has piled up, if that is much.
  void CommitIfLarge();

  // Commits to another database from now on, and returns the former one.
  std::shared_ptr<kv::Database> SwitchTo(std::shared_ptr<kv::Database> database);

  std::int64_t records_written() const { return records_written_; }

 private:
  struct OpenBlock {
    std::int64_t number = 0;
    bool changed = false;
    TaskBlockBuilder builder;
    std::map<std::int64_t, std::string> held;  // The full blocks before it, by number.
  };

  void PutBlock(StageKey stage, OpenBlock& block);
  void WriteBatch();

  std::shared_ptr<kv::Database> database_;
  kv::Batch batch_;
  std::map<StageKey, OpenBlock> open_blocks_;
  std::int64_t last_block_number_ = kRunningTasksBlock;
  std::int64_t records_written_ = 0;
  bool holds_blocks_ = false;
};

}  // namespace afterglow
