#pragma once

// Each task and executor metric, stated once. Append only: a row's position is its slot on disk.

#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace afterglow {

enum class Unit : std::uint8_t { kCount, kBytes, kMillis, kNanos };

// A slash in a path steps into a nested JSON object.
struct TaskMetricDef {
  std::string_view name;  // Also the field that holds its sum in a stage's JSON.
  Unit unit;
  std::string_view in_log;           // The path under "Task Metrics".
  std::string_view accumulator;      // What follows "internal.metrics." in a heartbeat.
  std::string_view in_task_json;     // The path under "taskMetrics".
  std::string_view in_summary_json;  // The path in a task summary; empty if Spark has none.
};

inline constexpr auto kTaskMetrics = std::to_array<TaskMetricDef>({
    {"executorDeserializeTime", Unit::kMillis, "Executor Deserialize Time",
     "executorDeserializeTime", "executorDeserializeTime", "executorDeserializeTime"},
    {"executorDeserializeCpuTime", Unit::kNanos, "Executor Deserialize CPU Time",
     "executorDeserializeCpuTime", "executorDeserializeCpuTime", "executorDeserializeCpuTime"},
    {"executorRunTime", Unit::kMillis, "Executor Run Time", "executorRunTime", "executorRunTime",
     "executorRunTime"},
    {"executorCpuTime", Unit::kNanos, "Executor CPU Time", "executorCpuTime", "executorCpuTime",
     "executorCpuTime"},
    {"resultSize", Unit::kBytes, "Result Size", "resultSize", "resultSize", "resultSize"},
    {"jvmGcTime", Unit::kMillis, "JVM GC Time", "jvmGCTime", "jvmGcTime", "jvmGcTime"},
    {"resultSerializationTime", Unit::kMillis, "Result Serialization Time",
     "resultSerializationTime", "resultSerializationTime", "resultSerializationTime"},
    {"memoryBytesSpilled", Unit::kBytes, "Memory Bytes Spilled", "memoryBytesSpilled",
     "memoryBytesSpilled", "memoryBytesSpilled"},
    {"diskBytesSpilled", Unit::kBytes, "Disk Bytes Spilled", "diskBytesSpilled", "diskBytesSpilled",
     "diskBytesSpilled"},
    {"peakExecutionMemory", Unit::kBytes, "Peak Execution Memory", "peakExecutionMemory",
     "peakExecutionMemory", "peakExecutionMemory"},
    {"inputBytes", Unit::kBytes, "Input Metrics/Bytes Read", "input.bytesRead",
     "inputMetrics/bytesRead", "inputMetrics/bytesRead"},
    {"inputRecords", Unit::kCount, "Input Metrics/Records Read", "input.recordsRead",
     "inputMetrics/recordsRead", "inputMetrics/recordsRead"},
    {"outputBytes", Unit::kBytes, "Output Metrics/Bytes Written", "output.bytesWritten",
     "outputMetrics/bytesWritten", "outputMetrics/bytesWritten"},
    {"outputRecords", Unit::kCount, "Output Metrics/Records Written", "output.recordsWritten",
     "outputMetrics/recordsWritten", "outputMetrics/recordsWritten"},
    {"shuffleRemoteBlocksFetched", Unit::kCount, "Shuffle Read Metrics/Remote Blocks Fetched",
     "shuffle.read.remoteBlocksFetched", "shuffleReadMetrics/remoteBlocksFetched",
     "shuffleReadMetrics/remoteBlocksFetched"},
    {"shuffleLocalBlocksFetched", Unit::kCount, "Shuffle Read Metrics/Local Blocks Fetched",
     "shuffle.read.localBlocksFetched", "shuffleReadMetrics/localBlocksFetched",
     "shuffleReadMetrics/localBlocksFetched"},
    {"shuffleFetchWaitTime", Unit::kMillis, "Shuffle Read Metrics/Fetch Wait Time",
     "shuffle.read.fetchWaitTime", "shuffleReadMetrics/fetchWaitTime",
     "shuffleReadMetrics/fetchWaitTime"},
    {"shuffleRemoteBytesRead", Unit::kBytes, "Shuffle Read Metrics/Remote Bytes Read",
     "shuffle.read.remoteBytesRead", "shuffleReadMetrics/remoteBytesRead",
     "shuffleReadMetrics/remoteBytesRead"},
    {"shuffleRemoteBytesReadToDisk", Unit::kBytes, "Shuffle Read Metrics/Remote Bytes Read To Disk",
     "shuffle.read.remoteBytesReadToDisk", "shuffleReadMetrics/remoteBytesReadToDisk",
     "shuffleReadMetrics/remoteBytesReadToDisk"},
    {"shuffleLocalBytesRead", Unit::kBytes, "Shuffle Read Metrics/Local Bytes Read",
     "shuffle.read.localBytesRead", "shuffleReadMetrics/localBytesRead", ""},
    {"shuffleReadRecords", Unit::kCount, "Shuffle Read Metrics/Total Records Read",
     "shuffle.read.recordsRead", "shuffleReadMetrics/recordsRead",
     "shuffleReadMetrics/readRecords"},
    {"shuffleRemoteReqsDuration", Unit::kMillis, "Shuffle Read Metrics/Remote Requests Duration",
     "shuffle.read.remoteReqsDuration", "shuffleReadMetrics/remoteReqsDuration",
     "shuffleReadMetrics/remoteReqsDuration"},
    {"shuffleCorruptMergedBlockChunks", Unit::kCount,
     "Shuffle Read Metrics/Push Based Shuffle/Corrupt Merged Block Chunks",
     "shuffle.push.read.corruptMergedBlockChunks",
     "shuffleReadMetrics/shufflePushReadMetrics/corruptMergedBlockChunks",
     "shuffleReadMetrics/shufflePushReadMetricsDist/corruptMergedBlockChunks"},
    {"shuffleMergedFetchFallbackCount", Unit::kCount,
     "Shuffle Read Metrics/Push Based Shuffle/Merged Fetch Fallback Count",
     "shuffle.push.read.mergedFetchFallbackCount",
     "shuffleReadMetrics/shufflePushReadMetrics/mergedFetchFallbackCount",
     "shuffleReadMetrics/shufflePushReadMetricsDist/mergedFetchFallbackCount"},
    {"shuffleMergedRemoteBlocksFetched", Unit::kCount,
     "Shuffle Read Metrics/Push Based Shuffle/Merged Remote Blocks Fetched",
     "shuffle.push.read.remoteMergedBlocksFetched",
     "shuffleReadMetrics/shufflePushReadMetrics/remoteMergedBlocksFetched",
     "shuffleReadMetrics/shufflePushReadMetricsDist/remoteMergedBlocksFetched"},
    {"shuffleMergedLocalBlocksFetched", Unit::kCount,
     "Shuffle Read Metrics/Push Based Shuffle/Merged Local Blocks Fetched",
     "shuffle.push.read.localMergedBlocksFetched",
     "shuffleReadMetrics/shufflePushReadMetrics/localMergedBlocksFetched",
     "shuffleReadMetrics/shufflePushReadMetricsDist/localMergedBlocksFetched"},
    {"shuffleMergedRemoteChunksFetched", Unit::kCount,
     "Shuffle Read Metrics/Push Based Shuffle/Merged Remote Chunks Fetched",
     "shuffle.push.read.remoteMergedChunksFetched",
     "shuffleReadMetrics/shufflePushReadMetrics/remoteMergedChunksFetched",
     "shuffleReadMetrics/shufflePushReadMetricsDist/remoteMergedChunksFetched"},
    {"shuffleMergedLocalChunksFetched", Unit::kCount,
     "Shuffle Read Metrics/Push Based Shuffle/Merged Local Chunks Fetched",
     "shuffle.push.read.localMergedChunksFetched",
     "shuffleReadMetrics/shufflePushReadMetrics/localMergedChunksFetched",
     "shuffleReadMetrics/shufflePushReadMetricsDist/localMergedChunksFetched"},
    {"shuffleMergedRemoteBytesRead", Unit::kBytes,
     "Shuffle Read Metrics/Push Based Shuffle/Merged Remote Bytes Read",
     "shuffle.push.read.remoteMergedBytesRead",
     "shuffleReadMetrics/shufflePushReadMetrics/remoteMergedBytesRead",
     "shuffleReadMetrics/shufflePushReadMetricsDist/remoteMergedBytesRead"},
    {"shuffleMergedLocalBytesRead", Unit::kBytes,
     "Shuffle Read Metrics/Push Based Shuffle/Merged Local Bytes Read",
     "shuffle.push.read.localMergedBytesRead",
     "shuffleReadMetrics/shufflePushReadMetrics/localMergedBytesRead",
     "shuffleReadMetrics/shufflePushReadMetricsDist/localMergedBytesRead"},
    {"shuffleMergedRemoteReqsDuration", Unit::kMillis,
     "Shuffle Read Metrics/Push Based Shuffle/Merged Remote Requests Duration",
     "shuffle.push.read.remoteMergedReqsDuration",
     "shuffleReadMetrics/shufflePushReadMetrics/remoteMergedReqsDuration",
     "shuffleReadMetrics/shufflePushReadMetricsDist/remoteMergedReqsDuration"},
    {"shuffleWriteBytes", Unit::kBytes, "Shuffle Write Metrics/Shuffle Bytes Written",
     "shuffle.write.bytesWritten", "shuffleWriteMetrics/bytesWritten",
     "shuffleWriteMetrics/writeBytes"},
    {"shuffleWriteTime", Unit::kNanos, "Shuffle Write Metrics/Shuffle Write Time",
     "shuffle.write.writeTime", "shuffleWriteMetrics/writeTime", "shuffleWriteMetrics/writeTime"},
    {"shuffleWriteRecords", Unit::kCount, "Shuffle Write Metrics/Shuffle Records Written",
     "shuffle.write.recordsWritten", "shuffleWriteMetrics/recordsWritten",
     "shuffleWriteMetrics/writeRecords"},
});
using TaskMetrics = std::array<std::int64_t, kTaskMetrics.size()>;

// The slot of a task metric. A misspelt name does not compile.
consteval std::size_t TaskSlot(std::string_view name) {
  for (std::size_t slot = 0; slot < kTaskMetrics.size(); ++slot) {
    if (kTaskMetrics[slot].name == name) return slot;
  }
  throw std::invalid_argument("no such task metric");
}

// Local plus remote.
std::int64_t ShuffleReadBytes(const TaskMetrics& metrics);

void AddTo(TaskMetrics& total, const TaskMetrics& more);
TaskMetrics Difference(const TaskMetrics& now, const TaskMetrics& before);

// Logs and answers use the same names.
inline constexpr auto kExecutorMetrics = std::to_array<std::string_view>({
    "JVMHeapMemory",
    "JVMOffHeapMemory",
    "OnHeapExecutionMemory",
    "OffHeapExecutionMemory",
    "OnHeapStorageMemory",
    "OffHeapStorageMemory",
    "OnHeapUnifiedMemory",
    "OffHeapUnifiedMemory",
    "DirectPoolMemory",
    "MappedPoolMemory",
    "ProcessTreeJVMVMemory",
    "ProcessTreeJVMRSSMemory",
    "ProcessTreePythonVMemory",
    "ProcessTreePythonRSSMemory",
    "ProcessTreeOtherVMemory",
    "ProcessTreeOtherRSSMemory",
    "MinorGCCount",
    "MinorGCTime",
    "MajorGCCount",
    "MajorGCTime",
    "TotalGCTime",
    "ConcurrentGCCount",
    "ConcurrentGCTime",
});
using ExecutorMetrics = std::array<std::int64_t, kExecutorMetrics.size()>;

consteval std::size_t ExecutorSlot(std::string_view name) {
  for (std::size_t slot = 0; slot < kExecutorMetrics.size(); ++slot) {
    if (kExecutorMetrics[slot] == name) return slot;
  }
  throw std::invalid_argument("no such executor metric");
}

}  // namespace afterglow
