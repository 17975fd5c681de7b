#pragma once

// Short ways to make the events of a small application.

#include "bus/events/event.h"

namespace afterglow {

inline StageDescription MakeStage(int id, int num_tasks, int attempt = 0) {
  return {.info = {
              .key = {id, attempt}, .name = "stage " + std::to_string(id), .num_tasks = num_tasks}};
}

inline StageSubmitted MakeSubmission(StageDescription stage, Millis time = 1000) {
  stage.info.submission_time = time;
  return {.stage = std::move(stage)};
}

inline StageCompleted MakeCompletion(StageDescription stage, Millis time = 2000,
                                     std::optional<std::string> failure = std::nullopt) {
  if (!stage.info.submission_time) stage.info.submission_time = 1000;
  stage.info.completion_time = time;
  stage.info.failure_reason = std::move(failure);
  return {.stage = std::move(stage)};
}

inline TaskStart MakeTaskStart(StageKey stage, std::int64_t id, int index,
                               const std::string& executor = "1") {
  return {stage,
          {.id = id, .index = index, .launch_time = 1000, .executor_id = executor, .host = "host"}};
}

inline TaskEnd MakeTaskEnd(const TaskStart& start, Millis run_time = 10,
                           TaskEndReason reason = TaskEndReason::kSuccess) {
  TaskEnd end{.stage = start.stage, .info = start.info, .reason = reason};
  end.info.finish_time = start.info.launch_time + run_time;
  end.info.status = reason == TaskEndReason::kSuccess      ? TaskStatus::kSuccess
                    : reason == TaskEndReason::kTaskKilled ? TaskStatus::kKilled
                                                           : TaskStatus::kFailed;
  if (reason != TaskEndReason::kSuccess) end.error = std::string(NameOf(reason));
  end.metrics[TaskSlot("executorRunTime")] = run_time;
  return end;
}

}  // namespace afterglow
