#include "store/status/status_writer.h"

#include <utility>

namespace afterglow {
namespace {

constexpr std::size_t kLargeBatchBytes = 1 << 20;

// Makes `builder` the block in `bytes`, less the tasks `ids`.
void RebuildWithout(std::string_view bytes, const std::set<std::int64_t>& ids,
                    TaskBlockBuilder& builder) {
  const TaskBlock block(bytes);
  const std::vector<std::int64_t> row_ids = block.Column(TaskColumn::kId);
  builder.Clear();
  for (std::size_t row = 0; row < row_ids.size(); ++row) {
    if (!ids.contains(row_ids[row])) builder.Add(block.Row(row));
  }
}

}  // namespace

StatusWriter::StatusWriter(std::shared_ptr<kv::Database> database)
    : database_(std::move(database)) {}

StatusWriter::~StatusWriter() = default;

std::int64_t StatusWriter::AddTask(StageKey stage, const TaskData& task) {
  OpenBlock& block = open_blocks_[stage];
  // Numbers run across stages, so a late task needs no memory of its stage's earlier blocks.
  if (block.builder.size() == 0) block.number = ++last_block_number_;
  block.builder.Add(task);
  block.changed = true;
  if (block.builder.full()) {
    PutBlock(stage, block);
    if (holds_blocks_) block.held[block.number] = block.builder.Encode();
    block.builder.Clear();
  }
  return block.number;
}

void StatusWriter::DeleteTasks(StageKey stage, std::int64_t block,
                               const std::set<std::int64_t>& ids) {
  const std::string key = TaskBlockKey(stage, block);
  OpenBlock& open = open_blocks_[stage];
  if (const auto held = open.held.find(block); held != open.held.end()) {
    TaskBlockBuilder rest;
    RebuildWithout(held->second, ids, rest);
    if (rest.size() == 0) {
      open.held.erase(held);
      return batch_.Delete(key);
    }
    held->second = rest.Encode();
    batch_.Put(key, held->second);
    ++records_written_;
  } else if (block == open.number && open.builder.size() > 0) {
    RebuildWithout(open.builder.Encode(), ids, open.builder);
    open.changed = open.builder.size() > 0;
    if (!open.changed) batch_.Delete(key);
  }
}

void StatusWriter::SetRunningTasks(StageKey stage, std::span<const TaskData* const> tasks) {
  const std::string key = TaskBlockKey(stage, kRunningTasksBlock);
  if (tasks.empty()) return batch_.Delete(key);
  TaskBlockBuilder builder;
  for (const TaskData* task : tasks) builder.Add(*task);
  batch_.Put(key, builder.Encode());
  ++records_written_;
}

void StatusWriter::SealTasks(StageKey stage) {
  const auto open = open_blocks_.find(stage);
  if (open == open_blocks_.end()) return;
  PutBlock(stage, open->second);
  open_blocks_.erase(open);
}

bool StatusWriter::Commit() {
  for (auto& [stage, block] : open_blocks_) PutBlock(stage, block);
  if (batch_.empty()) return false;
  WriteBatch();
  return true;
}

bool StatusWriter::IsLarge() const { return batch_.bytes() >= kLargeBatchBytes; }

void StatusWriter::CommitIfLarge() {
  if (IsLarge()) WriteBatch();
}

std::shared_ptr<kv::Database> StatusWriter::SwitchTo(std::shared_ptr<kv::Database> database) {
  return std::exchange(database_, std::move(database));
}

// An unfilled block keeps its number, so each version of it replaces the one before.
void StatusWriter::PutBlock(StageKey stage, OpenBlock& block) {
  if (!block.changed) return;
  batch_.Put(TaskBlockKey(stage, block.number), block.builder.Encode());
  block.changed = false;
  ++records_written_;
}

void StatusWriter::WriteBatch() {
  database_->Write(batch_);
  batch_.Clear();
}

}  // namespace afterglow
