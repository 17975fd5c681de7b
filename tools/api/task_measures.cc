#include "tools/api/task_measures.h"

namespace afterglow {

std::optional<std::int64_t> TaskMeasure::In(const TaskMetrics& metrics) const {
  if (value.field == TaskField::kShuffleReadBytes) return ShuffleReadBytes(metrics);
  if (value.field == TaskField::kMetric) return metrics[value.slot];
  return std::nullopt;
}

std::span<const TaskMeasure> TaskMeasures() {
  static const std::vector<TaskMeasure> measures = [] {
    std::vector<TaskMeasure> all = {{"duration", {TaskField::kDuration}},
                                    {"schedulerDelay", {TaskField::kSchedulerDelay}},
                                    {"gettingResultTime", {TaskField::kGettingResultTime}},
                                    {"shuffleReadBytes", {TaskField::kShuffleReadBytes}}};
    for (std::size_t slot = 0; slot < kTaskMetrics.size(); ++slot) {
      all.push_back({kTaskMetrics[slot].name, {TaskField::kMetric, slot}});
    }
    return all;
  }();
  return measures;
}

void WriteMetricFields(JsonWriter& json, const TaskMetrics& metrics) {
  for (const TaskMeasure& measure : TaskMeasures()) {
    const std::int64_t value = measure.In(metrics).value_or(0);
    if (value != 0) json.Field(measure.name, value);
  }
}

void ForEachTaskBlock(const StatusReader& reader, StageKey stage,
                      const std::function<void(std::string_view)>& visit) {
  reader.snapshot().Scan(Key<TaskBlock>(stage.id, stage.attempt), kv::Order::kAscending,
                         [&](std::string_view, std::string_view bytes) {
                           visit(bytes);
                           return true;
                         });
}

}  // namespace afterglow
