// The tasks of a stage: a page of them, and how their measures are spread. Both read the task
// blocks by column, and decode only the tasks that they show.

#include <deque>

#include "store/base/search.h"
#include "store/status/quantiles.h"
#include "store/status/task_query.h"
#include "tools/analysis/stage_context.h"
#include "tools/api/own/routes.h"
#include "tools/api/routing/json_fields.h"

namespace afterglow {
namespace {

struct TaskMeasure {
  std::string_view name;
  TaskValue value;

  // Its share of one task's metrics, or of a sum of them. Nullopt for what is no metric.
  std::optional<std::int64_t> In(const TaskMetrics& metrics) const {
    if (value.field == TaskField::kShuffleReadBytes) return ShuffleReadBytes(metrics);
    if (value.field == TaskField::kMetric) return metrics[value.slot];
    return std::nullopt;
  }
};

// The scheduler's times, the bytes of shuffle read, and every stored metric.
std::span<const TaskMeasure> TaskMeasures() {
  static const std::vector<TaskMeasure> measures = [] {
    std::vector<TaskMeasure> all = {{"duration", {TaskField::kDuration}},
                                    {"schedulerDelay", {TaskField::kSchedulerDelay}},
                                    {"gettingResultTime", {TaskField::kGettingResultTime}},
                                    {"shuffleReadBytes", {TaskField::kShuffleReadBytes}}};
    for (std::size_t slot = 0; slot < kTaskMetrics.size(); ++slot) {
      all.push_back({kTaskMetrics[slot].name, {TaskField::kMetric, slot}});
    }
    return all;
  }();
  return measures;
}

TaskQuery RequestedTaskPage(const Parameters& parameters) {
  std::vector<TaskMeasure> fields = {
      {"id", {TaskField::kId}},           {"index", {TaskField::kIndex}},
      {"attempt", {TaskField::kAttempt}}, {"launchTime", {TaskField::kLaunchTime}},
      {"status", {TaskField::kStatus}},   {"locality", {TaskField::kLocality}},
      {"host", {TaskField::kHost}},       {"executorId", {TaskField::kExecutorId}},
      {"error", {TaskField::kError}},     {"partitionId", {TaskField::kPartitionId}}};
  fields.insert(fields.end(), TaskMeasures().begin(), TaskMeasures().end());
  std::vector<std::string_view> names(fields.size());
  std::ranges::transform(fields, names.begin(), &TaskMeasure::name);
  const PageRequest page(parameters, names, "id");
  return {.stage = RequestedStage(parameters),
          .statuses = parameters.Enums<TaskStatus>("status"),
          .sort_by = fields[page.field].value,
          .descending = page.descending,
          .offset = page.offset,
          .length = page.limit,
          .unranked = true};
}

// What `test` makes of each row's text. Each distinct text is tested once.
template <class Test>
auto TestTexts(const TaskBlock& block, TaskColumn column, const Test& test) {
  using Verdict = decltype(test(std::string_view()));
  std::map<std::int64_t, Verdict> verdicts;
  std::vector<Verdict> rows;
  for (const std::int64_t text : block.Column(column)) {
    const auto [verdict, is_new] = verdicts.try_emplace(text);
    if (is_new) verdict->second = test(block.Text(text).value_or(""));
    rows.push_back(verdict->second);
  }
  return rows;
}

// What the parameters `task`, `executor` and `q` let pass.
class TaskRowFilter {
 public:
  explicit TaskRowFilter(const Parameters& parameters)
      : executor_(parameters.Find("executor").value_or("")),
        words_(parameters.Find("q").value_or("")) {
    if (!parameters.Find("task").value_or("").empty()) task_ = parameters.Long("task");
  }

  std::optional<std::int64_t> searched_id() const { return words_.id(); }

  std::vector<bool> Rows(const TaskBlock& block) const {
    const auto found = [&](std::string_view text) { return words_.FoundIn(text); };
    const auto chosen = [&](std::string_view id) { return executor_.empty() || id == executor_; };
    const std::vector<std::int64_t> ids = block.Column(TaskColumn::kId);
    const auto in_host = TestTexts(block, TaskColumn::kHost, found);
    const auto in_error = TestTexts(block, TaskColumn::kError, found);
    std::vector<bool> rows = TestTexts(block, TaskColumn::kExecutorId, chosen);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row] = rows[row] && (!task_ || task_ == ids[row]) &&
                  (words_.AreAll(in_host[row] | in_error[row]) || words_.id() == ids[row]);
    }
    return rows;
  }

 private:
  std::string_view executor_;
  SearchWords words_;
  std::optional<std::int64_t> task_;
};

void WriteTaskRow(JsonWriter& json, const tables::TaskRow& row, const AttemptSummary& attempt,
                  Millis now, bool resubmitted) {
  const TaskData& task = row.task;
  const TaskTimes times = TimesOf(task, PresentOf(attempt, now));
  json.BeginObject();
  WriteRowFields(json, tables::Tasks(), row, attempt, now);
  if (task.info.partition_id >= 0) json.Field("partitionId", task.info.partition_id);
  if (resubmitted) json.Field("resubmitted", true);
  json.Key("metrics").BeginObject();
  if (times.duration > 0) json.Field("duration", times.duration);
  if (times.scheduler_delay > 0) json.Field("schedulerDelay", times.scheduler_delay);
  if (times.getting_result > 0) json.Field("gettingResultTime", times.getting_result);
  if (task.metrics) WriteMetricFields(json, *task.metrics);
  json.EndObject();
  WriteAccumulatorsField(json, task.info.accumulators);
  json.EndObject();
}

Response GetTaskRows(const Request& request, const OpenAttempt& attempt) {
  TaskQuery query = RequestedTaskPage(request.parameters);
  std::set<std::int64_t> resubmitted =
      ResubmissionsIn(attempt.reader, RequireStage(attempt, query.stage)).task_ids;
  const bool only_resubmitted = request.parameters.Flag("resubmitted", false);
  const TaskRowFilter filter(request.parameters);
  query.now = PresentOf(attempt.summary, request.now);
  query.first_id = filter.searched_id();
  std::map<TaskStatus, std::int64_t> counts;
  std::int64_t resubmissions = 0;
  std::int64_t total = 0;
  query.admits = [&](const TaskBlock& block) {
    std::vector<bool> rows = filter.Rows(block);
    const std::vector<std::int64_t> ids = block.Column(TaskColumn::kId);
    const TaskRanks ranks(block, query.now);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!rows[row]) continue;
      const bool is_resubmitted = resubmitted.contains(ids[row]);
      ++counts[ranks.status(row)];
      resubmissions += is_resubmitted ? 1 : 0;
      rows[row] =
          (is_resubmitted || !only_resubmitted) && Passes(ranks.status(row), query.statuses);
      total += rows[row] ? 1 : 0;
    }
    return rows;
  };
  std::vector<TaskData> tasks = FindTasks(attempt.reader, query);
  return request.Json([=, tasks = std::move(tasks), resubmitted = std::move(resubmitted),
                       stage = query.stage, now = request.now](JsonWriter& json) {
    json.BeginObject();
    json.Field("total", total);
    WriteStatusesField(json, counts);
    json.Field("resubmitted", resubmissions);
    json.Key("rows").Array(tasks, [&](const TaskData& task) {
      WriteTaskRow(json, {stage, task}, attempt.summary, now, resubmitted.contains(task.info.id));
    });
    json.EndObject();
  });
}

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

void WriteMetricFields(JsonWriter& json, const TaskMetrics& metrics) {
  for (const TaskMeasure& measure : TaskMeasures()) {
    const std::int64_t value = measure.In(metrics).value_or(0);
    if (value != 0) json.Field(measure.name, value);
  }
}

void AddTaskRoutes(RouteTable& routes) {
  routes.AddForAttempt(kOwnApiRoot, "stages/{stage}/{stageAttempt}/tasks", GetTaskRows);
  routes.AddForAttempt(kOwnApiRoot, "stages/{stage}/{stageAttempt}/distributions",
                       GetTaskDistributions);
}

}  // namespace afterglow
