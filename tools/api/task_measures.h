#pragma once

// The numbers that our own routes show of tasks.

#include <functional>
#include <span>

#include "store/status/status_reader.h"
#include "store/status/task_values.h"
#include "tools/api/json_writer.h"

namespace afterglow {

struct TaskMeasure {
  std::string_view name;
  TaskValue value;

  // Its share of one task's metrics, or of a sum of them. Nullopt for the times that are no metric.
  std::optional<std::int64_t> In(const TaskMetrics& metrics) const;
};

// The scheduler's times, the bytes of shuffle read, and every stored metric.
std::span<const TaskMeasure> TaskMeasures();

// Inside an open object: a field for each metric that is not 0.
void WriteMetricFields(JsonWriter& json, const TaskMetrics& metrics);

// Calls `visit` with the bytes of each TaskBlock of the stage attempt.
void ForEachTaskBlock(const StatusReader& reader, StageKey stage,
                      const std::function<void(std::string_view)>& visit);

}  // namespace afterglow
