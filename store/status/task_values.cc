#include "store/status/task_values.h"

#include <algorithm>
#include <stdexcept>

#include "store/kv/database.h"

namespace afterglow {
namespace {

// The time that an executor accounts for. The rest of a task's duration is delay.
constexpr std::initializer_list<std::size_t> kWorkSlots = {TaskSlot("executorDeserializeTime"),
                                                           TaskSlot("executorRunTime"),
                                                           TaskSlot("resultSerializationTime")};

TaskTimes DeriveTimes(Millis launch, Millis fetch, Millis finish, std::optional<Millis> work,
                      Millis now) {
  const Millis end = finish != 0 ? finish : now;
  TaskTimes times{.duration = WrappingSub(end, launch)};
  if (fetch > 0) times.getting_result = WrappingSub(end, fetch);
  if (finish != 0 && work && times.duration > 0) {
    const Millis explained = WrappingAdd(*work, times.getting_result);
    times.scheduler_delay = std::max<Millis>(0, WrappingSub(times.duration, explained));
  }
  return times;
}

template <class TextOf>
std::vector<std::string> MapToTexts(const std::vector<std::int64_t>& numbers,
                                    const TextOf& text_of) {
  std::vector<std::string> texts;
  texts.reserve(numbers.size());
  for (const std::int64_t number : numbers) texts.emplace_back(text_of(number));
  return texts;
}

template <class Enum>
std::string_view StoredName(std::int64_t number) {
  if (number < 0 || number >= std::ssize(kEnumNames<Enum>)) {
    throw StoreDamaged("a task block holds an unknown status or locality");
  }
  return kEnumNames<Enum>[number];
}

std::vector<std::string> FirstAccumulators(const TaskBlock& block) {
  const std::vector<std::int64_t> counts = block.Column(TaskColumn::kAccumulatorCount);
  std::vector<std::string> texts(counts.size());
  for (std::size_t row = 0; row < counts.size(); ++row) {
    if (counts[row] == 0) continue;
    const Accumulator first = block.Row(row).info.accumulators.at(0);
    texts[row] = first.name.value_or("") + ":" + first.value.value_or("");
  }
  return texts;
}

}  // namespace

TaskTimes TimesOf(const TaskData& task, Millis now) {
  std::optional<Millis> work;
  if (task.metrics) {
    Millis sum = 0;
    for (const std::size_t slot : kWorkSlots) sum = WrappingAdd(sum, (*task.metrics)[slot]);
    work = sum;
  }
  const TaskInfo& info = task.info;
  return DeriveTimes(info.launch_time, info.result_fetch_time, info.finish_time, work, now);
}

TaskRanks::TaskRanks(const TaskBlock& block, Millis now)
    : block_(block),
      now_(now),
      statuses_(block.Column(TaskColumn::kStatus)),
      has_metrics_(block.Column(TaskColumn::kHasMetrics)) {}

std::vector<std::int64_t> TaskRanks::Numbers(TaskValue value) const {
  std::vector<std::int64_t> ranks = Unranked(value);
  const bool is_metric = value.IsMetric();
  if (!is_metric && value.field != TaskField::kSchedulerDelay &&
      value.field != TaskField::kGettingResultTime) {
    return ranks;
  }
  for (std::size_t row = 0; row < ranks.size(); ++row) {
    if (has_metrics_[row] == 0) {
      ranks[row] = -1;
    } else if (is_metric && status(row) != TaskStatus::kSuccess) {
      ranks[row] = WrappingSub(-1, ranks[row]);
    }
  }
  return ranks;
}

std::vector<std::string> TaskRanks::Texts(TaskValue value) const {
  const auto stored = [&](TaskColumn column) {
    return MapToTexts(block_.Column(column),
                      [&](std::int64_t number) { return block_.Text(number).value_or(""); });
  };
  switch (value.field) {
    case TaskField::kStatus:
      return MapToTexts(statuses_, StoredName<TaskStatus>);
    case TaskField::kLocality:
      return MapToTexts(block_.Column(TaskColumn::kLocality), StoredName<Locality>);
    case TaskField::kExecutorId:
      return stored(TaskColumn::kExecutorId);
    case TaskField::kHost:
      return stored(TaskColumn::kHost);
    case TaskField::kError:
      return stored(TaskColumn::kError);
    case TaskField::kAccumulator:
      return FirstAccumulators(block_);
    default:
      throw std::invalid_argument("this task value is not a text");
  }
}

std::vector<std::pair<std::optional<std::int64_t>, std::string>> TaskRanks::NumberedTexts(
    TaskValue value) const {
  std::vector<std::pair<std::optional<std::int64_t>, std::string>> ranks;
  for (const std::string& text : Texts(value)) ranks.emplace_back(ParseInt(text), text);
  return ranks;
}

std::vector<std::int64_t> TaskRanks::Unranked(TaskValue value) const {
  switch (value.field) {
    case TaskField::kId:
      return block_.Column(TaskColumn::kId);
    case TaskField::kIndex:
      return block_.Column(TaskColumn::kIndex);
    case TaskField::kAttempt:
      return block_.Column(TaskColumn::kAttempt);
    case TaskField::kPartitionId:
      return block_.Column(TaskColumn::kPartitionId);
    case TaskField::kLaunchTime:
      return block_.Column(TaskColumn::kLaunchTime);
    case TaskField::kDuration:
    case TaskField::kGettingResultTime:
    case TaskField::kSchedulerDelay:
      return Times(value.field);
    case TaskField::kMetric:
      return block_.Metric(value.slot);
    case TaskField::kShuffleReadBytes:
      return Sum({TaskSlot("shuffleLocalBytesRead"), TaskSlot("shuffleRemoteBytesRead")});
    case TaskField::kShuffleBlocks:
      return Sum({TaskSlot("shuffleLocalBlocksFetched"), TaskSlot("shuffleRemoteBlocksFetched")});
    default:
      throw std::invalid_argument("this task value is not a number");
  }
}

std::vector<std::int64_t> TaskRanks::Times(TaskField field) const {
  const std::vector<Millis> launch = block_.Column(TaskColumn::kLaunchTime);
  const std::vector<Millis> fetch = block_.Column(TaskColumn::kResultFetchTime);
  const std::vector<Millis> finish = block_.Column(TaskColumn::kFinishTime);
  const bool is_delay = field == TaskField::kSchedulerDelay;
  std::vector<Millis> values = is_delay ? Sum(kWorkSlots) : std::vector<Millis>(launch.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const TaskTimes times = DeriveTimes(launch[row], fetch[row], finish[row], values[row], now_);
    values[row] = is_delay                        ? times.scheduler_delay
                  : field == TaskField::kDuration ? times.duration
                                                  : times.getting_result;
  }
  return values;
}

std::vector<std::int64_t> TaskRanks::Sum(std::initializer_list<std::size_t> slots) const {
  std::vector<std::int64_t> sums(block_.size());
  for (const std::size_t slot : slots) {
    std::ranges::transform(sums, block_.Metric(slot), sums.begin(), WrappingAdd);
  }
  return sums;
}

}  // namespace afterglow
