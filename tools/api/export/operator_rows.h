#pragma once

// A SQL plan as tidy rows: one for each operator and reported metric.

#include "store/model/sql.h"
#include "tools/api/export/row_writer.h"

namespace afterglow {

struct OperatorRow {
  std::int64_t query_id = 0;
  PlanNode node;
  std::vector<std::int32_t> parent_ids;  // Several, if it is reused.
  std::vector<std::int32_t> stage_ids;
  SqlMetricDef metric;
  std::optional<SqlMetricValue> value;  // Absent in the one row of an operator that reported none.
};

void ForEachOperatorRow(const SqlPlan& plan, const SqlMetrics& metrics,
                        const std::function<void(const OperatorRow&)>& visit);

void WriteOperatorCells(RowWriter& row, const OperatorRow& each);

}  // namespace afterglow
