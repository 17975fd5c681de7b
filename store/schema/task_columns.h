#pragma once

// What the writer and the reader of task blocks agree on. Private to this folder.

#include <cstddef>
#include <optional>

#include "store/schema/task_block.h"

namespace afterglow {

constexpr std::size_t SlotOf(TaskColumn column) { return static_cast<std::size_t>(column); }
inline constexpr std::size_t kTaskColumns = SlotOf(TaskColumn::kAccumulatorCount) + 1;

// The slots of the accumulators' table. All but the id are text numbers.
enum AccumulatorColumn : std::uint8_t {
  kAccumulatorId,
  kAccumulatorName,
  kAccumulatorUpdate,
  kAccumulatorValue,
  kAccumulatorColumns,
};

// The column that this one tends to follow, and so may be stored as differences from.
constexpr std::optional<TaskColumn> ReferenceOf(TaskColumn column) {
  switch (column) {
    case TaskColumn::kIndex:
      return TaskColumn::kId;
    case TaskColumn::kPartitionId:
      return TaskColumn::kIndex;
    case TaskColumn::kFinishTime:
      return TaskColumn::kLaunchTime;
    default:
      return std::nullopt;
  }
}

}  // namespace afterglow
