#pragma once

// Columns that several tables share.

#include <algorithm>
#include <initializer_list>

#include "store/model/task.h"
#include "tools/cli/table.h"

namespace afterglow {

inline std::optional<Millis> Elapsed(std::optional<Millis> start, std::optional<Millis> end) {
  if (!start || !end) return std::nullopt;
  return WrappingSub(*end, *start);
}

// The first line: the message of a stack trace.
inline std::optional<std::string_view> Headline(const std::optional<std::string>& text) {
  if (!text) return std::nullopt;
  return std::string_view(*text).substr(0, text->find('\n'));
}

template <class Row>
void AddTaskCountColumns(Columns<Row>& columns) {
  using enum CellType;
  columns.insert(
      columns.end(),
      {{"done", kCount, [](const Row& row) { return row.tasks.completed; }},
       {"failed", kCount, [](const Row& row) { return row.tasks.failed; }},
       {"killed", kCount, [](const Row& row) { return row.tasks.killed; }, Shown::kOnRequest},
       {"running", kCount, [](const Row& row) { return row.tasks.active; }, Shown::kOnRequest}});
}

struct MetricColumn {
  std::string_view name;
  CellType type;
  Shown shown;
  std::int64_t (*of)(const TaskMetrics&);
};

template <std::size_t kSlot>
constexpr MetricColumn SlotColumn(std::string_view name, Shown shown = Shown::kOnRequest) {
  constexpr CellType kTypeOfUnit[] = {CellType::kCount, CellType::kBytes, CellType::kMillis,
                                      CellType::kNanos};
  return {name, kTypeOfUnit[static_cast<std::size_t>(kTaskMetrics[kSlot].unit)], shown,
          [](const TaskMetrics& metrics) { return metrics[kSlot]; }};
}

inline constexpr MetricColumn kMetricColumns[] = {
    SlotColumn<TaskSlot("executorRunTime")>("run_time"),
    SlotColumn<TaskSlot("executorCpuTime")>("cpu_time"),
    SlotColumn<TaskSlot("jvmGcTime")>("gc_time"),
    SlotColumn<TaskSlot("inputBytes")>("input", Shown::kByDefault),
    SlotColumn<TaskSlot("inputRecords")>("input_records"),
    SlotColumn<TaskSlot("outputBytes")>("output"),
    SlotColumn<TaskSlot("outputRecords")>("output_records"),
    {"shuffle_read", CellType::kBytes, Shown::kByDefault, ShuffleReadBytes},
    SlotColumn<TaskSlot("shuffleReadRecords")>("shuffle_read_records"),
    SlotColumn<TaskSlot("shuffleFetchWaitTime")>("fetch_wait"),
    SlotColumn<TaskSlot("shuffleWriteBytes")>("shuffle_write", Shown::kByDefault),
    SlotColumn<TaskSlot("shuffleWriteRecords")>("shuffle_write_records"),
    SlotColumn<TaskSlot("diskBytesSpilled")>("spill", Shown::kByDefault),
    SlotColumn<TaskSlot("memoryBytesSpilled")>("memory_spill"),
};

// `metrics_of` gives a pointer to a row's metrics, or null if it has none.
template <class Row, class MetricsOf>
void AddMetricColumns(Columns<Row>& columns, MetricsOf metrics_of) {
  for (const MetricColumn& metric : kMetricColumns) {
    const auto get = [metrics_of, of = metric.of](const Row& row) -> std::optional<std::int64_t> {
      const TaskMetrics* metrics = metrics_of(row);
      if (metrics == nullptr) return std::nullopt;
      return of(*metrics);
    };
    columns.emplace_back(std::string(metric.name), metric.type, get, metric.shown);
  }
}

}  // namespace afterglow
