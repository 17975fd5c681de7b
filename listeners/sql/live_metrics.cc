#include "listeners/sql/live_metrics.h"

#include <algorithm>
#include <utility>

#include "store/model/scala_order.h"
#include "store/model/sql_metrics.h"

namespace afterglow {
void LearnMetrics(KnownMetrics& known, std::span<const SqlMetricDef> metrics) {
  for (const SqlMetricDef& metric : metrics) {
    CountedValues counted = CountedValues::kAll;
    const std::string_view type = metric.type;
    // Spark starts sizes and times at -1, to tell "never set" from zero.
    if (type == "size" || type == "timing" || type == "nsTiming" || IsPythonSourceMetric(type)) {
      counted = CountedValues::kNonNegative;
    } else if (type == "average") {
      counted = CountedValues::kPositive;
    }
    known[metric.accumulator_id] = counted;
  }
}

void StageValues::Submit(const StageInfo& info) {
  if (info.key != key_) *this = StageValues(info.key, info.num_tasks, known_);
}

void StageValues::TaskStarted(const TaskInfo& info) {
  index_of_running_task_[info.id] = info.index;
}

void StageValues::TaskReported(const TaskProgress& progress) {
  const auto found = index_of_running_task_.find(progress.task_id);
  if (found == index_of_running_task_.end()) return;
  Record(progress.task_id, found->second, progress.sql_updates, /*succeeded=*/false);
}

void StageValues::TaskEnded(const TaskEnd& event) {
  index_of_running_task_.erase(event.info.id);
  const bool succeeded = event.info.status == TaskStatus::kSuccess;
  Record(event.info.id, event.info.index, event.sql_updates, succeeded);
  if (succeeded) succeeded_.Insert(event.info.index);
}

void StageValues::Record(std::int64_t task_id, std::int32_t index,
                         std::span<const AccumulatorUpdate> updates, bool succeeded) {
  constexpr std::int32_t kValuesAtFirst = 64;
  // The first success freezes an index, so that a speculative copy does not count twice.
  if (index < 0 || index >= num_tasks_ || succeeded_.Contains(index)) return;
  for (const AccumulatorUpdate& update : updates) {
    auto entry = metrics_.find(update.id);
    const bool is_first = entry == metrics_.end();
    if (is_first && !known_->contains(update.id)) continue;
    if (is_first) {
      entry = metrics_.try_emplace(update.id).first;
      entry->second.settled.reserve(std::min(num_tasks_, kValuesAtFirst));
    }
    Metric& metric = entry->second;
    if (succeeded) {
      if (std::exchange(metric.last_settled, index) != index) metric.settled.emplace_back();
      metric.settled.back() = update.value;
      if (!metric.unsettled.empty()) metric.unsettled.erase(index);
    } else {
      metric.unsettled[index] = update.value;
    }
    if (is_first || update.value > metric.max) {
      metric.max = update.value;
      metric.max_task_id = task_id;
    }
  }
}

namespace {

// The values of one metric. Zeros are only counted, as a task count must not size an allocation.
class MetricPool {
 public:
  explicit MetricPool(CountedValues counted) : counted_(counted) {}

  void AddStage(const StageValues& stage, const StageValues::Metric& metric) {
    if (nonzero_.empty()) nonzero_.reserve(metric.settled.size());
    for (const std::int64_t value : metric.settled) Add(value);
    for (const auto& [index, value] : metric.unsettled) Add(value);
    if (counted_ != CountedValues::kPositive)
      zeros_ += stage.num_tasks() - std::ssize(metric.settled) - std::ssize(metric.unsettled);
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

// Pools the values of an execution's stages and of its driver. Of two stages with the same
// maximum, the earlier in `stages` is named.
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

struct MetricsSnapshot {
  std::int64_t execution_id;
  KnownMetrics known;
  std::vector<StageValues> stages;
  std::vector<AccumulatorUpdate> driver_updates;

  BackgroundWrites::Write operator()() const {
    std::vector<const StageValues*> ordered;
    for (const StageValues& stage : stages) ordered.push_back(&stage);
    SqlMetrics metrics{execution_id, AggregateMetrics(known, ordered, driver_updates)};
    return [metrics = std::move(metrics)](StatusWriter& writer) { writer.Put(metrics); };
  }
};

}  // namespace

void LiveMetrics::Delete(Publisher& publisher, std::int64_t execution_id) {
  const auto erase = [=](StatusWriter& writer) { writer.Delete<SqlMetrics>(execution_id); };
  if (BackgroundWrites* background = publisher.background()) {
    background->Add([erase] { return erase; }, /*completes=*/false);
  } else {
    erase(publisher.writer());
  }
}

void LiveMetrics::WriteTo(StatusWriter& writer) {
  const std::vector<const StageValues*> ordered = OrderedStages();
  BackgroundWrites* background = publisher().background();
  if (background == nullptr) {
    return writer.Put(SqlMetrics{execution_.id, AggregateMetrics(*known, ordered, driver_updates)});
  }
  MetricsSnapshot snapshot{execution_.id, *known, {}, driver_updates};
  for (const StageValues* stage : ordered) snapshot.stages.push_back(*stage);
  last_aggregation_ = background->Add(std::move(snapshot), execution_.completion_time.has_value());
}

bool LiveMetrics::IsBeingWritten() const {
  return last_aggregation_ && !publisher().background()->IsWritten(*last_aggregation_);
}

std::vector<const StageValues*> LiveMetrics::OrderedStages() const {
  std::vector<const StageValues*> ordered;
  for (const std::int32_t id : InScalaOrder(execution_.stage_ids)) {
    if (const auto found = stages.find(id); found != stages.end()) {
      ordered.push_back(found->second.get());
    }
  }
  return ordered;
}

}  // namespace afterglow
