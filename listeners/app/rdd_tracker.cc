#include "listeners/app/rdd_tracker.h"

#include <algorithm>

namespace afterglow {
namespace {

// Spark floors every byte total at zero.
void Grow(std::int64_t& total, std::int64_t bytes) {
  total = std::max<std::int64_t>(0, WrappingAdd(total, bytes));
}
void Shrink(std::int64_t& total, std::int64_t bytes) { Grow(total, WrappingSub(0, bytes)); }

// A block update is a change, not a state: a size is freed if the new level does not use it.
void ChargeMemory(std::int64_t& total, const BlockUpdated& event) {
  (event.level.memory ? Grow : Shrink)(total, event.memory_size);
}

template <class Holder>
void Charge(Holder& holder, const BlockUpdated& event) {
  ChargeMemory(holder.memory_used, event);
  (event.level.disk ? Grow : Shrink)(holder.disk_used, event.disk_size);
}

void ChargeHeap(HeapSplit& used, const BlockUpdated& event) {
  ChargeMemory(event.level.off_heap ? used.off_heap : used.on_heap, event);
}

// The 3 of "rdd_3_7".
std::optional<std::int64_t> RddIdOf(std::string_view block_id) {
  constexpr std::string_view kPrefix = "rdd_";
  if (!block_id.starts_with(kPrefix)) return std::nullopt;
  block_id.remove_prefix(kPrefix.size());
  return ParseInt(block_id.substr(0, block_id.find('_')));
}

StorageLevel LevelOf(const RddPartition& partition, const StorageLevel& requested) {
  const bool in_memory = partition.memory_used > 0;
  return {.disk = partition.disk_used > 0,
          .memory = in_memory,
          .off_heap = requested.off_heap,
          .deserialized = in_memory && requested.deserialized,
          .replication = static_cast<std::int32_t>(partition.executor_ids.size())};
}

}  // namespace

void RddTracker::Track(const StageDescription& stage) {
  for (const RddInfo& rdd : stage.rdds) {
    if (rdd.level.IsStored()) rdds_.try_emplace(rdd.node.id, publisher_, rdd);
  }
}

void RddTracker::UpdateBlock(const BlockUpdated& event) {
  const std::optional<std::int64_t> rdd_id = RddIdOf(event.block_id);
  if (!rdd_id && !event.block_id.starts_with("broadcast_")) return;
  ExecutorData* executor = executors_.Change(event.executor_id);
  if (executor != nullptr) {
    Charge(*executor, event);
    ChargeHeap(executor->heap_used, event);
  }

  const auto found = rdd_id ? rdds_.find(*rdd_id) : rdds_.end();
  if (found == rdds_.end()) return;
  LiveRdd& rdd = found->second;
  const int more_blocks = rdd.UpdatePartition(event);
  if (executor == nullptr) return;
  executor->rdd_blocks += more_blocks;
  if (executor->rdd_blocks > 0) {
    rdd.UpdateDistribution(*executor, event);
  } else {
    rdd.DropDistribution(executor->id);
  }
  for (auto& [id, each] : rdds_) each.RefreshFreeMemory(*executor);
}

void RddTracker::Unpersist(std::int32_t rdd_id) {
  const auto found = rdds_.find(rdd_id);
  if (found == rdds_.end()) return;
  found->second.Refund(executors_);
  rdds_.erase(found);
  publisher_.writer().Delete<RddData>(rdd_id);
}

void RddTracker::DropExecutor(const std::string& executor_id) {
  for (auto& [id, rdd] : rdds_) {
    rdd.DropDistribution(executor_id);
    rdd.DropReplicas(executor_id);
  }
}

RddTracker::LiveRdd::LiveRdd(Publisher& publisher, const RddInfo& info)
    : LiveEntity(publisher),
      data_{.id = info.node.id,
            .name = info.node.name,
            .num_partitions = info.num_partitions,
            .level = info.level} {
  Touch();
}

int RddTracker::LiveRdd::UpdatePartition(const BlockUpdated& event) {
  Touch();
  Charge(data_, event);
  const auto [entry, is_new] = partitions_.try_emplace(event.block_id);
  if (is_new) entry->second = {partitions_seen_++, {.block_name = event.block_id}};
  RddPartition& partition = entry->second.data;
  Charge(partition, event);

  std::vector<std::string>& holders = partition.executor_ids;
  if (!event.level.IsStored()) {
    std::erase(holders, event.executor_id);
    if (holders.empty()) partitions_.erase(entry);
    return -1;
  }
  if (std::ranges::find(holders, event.executor_id) != holders.end()) return 0;
  holders.push_back(event.executor_id);
  return 1;
}

void RddTracker::LiveRdd::UpdateDistribution(const ExecutorData& executor,
                                             const BlockUpdated& event) {
  RddDistribution& share = distribution_[executor.id];
  share.executor_id = executor.id;
  Charge(share, event);
  ChargeHeap(share.heap_used, event);
}

void RddTracker::LiveRdd::RefreshFreeMemory(const ExecutorData& executor) {
  const auto found = distribution_.find(executor.id);
  if (found == distribution_.end()) return;
  RddDistribution& share = found->second;
  share.address = executor.host_port;
  share.memory_remaining = WrappingSub(executor.max_memory, executor.memory_used);
  if (const std::optional<HeapSplit>& capacity = executor.heap_capacity) {
    share.heap_remaining = {WrappingSub(capacity->on_heap, executor.heap_used.on_heap),
                            WrappingSub(capacity->off_heap, executor.heap_used.off_heap)};
  }
  Touch();
}

void RddTracker::LiveRdd::DropDistribution(const std::string& executor_id) {
  if (distribution_.erase(executor_id) > 0) Touch();
}

void RddTracker::LiveRdd::DropReplicas(const std::string& executor_id) {
  for (auto next = partitions_.begin(); next != partitions_.end();) {
    const auto entry = next++;
    RddPartition& partition = entry->second.data;
    const std::int64_t replicas = std::ssize(partition.executor_ids);
    if (std::erase(partition.executor_ids, executor_id) == 0) continue;
    const std::int64_t memory = partition.memory_used / replicas;
    const std::int64_t disk = partition.disk_used / replicas;
    Shrink(data_.memory_used, memory);
    Shrink(data_.disk_used, disk);
    Shrink(partition.memory_used, memory);
    Shrink(partition.disk_used, disk);
    if (partition.executor_ids.empty()) partitions_.erase(entry);
    Touch();
  }
}

void RddTracker::LiveRdd::Refund(ExecutorTracker& executors) const {
  for (const auto& [name, partition] : partitions_) {
    for (const std::string& id : partition.data.executor_ids) {
      if (ExecutorData* executor = executors.Change(id)) --executor->rdd_blocks;
    }
  }
  const auto heap = data_.level.off_heap ? &HeapSplit::off_heap : &HeapSplit::on_heap;
  for (const auto& [id, share] : distribution_) {
    if (ExecutorData* executor = executors.Change(id)) {
      Shrink(executor->memory_used, share.memory_used);
      Shrink(executor->disk_used, share.disk_used);
      Shrink(executor->heap_used.*heap, share.heap_used.*heap);
    }
  }
}

void RddTracker::LiveRdd::WriteTo(StatusWriter& writer) {
  RddData record = data_;
  for (const auto& [id, share] : distribution_) record.distribution.push_back(share);
  std::vector<const Partition*> partitions;
  partitions.reserve(partitions_.size());
  for (const auto& [name, partition] : partitions_) partitions.push_back(&partition);
  std::ranges::sort(partitions, {}, &Partition::order);
  for (const Partition* partition : partitions) {
    record.partitions.emplace_back(partition->data).level = LevelOf(partition->data, data_.level);
  }
  writer.Put(record);
}

}  // namespace afterglow
