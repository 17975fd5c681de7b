// The route behind the table of tasks on Spark's stage page.

#include "store/base/format.h"
#include "store/status/task_query.h"
#include "tools/api/spark/entity_json.h"
#include "tools/api/spark/routes.h"

namespace afterglow {
namespace {

struct TaskTableColumn {
  std::string_view title;
  TaskValue sort_by;
};

consteval TaskValue ByMetric(std::string_view name) { return {TaskField::kMetric, TaskSlot(name)}; }

// As in Spark, Index, Logs and Duration do not sort by what their titles say.
constexpr auto kTaskTableColumns = std::to_array<TaskTableColumn>({
    {"ID", {TaskField::kId}},
    {"Index", {TaskField::kPartitionId}},
    {"Attempt", {TaskField::kAttempt}},
    {"Status", {TaskField::kStatus}},
    {"Locality Level", {TaskField::kLocality}},
    {"Executor ID", {TaskField::kExecutorId}},
    {"Host", {TaskField::kHost}},
    {"Logs", {TaskField::kPartitionId}},
    {"Launch Time", {TaskField::kLaunchTime}},
    {"Duration", ByMetric("executorRunTime")},
    {"Scheduler Delay", {TaskField::kSchedulerDelay}},
    {"Task Deserialization Time", ByMetric("executorDeserializeTime")},
    {"GC Time", ByMetric("jvmGcTime")},
    {"Result Serialization Time", ByMetric("resultSerializationTime")},
    {"Getting Result Time", {TaskField::kGettingResultTime}},
    {"Peak Execution Memory", ByMetric("peakExecutionMemory")},
    {"Accumulators", {TaskField::kAccumulator}},
    {"Input Size / Records", ByMetric("inputBytes")},
    {"Output Size / Records", ByMetric("outputBytes")},
    {"Shuffle Read Fetch Wait Time", ByMetric("shuffleFetchWaitTime")},
    {"Shuffle Read Size / Records", {TaskField::kShuffleReadBytes}},
    {"Shuffle Remote Reads", ByMetric("shuffleRemoteBytesRead")},
    {"Shuffle Write Time", ByMetric("shuffleWriteTime")},
    {"Shuffle Write Size / Records", ByMetric("shuffleWriteBytes")},
    {"Spill (Memory)", ByMetric("memoryBytesSpilled")},
    {"Spill (Disk)", ByMetric("diskBytesSpilled")},
    {"Errors", {TaskField::kError}},
});

// The metrics that the table shows beside those that it sorts by.
constexpr std::array kShownRecordCounts = {TaskSlot("inputRecords"), TaskSlot("outputRecords"),
                                           TaskSlot("shuffleReadRecords"),
                                           TaskSlot("shuffleWriteRecords")};

std::string ShownMetric(std::int64_t value, Unit unit) {
  switch (unit) {
    case Unit::kBytes:
      return FormatBytes(value);
    case Unit::kMillis:
      return FormatUiDuration(value);
    case Unit::kNanos:
      return FormatUiDuration(value / 1'000'000);
    case Unit::kCount:
      break;
  }
  return std::to_string(value);
}

// The rows with a cell that, as the page shows it, contains `search` in any letter case.
std::vector<bool> RowsContaining(const TaskBlock& block, Millis now, std::string_view search) {
  using enum TaskColumn;
  const std::vector<std::int64_t> has_metrics = block.Column(kHasMetrics);
  std::vector<bool> rows(block.size());
  // Showing a value is slow, and most values are those of the row before.
  const auto look = [&](const std::vector<std::int64_t>& values, const auto& shown,
                        bool is_metric = false) {
    bool is_found = false;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (row == 0 || values[row] != values[row - 1])
        is_found = ContainsIgnoringCase(shown(values[row]), search);
      if (is_found && (!is_metric || has_metrics[row] != 0)) rows[row] = true;
    }
  };
  for (const TaskColumn column : {kId, kIndex, kAttempt})
    look(block.Column(column), [](std::int64_t number) { return std::to_string(number); });
  for (const TaskColumn column : {kExecutorId, kHost, kError})
    look(block.Column(column), [&](std::int64_t text) { return block.Text(text).value_or(""); });
  look(block.Column(kStatus), [](std::int64_t n) { return NameOf(static_cast<TaskStatus>(n)); });
  look(block.Column(kLocality), [](std::int64_t n) { return NameOf(static_cast<Locality>(n)); });
  look(block.Column(kSpeculative), [](std::int64_t flag) { return flag != 0 ? "true" : "false"; });
  std::vector<Millis> launches = block.Column(kLaunchTime);
  for (Millis& launch : launches) launch -= launch % 1000;
  look(launches, FormatUiDate);

  const TaskRanks ranks(block, now);
  look(ranks.Unranked({TaskField::kSchedulerDelay}), FormatUiDuration);
  look(ranks.Unranked({TaskField::kGettingResultTime}), FormatUiDuration);
  look(ranks.Unranked({TaskField::kShuffleReadBytes}), FormatBytes, true);
  const auto look_at_metric = [&](std::size_t slot) {
    const Unit unit = kTaskMetrics[slot].unit;
    look(
        block.Metric(slot), [&](std::int64_t value) { return ShownMetric(value, unit); }, true);
  };
  for (const TaskTableColumn& column : kTaskTableColumns) {
    if (column.sort_by.field == TaskField::kMetric) look_at_metric(column.sort_by.slot);
  }
  std::ranges::for_each(kShownRecordCounts, look_at_metric);
  return rows;
}

TaskValue SortValueOfColumn(std::string_view title) {
  const auto column = std::ranges::find(kTaskTableColumns, title, &TaskTableColumn::title);
  if (column == kTaskTableColumns.end()) {
    throw ApiError(kHttpBadRequest, "Invalid sort column: " + std::string(title));
  }
  return column->sort_by;
}

// The ids of the first `total` rows, in order of id; nullopt if those are all, as on Spark's page.
std::optional<std::vector<std::int64_t>> FirstRows(const StatusReader& reader, TaskQuery query,
                                                   std::size_t total) {
  std::size_t rows = 0;
  ForEachTaskBlock(reader, query.stage,
                   [&](std::string_view bytes) { rows += TaskBlock(bytes).size(); });
  if (rows <= total) return std::nullopt;
  query.offset = 0;
  query.length = total;
  std::vector<std::int64_t> ids;
  ForEachTask(reader, query, [&](const TaskData& task) { ids.push_back(task.info.id); });
  std::ranges::sort(ids);
  return ids;
}

// Searches the first `total` rows and gives `show` the page of those found. Returns their number.
std::size_t SearchTaskTable(const StatusReader& reader, TaskQuery page, std::size_t total,
                            std::string_view search,
                            const std::function<void(const TaskData&)>& show) {
  const std::optional<std::vector<std::int64_t>> searched = FirstRows(reader, page, total);
  std::size_t found = 0;
  page.admits = [&](const TaskBlock& block) {
    std::vector<bool> rows = RowsContaining(block, page.now, search);
    const std::vector<std::int64_t> ids = block.Column(TaskColumn::kId);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row] = rows[row] && (!searched || std::ranges::binary_search(*searched, ids[row]));
      found += rows[row] ? 1 : 0;
    }
    return rows;
  };
  ForEachTask(reader, page, show);
  return found;
}

Response GetTaskTable(const Request& request, const OpenAttempt& attempt) {
  const Parameters parameters = request.parameters.FullyDecoded();
  const TaskQuery page{.stage = RequestedStage(parameters),
                       .sort_by = SortValueOfColumn(parameters.Text("columnNameToSort")),
                       .descending = parameters.Find("order[0][dir]") != "asc",
                       .offset = static_cast<std::size_t>(std::max(parameters.Int("start"), 0)),
                       .length = parameters.Size("length"),
                       .now = attempt.summary.last_updated};
  const std::size_t total = parameters.Size("numTasks");
  const std::string search(parameters.Find("search[value]").value_or(""));
  return request.Json([=](JsonWriter& json) {
    TaskWriter writer(attempt.reader, attempt.summary);
    const auto show = [&](const TaskData& task) { writer.Write(json, task); };
    std::size_t filtered = total;
    json.BeginObject();
    json.Key("aaData").BeginArray();
    if (search.empty()) {
      ForEachTask(attempt.reader, page, show);
    } else {
      filtered = SearchTaskTable(attempt.reader, page, total, search, show);
    }
    json.EndArray();
    json.Field("recordsTotal", std::to_string(total));
    json.Field("recordsFiltered", std::to_string(filtered));
    json.EndObject();
  });
}

}  // namespace

void AddTaskTableRoute(RouteTable& routes) {
  routes.AddForAttempt(kSparkApiRoot, "stages/{stage}/{stageAttempt}/taskTable", GetTaskTable);
}

}  // namespace afterglow
