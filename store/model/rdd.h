#pragma once

#include "store/model/executor.h"

namespace afterglow {

struct StorageLevel {
  bool disk = false;
  bool memory = false;
  bool off_heap = false;
  bool deserialized = false;
  std::int32_t replication = 1;
  bool operator==(const StorageLevel&) const = default;

  bool IsStored() const { return (disk || memory) && replication > 0; }
  // For example "Disk Memory Serialized 1x Replicated".
  std::string Description() const;
};

// One executor's share of a cached RDD.
struct RddDistribution {
  std::string executor_id;
  std::string address;
  std::int64_t memory_used = 0;
  std::int64_t memory_remaining = 0;
  std::int64_t disk_used = 0;
  HeapSplit heap_used;
  std::optional<HeapSplit> heap_remaining;  // Absent if the executor's capacity is unknown.
  bool operator==(const RddDistribution&) const = default;
};

struct RddPartition {
  std::string block_name;
  StorageLevel level;
  std::int64_t memory_used = 0;
  std::int64_t disk_used = 0;
  std::vector<std::string> executor_ids;
  bool operator==(const RddPartition&) const = default;
};

struct RddData {
  std::int32_t id = 0;
  std::string name;
  std::int32_t num_partitions = 0;
  StorageLevel level;
  std::int64_t memory_used = 0;
  std::int64_t disk_used = 0;
  std::vector<RddDistribution> distribution;
  std::vector<RddPartition> partitions;  // The cached ones, in order of first report.
  bool operator==(const RddData&) const = default;
};

}  // namespace afterglow
