#include "tools/api/export/export_tables.h"

#include "store/model/outcome.h"
#include "store/status/task_values.h"
#include "tools/api/entity_json.h"
#include "tools/api/export/metric_cells.h"
#include "tools/api/export/operator_rows.h"

namespace afterglow {
namespace {

struct ExportedAttempt {
  AttemptSummary summary;
  Millis now = 0;
};

struct ExportedTask {
  StageKey stage;
  TaskData task;
};

template <class Record>
using RecordVisitor = std::function<void(const Record&)>;

void WriteTimeCells(RowWriter& row, std::optional<Millis> start, std::optional<Millis> end) {
  row.Cell("start_epoch_ms", start);
  row.Cell("end_epoch_ms", end);
  row.Cell("duration_ms", start && end ? std::optional(WrappingSub(*end, *start)) : std::nullopt);
}

void WriteTaskCountCells(RowWriter& row, const TaskCounts& tasks) {
  row.Cell("active_tasks", tasks.active);
  row.Cell("completed_tasks", tasks.completed);
  row.Cell("failed_tasks", tasks.failed);
  row.Cell("killed_tasks", tasks.killed);
}

void WriteStageKeyCells(RowWriter& row, StageKey stage) {
  row.Cell("stage_id", stage.id);
  row.Cell("stage_attempt", stage.attempt);
}

void WriteCells(RowWriter& row, const ExportedAttempt& each) {
  const AttemptSummary& attempt = each.summary;
  row.Cell("name", attempt.name);
  row.Cell("user", attempt.user);
  row.Cell("spark_version", attempt.spark_version);
  row.Cell("outcome", NameOf(OutcomeOf(attempt, each.now)));
  const std::string_view cause = CauseOf(attempt, each.now);
  row.Cell("cause", cause.empty() ? std::nullopt : std::optional(cause));
  row.Cell("exit_code", attempt.exit_code);
  WriteTimeCells(row, attempt.start_time, attempt.end_time);
  row.Cell("last_event_epoch_ms", attempt.last_event_time);
  row.Cell("log_location", attempt.source.location);
  row.Cell("log_bytes", attempt.source.size);
}

void WriteCells(RowWriter& row, const JobData& job) {
  row.Cell("job_id", job.id);
  row.Cell("query_id", job.sql_execution_id);
  row.Cell("stage_ids", job.stage_ids);
  row.Cell("name", job.name);
  row.Cell("description", job.description);
  row.Cell("job_group", job.group);
  row.Cell("status", NameOf(job.status));
  WriteTimeCells(row, job.submission_time, job.completion_time);
  row.Cell("tasks", job.num_tasks);
  WriteTaskCountCells(row, job.tasks);
  row.Cell("skipped_tasks", job.skipped_tasks);
  row.Cell("active_stages", job.active_stages);
  row.Cell("completed_stages", job.completed_stages);
  row.Cell("failed_stages", job.failed_stages);
  row.Cell("skipped_stages", job.skipped_stages);
  row.Cell("error", job.failure_reason);
}

void WriteCells(RowWriter& row, const StageData& stage) {
  const StageInfo& info = stage.info;
  WriteStageKeyCells(row, info.key);
  row.Cell("job_ids", stage.job_ids);
  row.Cell("parent_ids", info.parent_ids);
  row.Cell("name", info.name);
  row.Cell("description", stage.description);
  row.Cell("pool", stage.pool);
  row.Cell("resource_profile_id", info.resource_profile_id);
  row.Cell("status", NameOf(stage.status));
  WriteTimeCells(row, info.submission_time, info.completion_time);
  row.Cell("first_task_epoch_ms", stage.first_task_launch_time);
  row.Cell("tasks", info.num_tasks);
  WriteTaskCountCells(row, stage.tasks);
  WriteMetricCells(row, &stage.metrics);
  row.Cell("error", info.failure_reason);
}

void WriteCells(RowWriter& row, const ExportedTask& each) {
  const TaskData& task = each.task;
  const TaskInfo& info = task.info;
  const auto once_ended = [&](Millis time) {
    return info.finish_time != 0 ? std::optional(time) : std::nullopt;
  };
  const TaskTimes times = TimesOf(task, info.finish_time);
  WriteStageKeyCells(row, each.stage);
  row.Cell("task_id", info.id);
  row.Cell("task_index", info.index);
  row.Cell("task_attempt", info.attempt);
  row.Cell("partition_id",
           info.partition_id >= 0 ? std::optional(info.partition_id) : std::nullopt);
  row.Cell("executor_id", info.executor_id);
  row.Cell("host", info.host);
  row.Cell("locality", NameOf(info.locality));
  row.Cell("speculative", info.speculative);
  row.Cell("status", NameOf(info.status));
  row.Cell("end_reason", task.end_reason ? std::optional(NameOf(*task.end_reason)) : std::nullopt);
  WriteTimeCells(row, info.launch_time, once_ended(info.finish_time));
  row.Cell("scheduler_delay_ms", once_ended(times.scheduler_delay));
  row.Cell("getting_result_ms", once_ended(times.getting_result));
  WriteMetricCells(row, task.metrics ? &*task.metrics : nullptr);
  row.Cell("error", task.error);
}

void WriteCells(RowWriter& row, const ExecutorData& executor) {
  row.Cell("executor_id", executor.id);
  row.Cell("host", executor.host);
  row.Cell("cores", executor.cores);
  row.Cell("max_tasks", executor.max_tasks);
  row.Cell("resource_profile_id", executor.resource_profile_id);
  row.Cell("max_storage_memory_bytes", executor.max_memory);
  row.Cell("excluded", executor.excluded);
  WriteTimeCells(row, executor.add_time, executor.remove_time);
  WriteTaskCountCells(row, executor.tasks);
  row.Cell("task_time_ms", executor.task_time);
  WriteMetricCells(row, &executor.metrics);
  WritePeakCells(row, executor.peak_metrics);
  row.Cell("remove_reason", executor.remove_reason);
}

void WriteCells(RowWriter& row, const SqlExecution& query) {
  std::vector<std::int32_t> job_ids(query.jobs.size());
  std::ranges::transform(query.jobs, job_ids.begin(), &SqlJob::id);
  row.Cell("query_id", query.id);
  row.Cell("root_query_id", query.root_id);
  row.Cell("job_ids", job_ids);
  row.Cell("stage_ids", query.stage_ids);
  row.Cell("description", query.description);
  row.Cell("status", NameOf(query.status));
  WriteTimeCells(row, query.submission_time, query.completion_time);
  row.Cell("error", query.error);
}

void WriteCells(RowWriter& row, const OperatorRow& each) { WriteOperatorCells(row, each); }

template <class Record>
void VisitStored(const ExportSource& source, const RecordVisitor<Record>& visit) {
  source.reader->Scan<Record>(kv::Order::kAscending, [&](const Record& record) {
    visit(record);
    return true;
  });
}

void VisitAttempt(const ExportSource& source, const RecordVisitor<ExportedAttempt>& visit) {
  visit({source.attempt, source.now});
}

// Block by block, as they are stored: a sort by id would take memory for each task.
void VisitTasks(const ExportSource& source, const RecordVisitor<ExportedTask>& visit) {
  VisitStored<StageData>(source, [&](const StageData& stage) {
    const StageKey key = stage.info.key;
    const auto visit_block = [&](std::string_view, std::string_view bytes) {
      const TaskBlock block(bytes);
      for (std::size_t row = 0; row < block.size(); ++row) visit({key, block.Row(row)});
      return true;
    };
    source.reader->snapshot().Scan(Key<TaskBlock>(key.id, key.attempt), kv::Order::kAscending,
                                   visit_block);
  });
}

void VisitExecutors(const ExportSource& source, const RecordVisitor<ExecutorData>& visit) {
  std::ranges::for_each(
      ListExecutors(*source.reader, source.attempt, source.attempt.last_event_time), visit);
}

void VisitOperators(const ExportSource& source, const RecordVisitor<OperatorRow>& visit) {
  VisitStored<SqlPlan>(source, [&](const SqlPlan& plan) {
    ForEachOperatorRow(
        plan, source.reader->Find<SqlMetrics>(plan.execution_id).value_or(SqlMetrics()), visit);
  });
}

template <class Record>
void FinishRow(RowWriter& row, const AttemptSummary& attempt, const Record& record) {
  row.Cell("app_id", attempt.app_id);
  row.Cell("attempt_id", attempt.attempt_id);
  WriteCells(row, record);
  row.EndRow();
}

// The header is made from a blank record, so it cannot differ from the rows.
template <class Record, auto kVisit = VisitStored<Record>>
ExportTableDef TableOf(std::string tags) {
  return {std::move(tags),
          [](RowWriter& row) {
            row.BeginHeader();
            FinishRow(row, AttemptSummary(), Record());
          },
          [](RowWriter& row, const ExportSource& source) {
            kVisit(source, [&](const Record& record) {
              row.BeginRow();
              FinishRow(row, source.attempt, record);
            });
          }};
}

}  // namespace

ExportTableDef DefinitionOf(ExportTable table) {
  switch (table) {
    case ExportTable::kApplications:
      return TableOf<ExportedAttempt, VisitAttempt>({});
    case ExportTable::kJobs:
      return TableOf<JobData>({kTag<JobData>});
    case ExportTable::kStages:
      return TableOf<StageData>({kTag<StageData>});
    case ExportTable::kTasks:
      return TableOf<ExportedTask, VisitTasks>({kTag<StageData>, kTag<TaskBlock>});
    case ExportTable::kExecutors:
      return TableOf<ExecutorData, VisitExecutors>({kTag<ExecutorData>});
    case ExportTable::kQueries:
      return TableOf<SqlExecution>({kTag<SqlExecution>});
    case ExportTable::kOperators:
      return TableOf<OperatorRow, VisitOperators>({kTag<SqlPlan>, kTag<SqlMetrics>});
  }
  throw std::invalid_argument("no such table");
}

}  // namespace afterglow
