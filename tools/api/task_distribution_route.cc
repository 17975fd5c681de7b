// How each measure is spread over the successful tasks of a stage.

#include <deque>

#include "store/status/quantiles.h"
#include "tools/api/api.h"
#include "tools/api/routes.h"
#include "tools/api/task_measures.h"

namespace afterglow {
namespace {

constexpr std::array kSpreadQuantiles = {0.0, 0.25, 0.5, 0.75, 0.95, 1.0};
constexpr std::uint64_t kMostBins = 40;

// Keeps the stage's blocks packed, and unpacks one value at a time.
class SuccessfulTasks {
 public:
  SuccessfulTasks(const StatusReader& reader, StageKey stage) {
    ForEachTaskBlock(reader, stage, [&](std::string_view bytes) {
      ranks_.emplace_back(blocks_.emplace_back(bytes), /*now=*/0);
    });
  }

  // Always in the same order of tasks.
  std::vector<std::int64_t> Values(TaskValue value) const {
    std::vector<std::int64_t> values;
    for (const TaskRanks& ranks : ranks_) {
      const std::vector<std::int64_t> column = ranks.Unranked(value);
      for (std::size_t row = 0; row < column.size(); ++row) {
        if (ranks.status(row) == TaskStatus::kSuccess) values.push_back(column[row]);
      }
    }
    return values;
  }

 private:
  std::deque<TaskBlock> blocks_;
  std::vector<TaskRanks> ranks_;
};

struct MeasureSpread {
  TaskMeasure measure;
  QuantileValues quantiles;
  std::int64_t max_task_id = 0;
  std::uint64_t bin_width = 1;
  std::vector<std::int64_t> bins;
};

MeasureSpread SpreadOfMeasure(const TaskMeasure& measure, std::span<const std::int64_t> values,
                              std::span<const std::int64_t> ids) {
  MeasureSpread spread{measure, Quantiles(values, kSpreadQuantiles)};
  // From 0, so that a narrow spread looks narrow.
  const std::int64_t least = std::min<std::int64_t>(spread.quantiles.front(), 0);
  const std::int64_t most = spread.quantiles.back();
  const auto above_least = [&](std::int64_t value) {
    return static_cast<std::uint64_t>(WrappingSub(value, least));
  };
  spread.max_task_id = ids[std::ranges::find(values, most) - values.begin()];
  spread.bin_width = above_least(most) / kMostBins + 1;
  spread.bins.resize(above_least(most) / spread.bin_width + 1);
  for (const std::int64_t value : values) ++spread.bins[above_least(value) / spread.bin_width];
  return spread;
}

void WriteMeasureSpread(JsonWriter& json, const MeasureSpread& spread) {
  json.BeginObject();
  json.Field("name", spread.measure.name);
  json.Key("quantiles").Array(spread.quantiles);
  json.Field("maxTaskId", spread.max_task_id);
  json.Field("binWidth", spread.bin_width);
  json.Key("bins").Array(spread.bins);
  json.EndObject();
}

Response GetTaskDistributions(const Request& request, const OpenAttempt& attempt) {
  const StageData stage = RequireStage(attempt, RequestedStage(request.parameters));
  const SuccessfulTasks tasks(attempt.reader, stage.info.key);
  const std::vector<std::int64_t> ids = tasks.Values({TaskField::kId});
  std::vector<MeasureSpread> spreads;
  for (const TaskMeasure& measure : TaskMeasures()) {
    if (measure.In(stage.metrics) == 0) continue;
    const std::vector<std::int64_t> values = tasks.Values(measure.value);
    if (std::ranges::count(values, 0) == std::ssize(values)) continue;
    spreads.push_back(SpreadOfMeasure(measure, values, ids));
  }
  return request.Json([count = ids.size(), spreads = std::move(spreads)](JsonWriter& json) {
    json.BeginObject();
    json.Field("tasks", count);
    json.Key("metrics").Array(spreads,
                              [&](const MeasureSpread& each) { WriteMeasureSpread(json, each); });
    json.EndObject();
  });
}

}  // namespace

void AddTaskDistributionRoute(RouteTable& routes) {
  routes.AddForAttempt(kOwnApiRoot, "stages/{stage}/{stageAttempt}/distributions",
                       GetTaskDistributions);
}

}  // namespace afterglow
