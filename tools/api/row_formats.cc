#include "tools/api/row_formats.h"

#include "store/model/error_text.h"
#include "store/model/outcome.h"

namespace afterglow {
namespace {

std::optional<Millis> LengthSoFar(std::optional<Millis> start, std::optional<Millis> end,
                                  Millis present) {
  if (!start) return std::nullopt;
  return std::max<Millis>(WrappingSub(end.value_or(present), *start), 0);
}

std::optional<std::string> CauseLineOf(const std::optional<std::string>& error) {
  if (!error || error->empty()) return std::nullopt;
  return RootErrorOf(*error).Text();
}

// `completed` counts each partition once, however often it ran.
template <class Record>
RowFormat<Record> WithTaskCounts(RowFormat<Record> format) {
  format.fields.insert(format.fields.end(),
                       {{"activeTasks", [](const Record& row) { return row.tasks.active; }},
                        {"completedTasks", &Record::completed_indices},
                        {"failedTasks", [](const Record& row) { return row.tasks.failed; }},
                        {"killedTasks", [](const Record& row) { return row.tasks.killed; }}});
  return format;
}

RowField<StageData> StageMetricField(std::size_t slot) {
  return {kTaskMetrics[slot].name, [slot](const StageData& stage) { return stage.metrics[slot]; }};
}

}  // namespace

Millis PresentOf(const AttemptSummary& attempt, Millis now) {
  return OutcomeOf(attempt, now) == Outcome::kRunning
             ? now
             : attempt.end_time.value_or(attempt.last_event_time);
}

RowFormat<JobData> JobRowFormat(Millis present) {
  using Row = JobData;
  return WithTaskCounts<Row>({{
      {"id", &Row::id},
      {"name", &Row::name},
      {"description", &Row::description},
      {"group", &Row::group},
      {"status", [](const Row& job) { return NameOf(job.status); }},
      {"cause", [](const Row& job) { return CauseLineOf(job.failure_reason); }},
      {"submissionTime", &Row::submission_time},
      {"duration",
       [=](const Row& job) {
         return LengthSoFar(job.submission_time, job.completion_time, present);
       }},
      {"executionId", &Row::sql_execution_id},
      {"numStages", [](const Row& job) { return job.stage_ids.size(); }},
      {"completedStages", &Row::completed_stages},
      {"failedStages", &Row::failed_stages},
      {"skippedStages", &Row::skipped_stages},
      {"numTasks", &Row::num_tasks},
      {"skippedTasks", &Row::skipped_tasks},
  }});
}

RowFormat<StageData> StageRowFormat(Millis present) {
  using Row = StageData;
  return WithTaskCounts<Row>({{
      {"id", [](const Row& stage) { return stage.info.key.id; }},
      {"attempt", [](const Row& stage) { return stage.info.key.attempt; }},
      {"name", [](const Row& stage) { return stage.info.name; }},
      {"description", &Row::description},
      {"pool", &Row::pool},
      {"status", [](const Row& stage) { return NameOf(stage.status); }},
      {"cause", [](const Row& stage) { return CauseLineOf(stage.info.failure_reason); }},
      {"submissionTime", [](const Row& stage) { return stage.info.submission_time; }},
      {"duration",
       [=](const Row& stage) {
         return LengthSoFar(stage.info.submission_time, stage.info.completion_time, present);
       }},
      StageMetricField(TaskSlot("executorRunTime")),
      StageMetricField(TaskSlot("inputBytes")),
      StageMetricField(TaskSlot("outputBytes")),
      {"shuffleReadBytes", [](const Row& stage) { return ShuffleReadBytes(stage.metrics); }},
      StageMetricField(TaskSlot("shuffleWriteBytes")),
      StageMetricField(TaskSlot("diskBytesSpilled")),
      {"numTasks", [](const Row& stage) { return stage.info.num_tasks; }},
  }});
}

RowFormat<SqlExecution> QueryRowFormat(Millis present) {
  using Row = SqlExecution;
  return {{
              {"id", &Row::id},
              {"rootId", &Row::root_id},
              {"name", &Row::description},
              {"status", [](const Row& query) { return NameOf(query.status); }},
              {"cause", [](const Row& query) { return CauseLineOf(query.error); }},
              {"submissionTime", &Row::submission_time},
              {"duration",
               [=](const Row& query) {
                 return LengthSoFar(query.submission_time, query.completion_time, present);
               }},
          },
          [](JsonWriter& json, const Row& query) {
            json.Key("jobIds").Array(query.jobs, [&](const SqlJob& job) { json.Value(job.id); });
          }};
}

}  // namespace afterglow
