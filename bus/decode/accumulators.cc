#include "bus/decode/accumulators.h"

#include <algorithm>
#include <utility>

#include "bus/decode/task_rules.h"

namespace afterglow {
namespace {

std::optional<std::int64_t> WholeUpdate(const JsonValue& accumulator) {
  const JsonValue update = accumulator["Update"];
  if (update.IsInteger()) return update.Int64();
  return update.IsString() ? ParseInt(update.View()) : std::nullopt;
}

std::string_view AccumulatorName(const JsonValue& accumulator) {
  const JsonValue name = accumulator["Name"];
  return name ? name.View() : std::string_view();
}

std::uint32_t ScalaHash(std::int64_t id) {
  const auto hash =
      static_cast<std::uint32_t>(std::in_range<std::int32_t>(id) ? id : id ^ id >> 32);
  return hash ^ hash >> 16;
}

}  // namespace

std::vector<Accumulator> DecodeVisibleAccumulators(const JsonValue& list) {
  std::vector<Accumulator> visible;
  list.ForEach([&](const JsonValue& json) {
    if (json["Internal"].BoolOr(false) || json["Metadata"].Printed() == "sql") return;
    visible.push_back({.id = json["ID"].Int64(),
                       .name = json["Name"].OptionalString(),
                       .update = json["Update"].Printed(),
                       .value = json["Value"].Printed()});
  });
  return visible;
}

std::vector<Accumulator> DecodeStageAccumulators(const JsonValue& list) {
  std::size_t count = 0;
  list.ForEach([&](const JsonValue&) { ++count; });
  std::size_t buckets = 16;
  while (buckets / 4 * 3 <= count) buckets *= 2;

  std::vector<Accumulator> visible = DecodeVisibleAccumulators(list);
  std::ranges::sort(visible, {}, [&](const Accumulator& accumulator) {
    const std::uint32_t hash = ScalaHash(accumulator.id);
    return std::pair(hash % buckets, static_cast<std::int32_t>(hash));
  });
  return visible;
}

std::vector<AccumulatorUpdate> DecodeSqlUpdates(const JsonValue& list) {
  std::vector<AccumulatorUpdate> updates;
  list.ForEach([&](const JsonValue& json) {
    if (AccumulatorName(json).starts_with(kTaskMetricPrefix)) return;
    if (const auto value = WholeUpdate(json)) updates.push_back({json["ID"].Int64(), *value});
  });
  return updates;
}

void DecodeMetricUpdates(const JsonValue& list, TaskMetrics& metrics) {
  list.ForEach([&](const JsonValue& json) {
    const std::string_view name = AccumulatorName(json);
    if (!name.starts_with(kTaskMetricPrefix)) return;
    const auto* metric = std::ranges::find(kTaskMetrics, name.substr(kTaskMetricPrefix.size()),
                                           &TaskMetricDef::accumulator);
    if (metric == kTaskMetrics.end()) return;
    metrics[metric - kTaskMetrics.begin()] = WholeUpdate(json).value_or(0);
  });
}

}  // namespace afterglow
