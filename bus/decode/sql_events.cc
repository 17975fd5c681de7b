#include "bus/decode/event_types.h"

namespace afterglow {
namespace {

SqlMetricDef DecodeSqlMetric(const JsonValue& json) {
  const auto [name, id, type] = json.Fields("name", "accumulatorId", "metricType");
  return {.name = name.StringOr(""), .accumulator_id = id.Int64(), .type = type.StringOr("sum")};
}

// The limit on nesting bounds the recursion.
SparkPlanInfo DecodePlan(const JsonValue& json) {
  const auto [name, description, metrics, children] =
      json.Fields("nodeName", "simpleString", "metrics", "children");
  return {.name = name.StringOr(""),
          .description = description.StringOr(""),
          .metrics = metrics.Map(DecodeSqlMetric),
          .children = children.Map(DecodePlan)};
}

Event DecodeExecutionStart(const JsonValue& json) {
  const std::int64_t id = json["executionId"].Int64();
  return SqlExecutionStart{.execution_id = id,
                           .root_execution_id = json["rootExecutionId"].Int64Or(id),
                           .time = json["time"].Int64Or(0),
                           .description = json["description"].StringOr(""),
                           .details = json["details"].StringOr(""),
                           .plan_text = json["physicalPlanDescription"].StringOr(""),
                           .plan = DecodePlan(json["sparkPlanInfo"]),
                           .modified_configs = json["modifiedConfigs"].ToProperties()};
}

Event DecodeExecutionEnd(const JsonValue& json) {
  return SqlExecutionEnd{json["executionId"].Int64(), json["time"].Int64Or(0),
                         json["errorMessage"].OptionalString()};
}

Event DecodeAdaptiveUpdate(const JsonValue& json) {
  return SqlAdaptiveExecutionUpdate{json["executionId"].Int64(),
                                    json["physicalPlanDescription"].StringOr(""),
                                    DecodePlan(json["sparkPlanInfo"])};
}

Event DecodeAdaptiveMetrics(const JsonValue& json) {
  return SqlAdaptiveMetricUpdates{json["executionId"].Int64(),
                                  json["sqlPlanMetrics"].Map(DecodeSqlMetric)};
}

AccumulatorUpdate DecodeDriverUpdate(const JsonValue& json) {
  const std::vector<std::int64_t> pair = json.Map(&JsonValue::Int64);
  if (pair.size() != 2) throw DecodeError("an update is not a pair of numbers");
  return {pair[0], pair[1]};
}

Event DecodeDriverUpdates(const JsonValue& json) {
  return DriverAccumUpdates{json["executionId"].Int64(),
                            json["accumUpdates"].Map(DecodeDriverUpdate)};
}

}  // namespace

std::span<const EventType> SqlEventTypes() {
  static constexpr EventType kTypes[] = {
      {"SparkListenerSQLExecutionStart", DecodeExecutionStart},
      {"SparkListenerSQLExecutionEnd", DecodeExecutionEnd},
      {"SparkListenerSQLAdaptiveExecutionUpdate", DecodeAdaptiveUpdate},
      {"SparkListenerSQLAdaptiveSQLMetricUpdates", DecodeAdaptiveMetrics},
      {"SparkListenerDriverAccumUpdates", DecodeDriverUpdates},
  };
  return kTypes;
}

}  // namespace afterglow
