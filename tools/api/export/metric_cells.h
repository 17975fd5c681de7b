#pragma once

// A cell for each row of the metric tables, named in snake case with its unit.

#include "store/model/metrics.h"
#include "tools/api/export/row_writer.h"

namespace afterglow {

// Without metrics, the cells are empty.
void WriteMetricCells(RowWriter& row, const TaskMetrics* metrics);
void WritePeakCells(RowWriter& row, const std::optional<ExecutorMetrics>& peaks);

}  // namespace afterglow
