#pragma once

// The members of each struct of the model, for code that walks them. A new member goes here and,
// under the same name in camelCase, into records.capnp. Include this from .cc files only.

#include <boost/describe/class.hpp>
#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>

#include "store/model/archive_note.h"
#include "store/schema/keys.h"

namespace afterglow {

BOOST_DESCRIBE_STRUCT(StageKey, (), (id, attempt))
BOOST_DESCRIBE_STRUCT(Property, (), (key, value))
BOOST_DESCRIBE_STRUCT(NamedCount, (), (name, count))

BOOST_DESCRIBE_STRUCT(LogSource, (),
                      (location, fingerprint, size, modified_time, in_progress, deleted, shared))
BOOST_DESCRIBE_STRUCT(Verdict, (),
                      (ended, failed, cause, job_id, query_id, last_growth_time, silence_limit,
                       ends_silently, undone))
BOOST_DESCRIBE_STRUCT(Viewers, (), (users, groups))
BOOST_DESCRIBE_STRUCT(ReportedExit, (), (code, message, time))
BOOST_DESCRIBE_STRUCT(AttemptSummary, (),
                      (app_id, attempt_id, name, user, spark_version, start_time, end_time,
                       last_updated, last_event_time, exit_code, source, verdict, viewers,
                       logged_id, start_missing, missing, reported))
BOOST_DESCRIBE_STRUCT(AnomalyCount, (), (kind, subject, count, examples))
BOOST_DESCRIBE_STRUCT(Anomalies, (), (counts))
BOOST_DESCRIBE_STRUCT(Environment, (), (jvm, spark, hadoop, system, metrics, classpath))
BOOST_DESCRIBE_STRUCT(ExecutorResourceRequest, (), (name, amount, discovery_script, vendor))
BOOST_DESCRIBE_STRUCT(TaskResourceRequest, (), (name, amount))
BOOST_DESCRIBE_STRUCT(ResourceProfile, (), (id, executor_resources, task_resources))

BOOST_DESCRIBE_STRUCT(Accumulator, (), (id, name, update, value))
BOOST_DESCRIBE_STRUCT(TaskInfo, (),
                      (id, index, attempt, partition_id, launch_time, result_fetch_time,
                       finish_time, executor_id, host, locality, status, speculative, accumulators))
BOOST_DESCRIBE_STRUCT(TaskData, (), (info, metrics, end_reason, error))
BOOST_DESCRIBE_STRUCT(TaskCounts, (), (started, active, completed, failed, killed))

BOOST_DESCRIBE_STRUCT(JobData, (),
                      (id, name, description, group, tags, sql_execution_id, status, failure_reason,
                       submission_time, completion_time, stage_ids, num_tasks, tasks, skipped_tasks,
                       completed_indices, active_stages, completed_stages, skipped_stages,
                       failed_stages, kill_reasons))

BOOST_DESCRIBE_STRUCT(StageInfo, (),
                      (key, name, details, num_tasks, submission_time, completion_time,
                       failure_reason, parent_ids, rdd_ids, accumulators, resource_profile_id,
                       shuffle_push_enabled, shuffle_mergers))
BOOST_DESCRIBE_STRUCT(StageData, (),
                      (info, status, description, pool, job_ids, first_task_launch_time, tasks,
                       completed_indices, speculation, metrics, peak_metrics, kill_reasons,
                       localities))
BOOST_DESCRIBE_STRUCT(StageExecutorSummary, (),
                      (stage, executor_id, task_time, tasks, metrics, excluded, peak_metrics))
BOOST_DESCRIBE_STRUCT(OperationScope, (), (id, name))
BOOST_DESCRIBE_STRUCT(RddNode, (), (id, name, call_site, scopes, parent_ids, cached, barrier))
BOOST_DESCRIBE_STRUCT(StageGraph, (), (stage_id, rdds))
BOOST_DESCRIBE_STRUCT(PoolData, (), (name, active_stage_ids))

BOOST_DESCRIBE_STRUCT(ExecutorResource, (), (name, addresses))
BOOST_DESCRIBE_STRUCT(HeapSplit, (), (on_heap, off_heap))
BOOST_DESCRIBE_STRUCT(ExecutorLife, (), (add_time, remove_time, remove_reason, cores, max_tasks))
BOOST_DESCRIBE_STRUCT(ExecutorData, (),
                      (id, host, host_port, add_time, remove_time, remove_reason, cores, max_tasks,
                       resource_profile_id, tasks, task_time, metrics, peak_metrics, rdd_blocks,
                       memory_used, disk_used, max_memory, heap_capacity, heap_used, excluded,
                       excluded_in_stages, logs, attributes, resources, true_life))
BOOST_DESCRIBE_STRUCT(ProcessData, (), (id, host_port, cores, add_time, logs))

BOOST_DESCRIBE_STRUCT(StorageLevel, (), (disk, memory, off_heap, deserialized, replication))
BOOST_DESCRIBE_STRUCT(RddDistribution, (),
                      (executor_id, address, memory_used, memory_remaining, disk_used, heap_used,
                       heap_remaining))
BOOST_DESCRIBE_STRUCT(RddPartition, (), (block_name, level, memory_used, disk_used, executor_ids))
BOOST_DESCRIBE_STRUCT(RddData, (),
                      (id, name, num_partitions, level, memory_used, disk_used, distribution,
                       partitions))

BOOST_DESCRIBE_STRUCT(SqlJob, (), (id, status))
BOOST_DESCRIBE_STRUCT(SqlExecution, (),
                      (id, root_id, description, details, status, error, submission_time,
                       completion_time, jobs, stage_ids, modified_configs))
BOOST_DESCRIBE_STRUCT(SqlMetricDef, (), (name, accumulator_id, type))
BOOST_DESCRIBE_STRUCT(PlanNode, (), (id, name, description, is_cluster, cluster_id, metrics))
BOOST_DESCRIBE_STRUCT(PlanEdge, (), (from, to))
BOOST_DESCRIBE_STRUCT(SqlPlan, (), (execution_id, text, nodes, edges))
BOOST_DESCRIBE_STRUCT(SqlMetricValue, (),
                      (accumulator_id, count, total, min, median, max, max_on_driver, max_stage,
                       max_task_id, stage_ids))
BOOST_DESCRIBE_STRUCT(SqlMetrics, (), (execution_id, values))

BOOST_DESCRIBE_STRUCT(RateSum, (), (total, count))
BOOST_DESCRIBE_STRUCT(StreamingTotals, (),
                      (reports, batches, input_rows, batch_time, input_rate, processed_rate,
                       weighted_input_rate))
BOOST_DESCRIBE_STRUCT(StreamingRun, (),
                      (run_id, part, query_id, name, active, start_time, end_time, exception,
                       error_class, totals))
BOOST_DESCRIBE_STRUCT(StateOperatorProgress, (),
                      (name, rows_total, rows_updated, rows_removed, rows_dropped_by_watermark,
                       memory_used, update_time, removal_time, commit_time, custom_metrics))
BOOST_DESCRIBE_STRUCT(SourceProgress, (),
                      (description, start_offset, end_offset, latest_offset, input_rows, input_rate,
                       processed_rate, metrics))
BOOST_DESCRIBE_STRUCT(SinkProgress, (), (description, output_rows, metrics))
BOOST_DESCRIBE_STRUCT(EventTimes, (), (min, average, max, watermark))
BOOST_DESCRIBE_STRUCT(StreamingProgress, (),
                      (run_id, time, sequence, batch_id, input_rows, input_rate, processed_rate,
                       duration, duration_parts, event_times, state_operators, sources, sink))

BOOST_DESCRIBE_STRUCT(AttemptId, (), (app_id, attempt_id))
BOOST_DESCRIBE_STRUCT(Contents, (), (counts, from_log, trimmed, damage, cleaned))
BOOST_DESCRIBE_STRUCT(ArchivedCopy, (), (note, file, merged))
BOOST_DESCRIBE_STRUCT(CatalogueEntry, (),
                      (summary, generation, bytes, file, database, database_has_all, evicted,
                       contents, stored_time, used_time, gone_time, reported, archived,
                       replaced_notes, announce_again))
BOOST_DESCRIBE_STRUCT(Mark, (), (id, user, exit))
BOOST_DESCRIBE_STRUCT(StoredFinding, (),
                      (rule, cause, time_lost, at_most, stage_id, query_id, location, summary))
BOOST_DESCRIBE_STRUCT(Dataset, (), (name, written))
BOOST_DESCRIBE_STRUCT(RunDetails, (), (findings, datasets))
BOOST_DESCRIBE_STRUCT(RunTotals, (),
                      (job, queue, tags, core_hours, busy_core_hours, wasted_core_hours,
                       memory_gb_hours, wasted_gb_hours, peak_heap_bytes, input_bytes, output_bytes,
                       shuffle_read_bytes, shuffle_write_bytes, disk_bytes_spilled, cause_group,
                       rules))
BOOST_DESCRIBE_STRUCT(ArchiveNote, (),
                      (id, time, summary, contents, file, replaces, retired, purges, totalled_by,
                       totals, details))
BOOST_DESCRIBE_STRUCT(IndexObject, (), (notes, marks, merged_from))
BOOST_DESCRIBE_STRUCT(SeenLog, (), (location, state, reason, attempt))
BOOST_DESCRIBE_STRUCT(SeenFile, (), (location, fingerprint, logs, evicted))

// Every type with a tag in keys.h, except TaskBlock.
using StoredRecords =
    boost::mp11::mp_list<AttemptSummary, Anomalies, Environment, ResourceProfile, JobData,
                         StageData, StageExecutorSummary, StageGraph, PoolData, ExecutorData,
                         ProcessData, RddData, SqlExecution, SqlPlan, SqlMetrics, StreamingRun,
                         StreamingProgress, Contents>;

template <class T>
concept Described = boost::describe::has_describe_members<T>::value;

template <Described T>
using MembersOf = boost::describe::describe_members<T, boost::describe::mod_public>;

// Calls `visit` with each member's descriptor, which has a `name` and a `pointer`, in order.
template <Described T, class Visitor>
void ForEachMember(const Visitor& visit) {
  boost::mp11::mp_for_each<MembersOf<T>>(visit);
}

}  // namespace afterglow
