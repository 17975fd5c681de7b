#include "tools/analysis/stage_tasks.h"

#include <cmath>
#include <map>
#include <queue>

namespace afterglow {
namespace {

using TextNumbers = std::map<std::string, std::int32_t, std::less<>>;

// Gives a block's texts numbers that hold for the whole stage.
std::vector<std::int64_t> Renumbered(const TaskBlock& block, TaskColumn column, TextNumbers& all) {
  std::vector<std::int64_t> numbers = block.Column(column);
  std::map<std::int64_t, std::int32_t> known = {{0, 0}};
  for (std::int64_t& number : numbers) {
    const auto [entry, is_new] = known.try_emplace(number);
    if (is_new) {
      entry->second = all.emplace(block.Text(number).value_or(""), all.size()).first->second;
    }
    number = entry->second;
  }
  return numbers;
}

void AppendFacts(const TaskBlock& block, Interval stage_time, TextNumbers& texts,
                 std::vector<TaskFacts>& tasks) {
  using enum TaskColumn;
  const std::size_t first = tasks.size();
  tasks.resize(first + block.size());
  const auto each = [&](const std::vector<std::int64_t>& column, const auto& set) {
    for (std::size_t row = 0; row < column.size(); ++row) set(tasks[first + row], column[row]);
  };
  const auto add = [&](double TaskFacts::*field, std::size_t slot) {
    each(block.Metric(slot), [&](TaskFacts& task, std::int64_t value) { task.*field += value; });
  };
  each(block.Column(kId), [](TaskFacts& task, std::int64_t id) { task.id = id; });
  each(block.Column(kIndex), [](TaskFacts& task, std::int64_t index) { task.index = index; });
  each(Renumbered(block, kExecutorId, texts), [](TaskFacts& task, auto n) { task.executor = n; });
  each(Renumbered(block, kHost, texts), [](TaskFacts& task, auto n) { task.host = n; });
  each(Renumbered(block, kError, texts), [](TaskFacts& task, auto n) { task.error = n; });
  each(block.Column(kLaunchTime), [](TaskFacts& task, Millis time) { task.time.begin = time; });
  each(block.Column(kFinishTime), [&](TaskFacts& task, Millis time) {
    task.time = Interval{task.time.begin, time > 0 ? time : stage_time.end}.Within(stage_time);
  });
  each(block.Column(kStatus),
       [](TaskFacts& task, auto n) { task.status = static_cast<TaskStatus>(n); });
  each(block.Column(kEndReason), [](TaskFacts& task, std::int64_t n) {
    if (n > 0) task.end_reason = static_cast<TaskEndReason>(n - 1);
  });
  add(&TaskFacts::run_millis, TaskSlot("executorRunTime"));
  add(&TaskFacts::deserialize_millis, TaskSlot("executorDeserializeTime"));
  add(&TaskFacts::gc_millis, TaskSlot("jvmGcTime"));
  add(&TaskFacts::bytes, TaskSlot("inputBytes"));
  add(&TaskFacts::bytes, TaskSlot("shuffleLocalBytesRead"));
  add(&TaskFacts::bytes, TaskSlot("shuffleRemoteBytesRead"));
  add(&TaskFacts::records, TaskSlot("inputRecords"));
  add(&TaskFacts::records, TaskSlot("shuffleReadRecords"));
  add(&TaskFacts::memory_spilled, TaskSlot("memoryBytesSpilled"));
  add(&TaskFacts::disk_spilled, TaskSlot("diskBytesSpilled"));
}

}  // namespace

StageTasks::StageTasks(const Run& run, const RunStage& stage) : run_(run), stage_(stage) {
  constexpr std::int64_t kMostTrustedCount = 4'000'000;
  tasks_.reserve(std::clamp<std::int64_t>(stage.tasks.started, 0, kMostTrustedCount));
  TextNumbers numbers = {{"", 0}};
  run.reader().snapshot().Scan(Key<TaskBlock>(stage.key.id, stage.key.attempt),
                               kv::Order::kAscending,
                               [&](std::string_view, std::string_view bytes) {
                                 AppendFacts(TaskBlock(bytes), stage.time, numbers, tasks_);
                                 return true;
                               });
  texts_.resize(numbers.size());
  for (const auto& [text, number] : numbers) texts_[number] = text;
  std::ranges::sort(tasks_, {}, &TaskFacts::id);  // Spark numbers tasks as it launches them.
}

double StageTasks::Slots() const {
  // A log may lack its executors, but tasks that ran at once had slots.
  const Interval working = stage_.working;
  return std::max(
      {1.0, std::round(run_.SlotsDuring(working)), std::floor(run_.BusySlotsDuring(working))});
}

double StageTasks::Makespan(const std::function<double(const TaskFacts&)>& duration,
                            std::optional<double> other_slots) const {
  const double slots = std::max(other_slots.value_or(Slots()), 1.0);
  std::priority_queue<double, std::vector<double>, std::greater<>> free_at;
  double end = 0;
  for (const TaskFacts& task : tasks_) {
    double start = 0;
    if (static_cast<double>(free_at.size()) >= slots) {
      start = free_at.top();
      free_at.pop();
    }
    const double finish = start + std::max(duration(task), 0.0);
    free_at.push(finish);
    end = std::max(end, finish);
  }
  return end;
}

double StageTasks::SavingIf(const std::function<double(const TaskFacts&)>& duration) const {
  return WallTimeOf(Makespan(&TaskFacts::Duration) - Makespan(duration));
}

double StageTasks::WallTimeOf(double stage_millis) const {
  return std::clamp(stage_millis, 0.0, static_cast<double>(stage_.working.length())) *
         run_.ShareOfWallTime(stage_.working);
}

double Median(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace afterglow
