#include "listeners/sql/stage_values.h"

#include <algorithm>

namespace afterglow {
namespace {

constexpr std::int32_t kPageSize = 64;

}  // namespace

void LearnMetrics(KnownMetrics& known, std::span<const SqlMetricDef> metrics) {
  for (const SqlMetricDef& metric : metrics) {
    CountedValues counted = CountedValues::kAll;
    // Spark starts sizes and times at -1, to tell "never set" from zero.
    if (metric.type == "size" || metric.type == "timing" || metric.type == "nsTiming") {
      counted = CountedValues::kNonNegative;
    } else if (metric.type == "average") {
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
  Record(progress.task_id, found->second, progress.sql_updates);
}

void StageValues::TaskEnded(const TaskEnd& event) {
  index_of_running_task_.erase(event.info.id);
  Record(event.info.id, event.info.index, event.sql_updates);
  if (event.info.status == TaskStatus::kSuccess) succeeded_.Insert(event.info.index);
}

void StageValues::Record(std::int64_t task_id, std::int32_t index,
                         std::span<const AccumulatorUpdate> updates) {
  // The first success freezes an index, so that a speculative copy does not count twice.
  if (index < 0 || index >= num_tasks_ || succeeded_.Contains(index)) return;
  const std::size_t slot = SlotOf(index);
  for (const AccumulatorUpdate& update : updates) {
    auto entry = metrics_.find(update.id);
    const bool is_first = entry == metrics_.end();
    if (is_first && !known_->contains(update.id)) continue;
    if (is_first) {
      entry = metrics_.try_emplace(update.id).first;
      entry->second.values.reserve(std::min(num_tasks_, kPageSize));
    }
    Metric& metric = entry->second;
    if (metric.values.size() <= slot) metric.values.resize(slot + 1);
    metric.values[slot] = update.value;
    if (is_first || update.value > metric.max) {
      metric.max = update.value;
      metric.max_task_id = task_id;
    }
  }
}

// Slots are handed out a page at a time, so that memory follows the tasks seen, not their indices.
std::size_t StageValues::SlotOf(std::int32_t index) {
  const std::size_t page = pages_.try_emplace(index / kPageSize, pages_.size()).first->second;
  return page * kPageSize + index % kPageSize;
}

}  // namespace afterglow
