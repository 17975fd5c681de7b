// The tables of an attempt's records.
// To add a column, declare it last in its table. The lists of released names never change.

#include "store/tables/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "store/base/text.h"
#include "store/model/error_text.h"
#include "store/model/outcome.h"
#include "store/model/sql_metrics.h"
#include "store/status/streaming_query.h"
#include "store/status/task_query.h"
#include "store/tables/declaring.h"

namespace afterglow {

Millis PresentOf(const AttemptSummary& attempt, Millis now) {
  return OutcomeOf(attempt, now) == Outcome::kRunning
             ? now
             : attempt.end_time.value_or(attempt.last_event_time);
}

std::vector<ExecutorData> ListExecutors(const StatusReader& reader, const AttemptSummary& attempt,
                                        Millis now) {
  std::vector<ExecutorData> executors = reader.All<ExecutorData>();
  // Fallback storage registers a block manager, but is no process.
  std::erase_if(executors, [](const ExecutorData& executor) { return executor.id == "fallback"; });
  for (ExecutorData& executor : executors) {
    if (executor.id != kDriverId) continue;
    executor.task_time = WrappingSub(attempt.end_time.value_or(now), attempt.start_time);
    if (const auto& peaks = executor.peak_metrics) {
      executor.metrics[TaskSlot("jvmGcTime")] = (*peaks)[ExecutorSlot("TotalGCTime")];
    }
  }
  return executors;
}

void TakeErrorFromJobs(const StatusReader& reader, SqlExecution& query) {
  if (query.error || query.status != SqlStatus::kFailed) return;
  std::optional<JobData> first;
  for (const SqlJob& each : query.jobs) {
    auto job = each.status == JobStatus::kFailed ? reader.Find<JobData>(each.id) : std::nullopt;
    if (job && (!first || job->completion_time < first->completion_time)) first = std::move(job);
  }
  if (first) query.error = first->failure_reason;
}

namespace tables {
namespace {

using enum Type;

std::optional<std::string_view> FirstLine(const MaybeText& text) {
  if (!text) return std::nullopt;
  return std::string_view(*text).substr(0, text->find('\n'));
}

template <class Record>
void ScanStored(const Source& source, const RowVisitor& visit) {
  source.reader->Scan<Record>(kv::Order::kAscending, [&](const Record& record) {
    return visit({record, source});
  });
}

// Columns that several tables share.

template <class R, class Start, class End>
void AddTimes(Declarations<R>& t, Start start, End end) {
  t.Add("start_epoch_ms", kInstant, "When it began", start);
  t.Add("end_epoch_ms", kInstant, "When it ended", end);
  t.Add("duration_ms", kMillis, "From its start to its end",
        [=](const R& r) { return Between(std::invoke(start, r), std::invoke(end, r)); });
}

// The last of what was exported, then what only the command line and REST released.
template <class R, class Start, class End, class Error>
void AddErrorAndElapsed(Declarations<R>& t, Start start, End end, Error error) {
  t.Add("error", kText, "Why it failed, in full", error);
  t.Add("error_line", kText, "The error's first line",
        [=](const R& r) { return FirstLine(std::invoke(error, r)); });
  t.Add("cause", kText, "The root error, in one line", [=](const R& r) {
    const MaybeText& text = std::invoke(error, r);
    return text && !text->empty() ? MaybeText(RootErrorOf(*text).Text()) : std::nullopt;
  });
  t.Add("elapsed_ms", kMillis, "Its duration, or the time so far if it has not ended",
        [=](const R& r, const Source& source) {
          const MaybeNumber time =
              Between(std::invoke(start, r),
                      std::invoke(end, r).value_or(PresentOf(source.attempt, source.now)));
          return If(time.has_value(), std::max<Millis>(time.value_or(0), 0));
        });
}

template <class R, class Completed>
void AddTaskCounts(Declarations<R>& t, const char* completed_meaning, Completed completed) {
  t.Add("active_tasks", kCount, "Running task attempts", [](const R& r) { return r.tasks.active; });
  t.Add("completed_tasks", kCount, completed_meaning, completed);
  t.Add("failed_tasks", kCount, "Failed task attempts", [](const R& r) { return r.tasks.failed; });
  t.Add("killed_tasks", kCount, "Killed task attempts", [](const R& r) { return r.tasks.killed; });
}

// In snake case, with its unit: "MinorGCTime" becomes "minor_gc_time_ms".
std::string MetricName(std::string_view metric, Unit unit) {
  const std::string lower = LowerCase(metric);
  const auto is_lower = [&](std::size_t i) { return i < metric.size() && lower[i] == metric[i]; };
  std::string name;
  for (std::size_t i = 0; i < metric.size(); ++i) {
    if (i > 0 && !is_lower(i) && (is_lower(i - 1) || is_lower(i + 1) || name.ends_with("jvm"))) {
      name += '_';
    }
    name += lower[i];
  }
  constexpr std::string_view kSuffixOfUnit[] = {"", "_bytes", "_ms", "_ns"};
  const std::string_view suffix = kSuffixOfUnit[static_cast<std::size_t>(unit)];
  return name.find(suffix) == std::string::npos ? name.append(suffix) : name;
}

Type TypeOf(Unit unit) {
  return std::array{kCount, kBytes, kMillis, kNanos}.at(static_cast<std::size_t>(unit));
}

// `read(record, of)` gives `of(metrics)` for the record's metrics.
template <class R, class Read>
void AddMetrics(Declarations<R>& t, Read read) {
  for (std::size_t slot = 0; slot < kTaskMetrics.size(); ++slot) {
    const TaskMetricDef& metric = kTaskMetrics[slot];
    t.Add(MetricName(metric.name, metric.unit), TypeOf(metric.unit),
          fmt::format("The task metric \"{}\"", metric.in_log),
          [=](const R& r) { return read(r, [slot](const TaskMetrics& m) { return m[slot]; }); })
        .task_parts = PartOfMetric(slot) | PartOf(TaskColumn::kHasMetrics);
  }
  t.Add("shuffle_read_bytes", kBytes, "Shuffle data read, local and remote",
        [=](const R& r) { return read(r, ShuffleReadBytes); });
}
constexpr auto kSummedMetrics = [](const auto& record, auto of) { return of(record.metrics); };

std::string WithCommandMetrics(std::string_view before, std::string_view after) {
  return fmt::format(
      "{} run_time=executor_run_time_ms? cpu_time=executor_cpu_time_ns? gc_time=jvm_gc_time_ms? "
      "input=input_bytes input_records? output=output_bytes? output_records? "
      "shuffle_read=shuffle_read_bytes shuffle_read_records? "
      "fetch_wait=shuffle_fetch_wait_time_ms? shuffle_write=shuffle_write_bytes "
      "shuffle_write_records? spill=disk_bytes_spilled memory_spill=memory_bytes_spilled? {}",
      before, after);
}

// The tables.

Table DeclareJobs() {
  using R = JobData;
  Declarations<R> t;
  t.Add("job_id", kId, "The job's id", &R::id);
  t.Add("query_id", kId, "The SQL execution that it is part of", &R::sql_execution_id);
  t.Add("stage_ids", kIds, "Its stages, skipped ones included", &R::stage_ids);
  t.Add("name", kText, "The name of its last stage", &R::name);
  t.Add("description", kText, "What the application called it", &R::description);
  t.Add("job_group", kText, "Its job group", &R::group);
  t.Add("status", kText, "How it stands", &R::status);
  AddTimes(t, &R::submission_time, &R::completion_time);
  t.Add("tasks", kCount, "The tasks of its stages, skipped ones included", &R::num_tasks);
  AddTaskCounts(t, "Tasks that succeeded, each counted once however often it ran",
                &R::completed_indices);
  t.Add("skipped_tasks", kCount, "The tasks of its skipped stages", &R::skipped_tasks);
  t.Add("active_stages", kCount, "Running stages", &R::active_stages);
  t.Add("completed_stages", kCount, "Stages that succeeded", &R::completed_stages);
  t.Add("failed_stages", kCount, "Failed stage attempts", &R::failed_stages);
  t.Add("skipped_stages", kCount, "Stages that did not need to run", &R::skipped_stages);
  AddErrorAndElapsed(t, &R::submission_time, &R::completion_time, &R::failure_reason);
  t.Add("stages", kCount, "How many stages it has", [](const R& r) { return r.stage_ids.size(); });
  t.Add("title", kText, "Its description, or else its name",
        [](const R& r) { return r.description.value_or(r.name); });
  return MakeTable(
      {.name = "jobs",
       .meaning = "job",
       .columns = std::move(t.columns),
       .scan = ScanStored<R>,
       .tags = {kTag<R>}},
      {.command = "id=job_id status started=start_epoch_ms duration=duration_ms sql=query_id "
                  "stages tasks done=completed_tasks failed=failed_tasks killed=killed_tasks? "
                  "running=active_tasks? skipped=skipped_tasks group=job_group? error=error_line? "
                  "name=title",
       .rest = "id=job_id name description group=job_group status cause "
               "submissionTime=start_epoch_ms duration=elapsed_ms executionId=query_id "
               "numStages=stages completed_stages..skipped_stages numTasks=tasks skipped_tasks "
               "active_tasks..killed_tasks",
       .exported = "app_id..error"});
}

Table DeclareStages() {
  using R = StageData;
  const auto start = [](const R& r) { return r.info.submission_time; };
  const auto end = [](const R& r) { return r.info.completion_time; };
  Declarations<R> t;
  t.Add("stage_id", kId, "The stage's id", [](const R& r) { return r.info.key.id; });
  t.Add("stage_attempt", kId, "Its attempt, from 0", [](const R& r) { return r.info.key.attempt; });
  t.Add("job_ids", kIds, "The jobs that it is part of", &R::job_ids);
  t.Add("parent_ids", kIds, "The stages that it reads",
        [](const R& r) { return r.info.parent_ids; });
  t.Add("name", kText, "The call that made it", [](const R& r) { return r.info.name; });
  t.Add("description", kText, "What the application called its job", &R::description);
  t.Add("pool", kText, "Its scheduling pool", &R::pool);
  t.Add("resource_profile_id", kId, "Its resource profile",
        [](const R& r) { return r.info.resource_profile_id; });
  t.Add("status", kText, "How it stands", &R::status);
  AddTimes(t, start, end);
  t.Add("first_task_epoch_ms", kInstant, "When its first task began", &R::first_task_launch_time);
  t.Add("tasks", kCount, "The tasks that it has to run",
        [](const R& r) { return r.info.num_tasks; });
  AddTaskCounts(t, "Task attempts that succeeded", [](const R& r) { return r.tasks.completed; });
  AddMetrics(t, kSummedMetrics);
  AddErrorAndElapsed(t, start, end,
                     [](const R& r) -> const MaybeText& { return r.info.failure_reason; });
  t.Add("distinct_completed_tasks", kCount,
        "Tasks that succeeded, each counted once however often it ran", &R::completed_indices);
  return MakeTable(
      {.name = "stages",
       .meaning = "attempt of a stage, with its tasks' metrics summed",
       .columns = std::move(t.columns),
       .scan = ScanStored<R>,
       .tags = {kTag<R>}},
      {.command = WithCommandMetrics(
           "id=stage_id attempt=stage_attempt status started=start_epoch_ms? duration=duration_ms "
           "tasks done=completed_tasks failed=failed_tasks killed=killed_tasks? "
           "running=active_tasks?",
           "pool? description? error=error_line? name"),
       .rest = "id=stage_id attempt=stage_attempt name..pool status cause "
               "submissionTime=start_epoch_ms duration=elapsed_ms "
               "executorRunTime=executor_run_time_ms input_bytes output_bytes shuffle_read_bytes "
               "shuffle_write_bytes disk_bytes_spilled numTasks=tasks active_tasks "
               "completedTasks=distinct_completed_tasks failed_tasks killed_tasks",
       .exported = "app_id..error"});
}

// Block by block, as they are stored: a sort by id would take memory for each task.
void ScanTasks(const Source& source, const RowVisitor& visit) {
  bool wanted = true;
  TaskData task;
  source.reader->Scan<StageData>(kv::Order::kAscending, [&](const StageData& stage) {
    ForEachTaskBlock(*source.reader, stage.info.key, [&](std::string_view bytes) {
      const TaskBlock block(bytes);
      for (std::size_t row = 0; wanted && row < block.size(); ++row) {
        block.ReadRow(row, source.task_parts, task);
        wanted = visit({TaskRow{stage.info.key, task}, source});
      }
    });
    return wanted;
  });
}

Table DeclareTasks() {
  using R = TaskRow;
  const auto info = [](auto member) { return [=](const R& r) { return r.task.info.*member; }; };
  const auto once_ended = [](Millis TaskTimes::*time) {
    return [=](const R& r) { return If(r.task.info.finish_time != 0, TimesOf(r.task, 0).*time); };
  };
  Declarations<R> t;
  const auto stored = [&](TaskColumn column, const auto&... declaration) {
    t.Add(declaration...).task_parts = PartOf(column);
  };
  t.Add("stage_id", kId, "Its stage", [](const R& r) { return r.stage.id; }).task_parts = 0;
  t.Add("stage_attempt", kId, "Its stage's attempt", [](const R& r) {
     return r.stage.attempt;
   }).task_parts = 0;
  stored(TaskColumn::kId, "task_id", kId, "The id of this attempt of the task",
         info(&TaskInfo::id));
  stored(TaskColumn::kIndex, "task_index", kId, "Its place among the stage's tasks",
         info(&TaskInfo::index));
  stored(TaskColumn::kAttempt, "task_attempt", kId, "Its attempt, from 0",
         info(&TaskInfo::attempt));
  stored(TaskColumn::kPartitionId, "partition_id", kId,
         "The partition that it computes, if that was logged",
         [](const R& r) { return If(r.task.info.partition_id >= 0, r.task.info.partition_id); });
  stored(TaskColumn::kExecutorId, "executor_id", kText, "The executor that ran it",
         info(&TaskInfo::executor_id));
  stored(TaskColumn::kHost, "host", kText, "The host that ran it", info(&TaskInfo::host));
  stored(TaskColumn::kLocality, "locality", kText, "How near its data it ran",
         info(&TaskInfo::locality));
  stored(TaskColumn::kSpeculative, "speculative", kFlag, "Whether it is a copy of a slow task",
         info(&TaskInfo::speculative));
  stored(TaskColumn::kStatus, "status", kText, "How it stands", info(&TaskInfo::status));
  stored(TaskColumn::kEndReason, "end_reason", kText, "Spark's name for how it ended",
         [](const R& r) { return r.task.end_reason; });
  AddTimes(t, info(&TaskInfo::launch_time),
           [](const R& r) { return If(r.task.info.finish_time != 0, r.task.info.finish_time); });
  for (Column& time : std::span(t.columns).last(3))
    time.task_parts = PartOf(TaskColumn::kLaunchTime) | PartOf(TaskColumn::kFinishTime);
  t.Add("scheduler_delay_ms", kMillis, "The part of its duration that no metric explains",
        once_ended(&TaskTimes::scheduler_delay));
  t.Add("getting_result_ms", kMillis, "The time that the driver took to fetch its result",
        once_ended(&TaskTimes::getting_result));
  AddMetrics(t, [](const R& r, auto of) {
    return r.task.metrics ? MaybeNumber(of(*r.task.metrics)) : std::nullopt;
  });
  t.Add("error", kText, "Why it failed, in full", [](const R& r) { return r.task.error; });
  t.Add("error_line", kText, "The error's first line",
        [](const R& r) { return FirstLine(r.task.error); });
  t.Add("cause", kText, "The root error, in one line", [](const R& r) {
    return r.task.error ? MaybeText(RootErrorOf(*r.task.error).Text()) : std::nullopt;
  });
  t.Add("elapsed_ms", kMillis, "Its duration, or the time until its log was last read, if above 0",
        [](const R& r, const Source& source) {
          const Millis time = TimesOf(r.task, source.attempt.last_updated).duration;
          return If(time > 0, time);
        });
  t.Add("known_scheduler_delay_ms", kMillis, "Its scheduler delay, or 0 until it ends",
        [](const R& r) { return TimesOf(r.task, 0).scheduler_delay; });
  return MakeTable(
      {.name = "tasks",
       .meaning = "attempt of a task",
       .columns = std::move(t.columns),
       .scan = ScanTasks,
       .tags = {kTag<StageData>, kTag<TaskBlock>}},
      {.command = WithCommandMetrics(
           "id=task_id stage=stage_id stage_attempt? index=task_index attempt=task_attempt "
           "speculative? status executor=executor_id host? locality? started=start_epoch_ms? "
           "duration=elapsed_ms scheduler_delay=known_scheduler_delay_ms?",
           "error=error_line"),
       .rest = "id=task_id index=task_index attempt=task_attempt speculative status locality "
               "executor_id host launchTime=start_epoch_ms error cause",
       .exported = "app_id..error"});
}

void ScanExecutors(const Source& source, const RowVisitor& visit) {
  const AttemptSummary& attempt = source.attempt;
  VisitAll(ListExecutors(*source.reader, attempt, attempt.last_event_time), source, visit);
}

constexpr auto kExecutorStatuses = std::to_array<std::string_view>({"ACTIVE", "REMOVED"});

Table DeclareExecutors() {
  using R = ExecutorData;
  Declarations<R> t;
  t.Add("executor_id", kText, "The executor's id, or `driver`", &R::id);
  t.Add("host", kText, "Its host", &R::host);
  t.Add("cores", kCount, "Its cores", &R::cores);
  t.Add("max_tasks", kCount, "The tasks that it can run at once", &R::max_tasks);
  t.Add("resource_profile_id", kId, "Its resource profile", &R::resource_profile_id);
  t.Add("max_storage_memory_bytes", kBytes, "The memory that it may cache data in", &R::max_memory);
  t.Add("excluded", kFlag, "Whether the scheduler avoids it after failures", &R::excluded);
  AddTimes(t, &R::add_time, &R::remove_time);
  AddTaskCounts(t, "Task attempts that succeeded", [](const R& r) { return r.tasks.completed; });
  t.Add("task_time_ms", kMillis, "Its tasks' durations summed; for the driver, the application's",
        &R::task_time);
  AddMetrics(t, kSummedMetrics);
  for (std::size_t slot = 0; slot < kExecutorMetrics.size(); ++slot) {
    const std::string_view metric = kExecutorMetrics[slot];
    Unit unit = metric.ends_with("Memory") ? Unit::kBytes : Unit::kCount;
    if (metric.ends_with("Time")) unit = Unit::kMillis;
    t.Add("peak_" + MetricName(metric, unit), TypeOf(unit),
          fmt::format("The peak of the executor metric \"{}\"", metric), [slot](const R& r) {
            return r.peak_metrics ? MaybeNumber((*r.peak_metrics)[slot]) : std::nullopt;
          });
  }
  t.Add("remove_reason", kText, "Why it was removed, in full", &R::remove_reason);
  t.Add("remove_reason_line", kText, "That reason's first line",
        [](const R& r) { return FirstLine(r.remove_reason); });
  const auto status = [](const R& r) { return kExecutorStatuses[r.remove_time ? 1 : 0]; };
  t.Add("status", kText, "How it stands", status).choices = kExecutorStatuses;
  return MakeTable(
      {.name = "executors",
       .meaning = "executor, and the driver, with its tasks' metrics summed",
       .columns = std::move(t.columns),
       .scan = ScanExecutors,
       .tags = {kTag<R>}},
      {.command = WithCommandMetrics(
           "id=executor_id status host added=start_epoch_ms? removed=end_epoch_ms? cores "
           "peak_heap=peak_jvm_heap_memory_bytes? task_time=task_time_ms done=completed_tasks "
           "failed=failed_tasks killed=killed_tasks? running=active_tasks?",
           "reason=remove_reason_line"),
       .exported = "app_id..remove_reason"});
}

void ScanQueries(const Source& source, const RowVisitor& visit) {
  source.reader->Scan<SqlExecution>(kv::Order::kAscending, [&](SqlExecution query) {
    TakeErrorFromJobs(*source.reader, query);
    return visit({query, source});
  });
}

Table DeclareQueries() {
  using R = SqlExecution;
  Declarations<R> t;
  t.Add("query_id", kId, "The execution's id", &R::id);
  t.Add("root_query_id", kId, "The execution that it is nested in, or itself", &R::root_id);
  t.Add("job_ids", kIds, "Its jobs, in the order of their start", [](const R& r) {
    std::vector<std::int32_t> ids(r.jobs.size());
    std::ranges::transform(r.jobs, ids.begin(), &SqlJob::id);
    return ids;
  });
  t.Add("stage_ids", kIds, "The stages of its jobs", &R::stage_ids);
  t.Add("description", kText, "Its description, or the call that made it", &R::description);
  t.Add("status", kText, "How it stands", &R::status);
  AddTimes(t, &R::submission_time, &R::completion_time);
  AddErrorAndElapsed(t, &R::submission_time, &R::completion_time, &R::error);
  t.Add("jobs", kCount, "How many jobs it has", [](const R& r) { return r.jobs.size(); });
  t.Add("failed_jobs", kCount, "How many of them failed",
        [](const R& r) { return std::ranges::count(r.jobs, JobStatus::kFailed, &SqlJob::status); });
  return MakeTable(
      {.name = "queries",
       .meaning = "SQL execution",
       .columns = std::move(t.columns),
       .scan = ScanQueries,
       .tags = {kTag<R>, kTag<JobData>}},
      {.command = "id=query_id root=root_query_id? status started=start_epoch_ms "
                  "duration=duration_ms jobs failed_jobs error=error_line? name=description",
       .rest = "id=query_id rootId=root_query_id name=description status cause "
               "submissionTime=start_epoch_ms duration=elapsed_ms job_ids",
       .exported = "app_id..error"});
}

struct OperatorRow {
  std::int64_t query_id = 0;
  const PlanNode& node;
  std::vector<std::int32_t> parent_ids;
  std::vector<std::int32_t> stage_ids;
  bool reported = false;  // If not, it is the operator's only row, and the rest is blank.
  SqlMetricDef metric;
  SqlMetricValue value;
};

std::vector<std::int32_t> StagesReporting(const PlanNode& node, const SqlMetrics& metrics) {
  std::set<std::int32_t> ids;
  for (const SqlMetricDef& metric : node.metrics) {
    if (const SqlMetricValue* value = FindSqlMetric(metrics, metric.accumulator_id)) {
      ids.insert(value->stage_ids.begin(), value->stage_ids.end());
    }
  }
  return {ids.begin(), ids.end()};
}

void ScanOperators(const Source& source, const RowVisitor& visit) {
  source.reader->Scan<SqlPlan>(kv::Order::kAscending, [&](const SqlPlan& plan) {
    const auto metrics = source.reader->Find<SqlMetrics>(plan.execution_id).value_or(SqlMetrics());
    std::map<std::int32_t, std::vector<std::int32_t>> parents;
    for (const PlanEdge& edge : plan.edges) parents[edge.from].push_back(edge.to);
    for (const PlanNode& node : plan.nodes) {
      OperatorRow row{.query_id = plan.execution_id,
                      .node = node,
                      .parent_ids = std::move(parents[node.id]),
                      .stage_ids = StagesReporting(node, metrics)};
      if (row.stage_ids.empty() && node.cluster_id) {
        row.stage_ids = StagesReporting(plan.nodes.at(*node.cluster_id), metrics);
      }
      for (const SqlMetricDef& metric : node.metrics) {
        if (const SqlMetricValue* value = FindSqlMetric(metrics, metric.accumulator_id)) {
          row.reported = true;
          row.metric = metric;
          row.value = *value;
          if (!visit({row, source})) return false;
        }
      }
      if (!row.reported && !visit({row, source})) return false;
    }
    return true;
  });
}

// An average stays in the tenths that Spark reports, so that every number is whole.
std::string_view UnitOfSqlMetric(std::string_view type) {
  if (type == "sum") return "count";
  if (type == "size") return "bytes";
  if (type == "timing") return "ms";
  if (type == "nsTiming") return "ns";
  return type == "average" ? "tenths" : "custom";
}

Table DeclareOperators() {
  using R = OperatorRow;
  const auto statistic = [](std::int64_t SqlMetricValue::*member) {
    return [=](const R& r) { return If(r.value.count > 0, r.value.*member); };
  };
  const auto in_task = [](const R& r) { return r.value.count > 0 && !r.value.max_on_driver; };
  Declarations<R> t;
  t.Add("query_id", kId, "Its SQL execution", &R::query_id);
  t.Add("operator_id", kId, "Its id within the plan", [](const R& r) { return r.node.id; });
  t.Add("operator", kText, "Its name", [](const R& r) { return Trimmed(r.node.name); });
  t.Add("parent_ids", kIds, "The operators that it feeds; several if it is reused", &R::parent_ids);
  t.Add("codegen_operator_id", kId, "Its WholeStageCodegen group",
        [](const R& r) { return r.node.cluster_id; });
  t.Add("stage_ids", kIds, "The stages that reported its metrics, or else its group's",
        &R::stage_ids);
  t.Add("metric", kText, "The metric's name",
        [](const R& r) { return If(r.reported, Trimmed(r.metric.name)); });
  t.Add("unit", kText, "count, bytes, ms, ns, custom, or tenths for an average",
        [](const R& r) { return If(r.reported, UnitOfSqlMetric(r.metric.type)); });
  t.Add("samples", kCount, "How many values were reported",
        [](const R& r) { return If(r.reported, r.value.count); });
  t.Add("total", kCount, "Their sum, in `unit`. An average has none",
        [](const R& r) { return If(r.reported && r.metric.type != "average", r.value.total); });
  t.Add("min", kCount, "The least, in `unit`", statistic(&SqlMetricValue::min));
  t.Add("median", kCount, "The median, in `unit`", statistic(&SqlMetricValue::median));
  t.Add("max", kCount, "The greatest, in `unit`", statistic(&SqlMetricValue::max));
  t.Add("max_stage_id", kId, "The stage that reported the greatest",
        [=](const R& r) { return If(in_task(r), r.value.max_stage.id); });
  t.Add("max_task_id", kId, "The task that reported the greatest",
        [=](const R& r) { return If(in_task(r), r.value.max_task_id); });
  t.Add("description", kText, "Its line in the plan",
        [](const R& r) { return r.node.description; });
  return MakeTable({.name = "operators",
                    .meaning = "reported metric of a SQL operator, or operator with none",
                    .columns = std::move(t.columns),
                    .scan = ScanOperators,
                    .tags = {kTag<SqlPlan>, kTag<SqlMetrics>}},
                   {.exported = "app_id..description"});
}

void ScanStreamingRuns(const Source& source, const RowVisitor& visit) {
  VisitAll(ListStreamingRuns(*source.reader), source, visit);
}

Table DeclareStreamingRuns() {
  using R = StreamingRun;
  Declarations<R> t;
  t.Add("run_id", kText, "The run's id", &R::run_id);
  t.Add("query_id", kText, "The query's id, which it keeps across restarts", &R::query_id);
  t.Add("name", kText, "The query's name", &R::name);
  t.Add("status", kText, "RUNNING, FINISHED or FAILED", [](const R& r) { return StatusOf(r); });
  AddTimes(t, &R::start_time, &R::end_time);
  t.Add("error", kText, "Why it failed, in full", &R::exception);
  t.Add("error_line", kText, "The error's first line",
        [](const R& r) { return FirstLine(r.exception); });
  t.Add("error_class", kText, "Spark's class for the error", &R::error_class);
  t.Add("reports", kCount, "Its progress reports", [](const R& r) { return r.totals.reports; });
  t.Add("batches", kCount, "The batches that it ran", [](const R& r) { return r.totals.batches; });
  t.Add("input_rows", kCount, "The rows that it read",
        [](const R& r) { return r.totals.input_rows; });
  t.Add("input_rate", kRate, "Rows arriving, as the mean of its reports",
        [](const R& r) { return r.totals.input_rate.Mean(); });
  t.Add("process_rate", kRate, "Rows processed, as the mean of its reports",
        [](const R& r) { return r.totals.processed_rate.Mean(); });
  t.Add("batch_time_ms", kMillis, "The mean duration of its batches",
        [](const R& r) { return MeanBatchDuration(r.totals); });
  t.Add("weighted_input_rate", kRate, "Rows arriving, with each batch weighed by its duration",
        [](const R& r) { return r.totals.weighted_input_rate.Mean(); });
  t.Add("weighted_process_rate", kRate, "Its rows, over the time that its batches took",
        [](const R& r) { return WeightedProcessedRate(r.totals); });
  return MakeTable(
      {.name = "streaming_runs",
       .meaning = "run of a streaming query",
       .columns = std::move(t.columns),
       .scan = ScanStreamingRuns,
       .tags = {kTag<R>}},
      {.command = "run=run_id query=query_id? status started=start_epoch_ms duration=duration_ms "
                  "batches rows=input_rows input_rate process_rate batch_time=batch_time_ms? "
                  "error=error_line? name",
       .rest = "run_id id=query_id name status startTime=start_epoch_ms endTime=end_epoch_ms "
               "exception=error error_class numReports=reports numBatches=batches "
               "numInputRows=input_rows avgInputRowsPerSecond=input_rate "
               "avgProcessedRowsPerSecond=process_rate avgBatchDuration=batch_time_ms"});
}

Table DeclareBatches() {
  using R = StreamingProgress;
  using State = StateOperatorProgress;
  const auto state = [](std::int64_t State::*member) {
    return [=](const R& r) { return SumOfState(r, member); };
  };
  Declarations<R> t;
  t.Add("batch_id", kId, "The batch's id", &R::batch_id);
  t.Add("start_epoch_ms", kInstant, "When its trigger began", &R::time);
  t.Add("duration_ms", kMillis, "How long its trigger took", &R::duration);
  t.Add("input_rows", kCount, "The rows that it read", &R::input_rows);
  t.Add("input_rate", kRate, "Rows arriving", &R::input_rate);
  t.Add("process_rate", kRate, "Rows processed", &R::processed_rate);
  t.Add("output_rows", kCount, "The rows that it wrote",
        [](const R& r) { return r.sink.output_rows; });
  t.Add("state_rows", kCount, "The rows in its state", state(&State::rows_total));
  t.Add("state_memory_bytes", kBytes, "The memory of its state", state(&State::memory_used));
  t.Add("late_rows", kCount, "Rows dropped as older than the watermark",
        state(&State::rows_dropped_by_watermark));
  t.Add("watermark_epoch_ms", kInstant, "Its watermark",
        [](const R& r) { return r.event_times.watermark; });
  t.Add("run_id", kText, "The run that it reports on", &R::run_id);
  return MakeTable(
      {.name = "batches",
       .meaning = "progress report of a streaming run",
       .columns = std::move(t.columns),
       .scan = ScanStored<R>,
       .tags = {kTag<R>}},
      {.command = "batch=batch_id started=start_epoch_ms duration=duration_ms rows=input_rows "
                  "input_rate process_rate output_rows? state_rows state_memory=state_memory_bytes "
                  "late_rows? watermark=watermark_epoch_ms",
       .rest = "batch_id timestamp=start_epoch_ms numInputRows=input_rows "
               "inputRowsPerSecond=input_rate processedRowsPerSecond=process_rate "
               "batchDuration=duration_ms"});
}

constexpr auto kSectionNames =
    std::to_array<std::string_view>({"jvm", "spark", "hadoop", "system", "metrics", "classpath"});
constexpr std::array kSectionMembers = {&Environment::jvm,     &Environment::spark,
                                        &Environment::hadoop,  &Environment::system,
                                        &Environment::metrics, &Environment::classpath};

struct SettingRow {
  std::string_view section;
  const Property& property;
};

void ScanSettings(const Source& source, const RowVisitor& visit) {
  const Environment environment = source.reader->Find<Environment>().value_or(Environment());
  for (std::size_t i = 0; i < kSectionNames.size(); ++i) {
    for (const Property& property : environment.*kSectionMembers.at(i)) {
      if (!visit({SettingRow{kSectionNames.at(i), property}, source})) return;
    }
  }
}

Table DeclareSettings() {
  using R = SettingRow;
  Declarations<R> t;
  t.Add("section", kText, "The part of the environment", &R::section).choices = kSectionNames;
  t.Add("key", kText, "The setting's name", [](const R& r) { return r.property.key; });
  t.Add("value", kText, "Its value, unless that is a secret",
        [](const R& r) { return r.property.value; });
  return MakeTable({.name = "settings",
                    .meaning = "setting",
                    .columns = std::move(t.columns),
                    .scan = ScanSettings,
                    .tags = {kTag<Environment>}},
                   {.command = "section key value"});
}

void ScanAnomalies(const Source& source, const RowVisitor& visit) {
  VisitAll(source.reader->Find<Anomalies>().value_or(Anomalies()).counts, source, visit);
}

Table DeclareAnomalies() {
  using R = AnomalyCount;
  Declarations<R> t;
  t.Add("kind", kText, "What was odd", &R::kind);
  t.Add("subject", kText, "What it concerned, such as a type of event", &R::subject);
  t.Add("count", kCount, "How often it happened", &R::count);
  t.Add("examples", kText, "The first few cases, and where they were",
        [](const R& r) { return fmt::format("{}", fmt::join(r.examples, "; ")); });
  return MakeTable({.name = "anomalies",
                    .meaning = "kind and subject of oddity in the log",
                    .columns = std::move(t.columns),
                    .scan = ScanAnomalies,
                    .tags = {kTag<Anomalies>}},
                   {.command = "kind count subject examples", .rest = "kind subject count"});
}

}  // namespace

const Table& Jobs() { return Once<DeclareJobs>(); }
const Table& Stages() { return Once<DeclareStages>(); }
const Table& Tasks() { return Once<DeclareTasks>(); }
const Table& Executors() { return Once<DeclareExecutors>(); }
const Table& Queries() { return Once<DeclareQueries>(); }
const Table& Operators() { return Once<DeclareOperators>(); }
const Table& StreamingRuns() { return Once<DeclareStreamingRuns>(); }
const Table& Batches() { return Once<DeclareBatches>(); }
const Table& Settings() { return Once<DeclareSettings>(); }
const Table& AnomalyCounts() { return Once<DeclareAnomalies>(); }

std::vector<const Table*> AllTables() {
  return {&Applications(),  &Jobs(),      &Stages(),        &Tasks(),   &Executors(),
          &Queries(),       &Operators(), &StreamingRuns(), &Batches(), &Settings(),
          &AnomalyCounts(), &Findings(),  &Datasets()};
}

}  // namespace tables
}  // namespace afterglow
