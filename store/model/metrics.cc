#include "store/model/metrics.h"

#include "store/model/basics.h"

namespace afterglow {

std::int64_t ShuffleReadBytes(const TaskMetrics& metrics) {
  return WrappingAdd(metrics[TaskSlot("shuffleLocalBytesRead")],
                     metrics[TaskSlot("shuffleRemoteBytesRead")]);
}

void AddTo(TaskMetrics& total, const TaskMetrics& more) {
  for (std::size_t slot = 0; slot < total.size(); ++slot) {
    total[slot] = WrappingAdd(total[slot], more[slot]);
  }
}

TaskMetrics Difference(const TaskMetrics& now, const TaskMetrics& before) {
  TaskMetrics difference;
  for (std::size_t slot = 0; slot < now.size(); ++slot) {
    difference[slot] = WrappingSub(now[slot], before[slot]);
  }
  return difference;
}

}  // namespace afterglow
