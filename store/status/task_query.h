#pragma once

// Filters, sorts and pages the tasks of one stage attempt.

#include <functional>
#include <limits>
#include <vector>

#include "store/status/status_reader.h"
#include "store/status/task_values.h"

namespace afterglow {

struct TaskQuery {
  StageKey stage;
  std::vector<TaskStatus> statuses;  // Empty means all.
  // Ties go by task id, and descending order reverses them too. See TaskRanks.
  TaskValue sort_by;
  bool descending = false;
  std::size_t offset = 0;
  std::size_t length = std::numeric_limits<std::size_t>::max();
  Millis now = 0;  // See TimesOf().
  // Sorts by TaskRanks::Unranked(), and executors by their numbers, rather than as Spark does.
  bool unranked = false;
  std::optional<std::int64_t> first_id;  // This task comes first, whatever the order.
  // If set, it is called once with each block and says which of its rows may be shown.
  std::function<std::vector<bool>(const TaskBlock&)> admits;
};

// Calls `visit` with each task of the page, in order. An unknown stage has no tasks.
// Memory follows offset + length, at some 24 bytes a task, and only the page's rows are decoded.
// Throws StoreError on failure.
void ForEachTask(const StatusReader& reader, const TaskQuery& query,
                 const std::function<void(const TaskData&)>& visit);

// The same page, all at once.
std::vector<TaskData> FindTasks(const StatusReader& reader, const TaskQuery& query);

// Calls `visit` with the bytes of each TaskBlock of the stage attempt. They live until it returns.
void ForEachTaskBlock(const StatusReader& reader, StageKey stage,
                      const std::function<void(std::string_view)>& visit);

}  // namespace afterglow
