#include "listeners/sql/live_metrics.h"

#include "listeners/sql/metric_aggregation.h"
#include "store/model/scala_order.h"

namespace afterglow {
namespace {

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
