#include "tools/api/export/operator_rows.h"

#include <map>
#include <set>

#include "store/model/sql_metrics.h"
#include "tools/api/json_fields.h"

namespace afterglow {
namespace {

std::vector<std::int32_t> StagesReporting(const PlanNode& node, const SqlMetrics& metrics) {
  std::set<std::int32_t> ids;
  for (const SqlMetricDef& metric : node.metrics) {
    if (const SqlMetricValue* value = FindSqlMetric(metrics, metric.accumulator_id)) {
      ids.insert(value->stage_ids.begin(), value->stage_ids.end());
    }
  }
  return {ids.begin(), ids.end()};
}

// An average stays in the tenths that Spark reports, so that every number is whole.
std::string_view UnitOfSqlMetric(std::string_view type) {
  if (type == "sum") return "count";
  if (type == "size") return "bytes";
  if (type == "timing") return "ms";
  if (type == "nsTiming") return "ns";
  return type == "average" ? "tenths" : "custom";
}

}  // namespace

void ForEachOperatorRow(const SqlPlan& plan, const SqlMetrics& metrics,
                        const std::function<void(const OperatorRow&)>& visit) {
  std::map<std::int32_t, std::vector<std::int32_t>> parents;
  for (const PlanEdge& edge : plan.edges) parents[edge.from].push_back(edge.to);
  for (const PlanNode& node : plan.nodes) {
    OperatorRow row{.query_id = plan.execution_id,
                    .node = node,
                    .parent_ids = std::move(parents[node.id]),
                    .stage_ids = StagesReporting(node, metrics)};
    if (row.stage_ids.empty() && node.cluster_id) {
      row.stage_ids = StagesReporting(plan.nodes.at(*node.cluster_id), metrics);
    }
    for (const SqlMetricDef& metric : node.metrics) {
      if (const SqlMetricValue* value = FindSqlMetric(metrics, metric.accumulator_id)) {
        row.metric = metric;
        row.value = *value;
        visit(row);
      }
    }
    if (!row.value) visit(row);
  }
}

void WriteOperatorCells(RowWriter& row, const OperatorRow& each) {
  const auto cell_if = [&](bool known, std::string_view name, const auto& value) {
    known ? row.Cell(name, value) : row.Null(name);
  };
  const bool reported = each.value.has_value();
  const SqlMetricValue value = each.value.value_or(SqlMetricValue());
  row.Cell("query_id", each.query_id);
  row.Cell("operator_id", each.node.id);
  row.Cell("operator", Trimmed(each.node.name));
  row.Cell("parent_ids", each.parent_ids);
  row.Cell("codegen_operator_id", each.node.cluster_id);
  row.Cell("stage_ids", each.stage_ids);
  cell_if(reported, "metric", Trimmed(each.metric.name));
  cell_if(reported, "unit", UnitOfSqlMetric(each.metric.type));
  cell_if(reported, "samples", value.count);
  cell_if(reported && each.metric.type != "average", "total", value.total);
  cell_if(value.count > 0, "min", value.min);
  cell_if(value.count > 0, "median", value.median);
  cell_if(value.count > 0, "max", value.max);
  const bool max_in_task = value.count > 0 && !value.max_on_driver;
  cell_if(max_in_task, "max_stage_id", value.max_stage.id);
  cell_if(max_in_task, "max_task_id", value.max_task_id);
  row.Cell("description", each.node.description);
}

}  // namespace afterglow
