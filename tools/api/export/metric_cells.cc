#include "tools/api/export/metric_cells.h"

#include <vector>

#include "tools/api/parameters.h"

namespace afterglow {
namespace {

// "MinorGCTime" becomes "minor_gc_time", and "JVMRSSMemory" "jvm_rss_memory".
std::string SnakeCase(std::string_view name) {
  const auto is_lower = [&](std::size_t i) {
    return i < name.size() && LowerAsciiLetter(name[i]) == name[i];
  };
  std::string snake;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && !is_lower(i) && (is_lower(i - 1) || is_lower(i + 1) || snake.ends_with("jvm"))) {
      snake += '_';
    }
    snake += LowerAsciiLetter(name[i]);
  }
  return snake;
}

std::string MetricColumnName(std::string_view metric, Unit unit) {
  constexpr std::string_view kSuffixOfUnit[] = {"", "_bytes", "_ms", "_ns"};
  std::string name = SnakeCase(metric);
  const std::string_view suffix = kSuffixOfUnit[static_cast<std::size_t>(unit)];
  if (name.find(suffix) == std::string::npos) name += suffix;
  return name;
}

std::string TaskMetricColumn(const TaskMetricDef& metric) {
  return MetricColumnName(metric.name, metric.unit);
}

std::string PeakColumn(std::string_view metric) {
  Unit unit = Unit::kCount;
  if (metric.ends_with("Memory")) unit = Unit::kBytes;
  if (metric.ends_with("Time")) unit = Unit::kMillis;
  return "peak_" + MetricColumnName(metric, unit);
}

template <class Table, class NameOfRow>
std::vector<std::string> ColumnNamesOf(const Table& table, const NameOfRow& name_of) {
  std::vector<std::string> names(table.size());
  std::ranges::transform(table, names.begin(), name_of);
  return names;
}

void WriteSlotCells(RowWriter& row, const std::vector<std::string>& names,
                    const std::int64_t* values) {
  for (std::size_t slot = 0; slot < names.size(); ++slot) {
    values != nullptr ? row.Cell(names[slot], values[slot]) : row.Null(names[slot]);
  }
}

}  // namespace

void WriteMetricCells(RowWriter& row, const TaskMetrics* metrics) {
  static const std::vector<std::string> names = ColumnNamesOf(kTaskMetrics, TaskMetricColumn);
  WriteSlotCells(row, names, metrics != nullptr ? metrics->data() : nullptr);
  row.Cell("shuffle_read_bytes",
           metrics != nullptr ? std::optional(ShuffleReadBytes(*metrics)) : std::nullopt);
}

void WritePeakCells(RowWriter& row, const std::optional<ExecutorMetrics>& peaks) {
  static const std::vector<std::string> names = ColumnNamesOf(kExecutorMetrics, PeakColumn);
  WriteSlotCells(row, names, peaks ? peaks->data() : nullptr);
}

}  // namespace afterglow
