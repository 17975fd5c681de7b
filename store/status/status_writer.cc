#include "store/status/status_writer.h"

#include <utility>

namespace afterglow {
namespace {

constexpr std::size_t kLargeBatchBytes = 1 << 20;

}  // namespace

StatusWriter::StatusWriter(std::shared_ptr<kv::Database> database)
    : database_(std::move(database)) {}

StatusWriter::~StatusWriter() = default;

void StatusWriter::AddTask(StageKey stage, const TaskData& task) {
  OpenBlock& block = open_blocks_[stage];
  // Numbers run across stages, so a late task needs no memory of its stage's earlier blocks.
  if (block.builder.size() == 0) block.number = ++last_block_number_;
  block.builder.Add(task);
  block.changed = true;
  if (block.builder.full()) {
    PutBlock(stage, block);
    block.builder.Clear();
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

void StatusWriter::Commit() {
  for (auto& [stage, block] : open_blocks_) PutBlock(stage, block);
  WriteBatch();
}

void StatusWriter::CommitIfLarge() {
  if (batch_.bytes() >= kLargeBatchBytes) WriteBatch();
}

// An unfilled block keeps its number, so each version of it replaces the one before.
void StatusWriter::PutBlock(StageKey stage, OpenBlock& block) {
  if (!block.changed) return;
  batch_.Put(TaskBlockKey(stage, block.number), block.builder.Encode());
  block.changed = false;
  ++records_written_;
}

void StatusWriter::WriteBatch() {
  if (batch_.empty()) return;
  database_->Write(batch_);
  batch_.Clear();
}

}  // namespace afterglow
