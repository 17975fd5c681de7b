#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <memory>
#include <span>

#include "bus/events/sql_events.h"
#include "listeners/live/publisher.h"
#include "listeners/live/sparse_bitset.h"

namespace afterglow {

// Which values of a SQL metric count toward its statistics.
enum class CountedValues : std::uint8_t { kAll, kNonNegative, kPositive };

// The metrics that an execution knows, by accumulator id. It only grows.
using KnownMetrics = boost::unordered_flat_map<std::int64_t, CountedValues>;

void LearnMetrics(KnownMetrics& known, std::span<const SqlMetricDef> metrics);

// What the tasks of one stage attempt reported for SQL metrics: one value per task index.
// A median needs them all, so they are held until the execution ends.
class StageValues {
 public:
  struct Metric {
    // Of the tasks that reported it, so that each branch of a union pays only for its own. The
    // other tasks count as 0.
    std::vector<std::int64_t> settled;
    std::int32_t last_settled = -1;
    std::map<std::int32_t, std::int64_t> unsettled;  // By index; a later report replaces these.
    std::int64_t max = 0;  // The highest ever reported, even if since overwritten.
    std::int64_t max_task_id = 0;
  };

  StageValues(StageKey key, std::int32_t num_tasks, std::shared_ptr<const KnownMetrics> known)
      : key_(key), num_tasks_(num_tasks), known_(std::move(known)) {}

  // A new attempt discards the values of the one before, as in Spark.
  void Submit(const StageInfo& info);
  void TaskStarted(const TaskInfo& info);
  void TaskReported(const TaskProgress& progress);
  void TaskEnded(const TaskEnd& event);

  StageKey key() const { return key_; }
  std::int32_t num_tasks() const { return num_tasks_; }
  const boost::unordered_flat_map<std::int64_t, Metric>& metrics() const { return metrics_; }

 private:
  void Record(std::int64_t task_id, std::int32_t index, std::span<const AccumulatorUpdate> updates,
              bool succeeded);

  StageKey key_;
  std::int32_t num_tasks_;
  std::shared_ptr<const KnownMetrics> known_;
  boost::unordered_flat_map<std::int64_t, Metric> metrics_;
  boost::unordered_flat_map<std::int64_t, std::int32_t> index_of_running_task_;
  SparseBitset succeeded_;
};

// The metrics of one open SQL execution. If the publisher has a background, they are aggregated
// there, from a copy, so that the listener goes on with events that change or free the original.
class LiveMetrics final : public LiveEntity {
 public:
  LiveMetrics(Publisher& publisher, const SqlExecution& execution)
      : LiveEntity(publisher), execution_(execution) {}

  // Deletes an execution's record, after any aggregation of it that is under way.
  static void Delete(Publisher& publisher, std::int64_t execution_id);

  std::shared_ptr<KnownMetrics> known = std::make_shared<KnownMetrics>();
  std::map<std::int32_t, std::shared_ptr<StageValues>> stages;
  std::vector<AccumulatorUpdate> driver_updates;

 private:
  void WriteTo(StatusWriter& writer) override;
  bool IsBeingWritten() const override;
  std::vector<const StageValues*> OrderedStages() const;

  const SqlExecution& execution_;
  std::optional<BackgroundWrites::Ticket> last_aggregation_;
};

}  // namespace afterglow
