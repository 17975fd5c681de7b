#pragma once

// What can be asked of a task: stored fields, metrics, and the values derived from them.

#include "store/model/task.h"
#include "store/schema/task_block.h"

namespace afterglow {

enum class TaskField : std::uint8_t {
  // Numbers.
  kId,
  kIndex,
  kAttempt,
  kPartitionId,
  kLaunchTime,
  kDuration,
  kGettingResultTime,
  kSchedulerDelay,
  kMetric,
  kShuffleReadBytes,  // This and the next add up local and remote.
  kShuffleBlocks,
  // Texts.
  kStatus,
  kLocality,
  kExecutorId,
  kHost,
  kError,
  kAccumulator,  // "name:value" of the first.
};

// One value that every task has: {TaskField::kHost}, or {TaskField::kMetric, TaskSlot(...)}.
struct TaskValue {
  TaskField field = TaskField::kId;
  std::size_t slot = 0;

  bool IsText() const { return field >= TaskField::kStatus; }
  bool IsMetric() const { return field >= TaskField::kMetric && !IsText(); }
};

struct TaskTimes {
  Millis duration = 0;  // 0 or less means unknown.
  Millis getting_result = 0;
  Millis scheduler_delay = 0;
};

// `now` stands in for the end of an unfinished task: pass the attempt's `last_updated`.
TaskTimes TimesOf(const TaskData& task, Millis now);

// What the rows of a block sort by, read from only the columns needed. `block` must outlive it.
class TaskRanks {
 public:
  TaskRanks(const TaskBlock& block, Millis now);

  TaskStatus status(std::size_t row) const { return static_cast<TaskStatus>(statuses_[row]); }

  // One per row, for a value that is a number. It ranks as itself except, as in Spark, that a
  // metric v of a task that did not succeed ranks as -v-1, and that without metrics a task's
  // metrics, scheduler delay and getting-result time rank as -1.
  std::vector<std::int64_t> Numbers(TaskValue value) const;
  // The same numbers as they are, whatever became of the task.
  std::vector<std::int64_t> Unranked(TaskValue value) const;
  // One per row, for a value that IsText(). An absent text is empty.
  std::vector<std::string> Texts(TaskValue value) const;
  // The same, each after the number that it spells, if any.
  std::vector<std::pair<std::optional<std::int64_t>, std::string>> NumberedTexts(
      TaskValue value) const;

 private:
  std::vector<std::int64_t> Times(TaskField field) const;
  std::vector<std::int64_t> Sum(std::initializer_list<std::size_t> slots) const;

  const TaskBlock& block_;
  Millis now_;
  std::vector<std::int64_t> statuses_;
  std::vector<std::int64_t> has_metrics_;
};

}  // namespace afterglow
