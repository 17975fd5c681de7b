#pragma once

#include "store/model/task.h"

namespace afterglow {

// A task that was launched at 1000 ms, waited 5 ms and then ran for `run_time`.
inline TaskData FinishedTask(std::int64_t id, Millis run_time,
                             TaskStatus status = TaskStatus::kSuccess) {
  TaskData task{.info = {.id = id,
                         .launch_time = 1000,
                         .finish_time = 1005 + run_time,
                         .executor_id = std::to_string(id),
                         .host = "host",
                         .status = status}};
  task.metrics.emplace()[TaskSlot("executorRunTime")] = run_time;
  return task;
}

}  // namespace afterglow
