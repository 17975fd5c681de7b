#include "listeners/sql/metric_aggregation.h"

#include <algorithm>

namespace afterglow {
namespace {

// The values of one metric. Zeros are only counted, as a task count must not size an allocation.
class MetricPool {
 public:
  explicit MetricPool(CountedValues counted) : counted_(counted) {}

  void AddStage(const StageValues& stage, const StageValues::Metric& metric) {
    if (nonzero_.empty()) nonzero_.reserve(metric.values.size());
    std::int64_t zeros = stage.num_tasks();
    for (const std::int64_t value : metric.values) {
      if (value == 0) continue;
      --zeros;
      Add(value);
    }
    if (counted_ != CountedValues::kPositive) zeros_ += zeros;
    if (result_.stage_ids.empty() || metric.max > highest_of_tasks_) {
      highest_of_tasks_ = metric.max;
      result_.max_stage = stage.key();
      result_.max_task_id = metric.max_task_id;
    }
    result_.stage_ids.push_back(stage.key().id);
  }

  // Call after all stages.
  void AddDriver(std::int64_t value) {
    if (result_.stage_ids.empty() || value > highest_of_tasks_) result_.max_on_driver = true;
    Add(value);
  }

  SqlMetricValue Finish(std::int64_t accumulator_id) {
    result_.accumulator_id = accumulator_id;
    result_.count = std::ssize(nonzero_) + zeros_;
    std::ranges::sort(result_.stage_ids);
    if (result_.count > 0) {
      result_.min = AtRank(0);
      result_.median = AtRank(result_.count / 2);
      result_.max = AtRank(result_.count - 1);
    }
    return std::move(result_);
  }

 private:
  void Add(std::int64_t value) {
    if (value < 0 && counted_ != CountedValues::kAll) return;
    if (value == 0) {
      if (counted_ != CountedValues::kPositive) ++zeros_;
      return;
    }
    if (value < 0) ++negatives_;
    nonzero_.push_back(value);
    result_.total = WrappingAdd(result_.total, value);
  }

  std::int64_t AtRank(std::int64_t rank) {
    if (rank >= negatives_) {
      if (rank < negatives_ + zeros_) return 0;
      rank -= zeros_;
    }
    if (rank == 0) return *std::ranges::min_element(nonzero_);
    if (rank + 1 == std::ssize(nonzero_)) return *std::ranges::max_element(nonzero_);
    std::ranges::nth_element(nonzero_, nonzero_.begin() + rank);
    return nonzero_[rank];
  }

  const CountedValues counted_;
  std::vector<std::int64_t> nonzero_;
  std::int64_t negatives_ = 0;
  std::int64_t zeros_ = 0;
  std::int64_t highest_of_tasks_ = 0;
  SqlMetricValue result_;
};

}  // namespace

std::vector<SqlMetricValue> AggregateMetrics(const KnownMetrics& known,
                                             std::span<const StageValues* const> stages,
                                             std::span<const AccumulatorUpdate> driver_updates) {
  std::map<std::int64_t, MetricPool> pools;
  const auto pool_of = [&](std::int64_t id) -> MetricPool* {
    const auto metric = known.find(id);
    return metric == known.end() ? nullptr : &pools.try_emplace(id, metric->second).first->second;
  };
  for (const StageValues* stage : stages) {
    for (const auto& [id, metric] : stage->metrics()) {
      if (MetricPool* pool = pool_of(id)) pool->AddStage(*stage, metric);
    }
  }
  for (const AccumulatorUpdate& update : driver_updates) {
    if (MetricPool* pool = pool_of(update.id)) pool->AddDriver(update.value);
  }
  std::vector<SqlMetricValue> values;
  values.reserve(pools.size());
  for (auto& [id, pool] : pools) values.push_back(pool.Finish(id));
  return values;
}

}  // namespace afterglow
