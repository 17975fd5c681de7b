#include "listeners/app/task_retention.h"

#include <map>

#include "listeners/live/eviction_queue.h"

namespace afterglow {

void TaskRetention::TaskStarted() {
  if (!limit_) return;
  std::int64_t to_evict = NumberToEvict(++counted_, *limit_);
  // As in Spark's replay, running tasks that should have gone stay, and no longer count.
  counted_ -= to_evict;
  std::map<std::int64_t, std::set<std::int64_t>> ids_by_block;
  for (; to_evict > 0 && !finished_.empty(); --to_evict) {
    const FinishedTask task = finished_.extract(finished_.begin()).value();
    ids_by_block[task.block].insert(task.id);
  }
  for (const auto& [block, ids] : ids_by_block) writer_.DeleteTasks(stage_, block, ids);
}

}  // namespace afterglow
