// JobProgressListener's final view of real logs, against what Spark's History Server answered.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "bus/replay/log_tail.h"
#include "listeners/progress/job_progress_listener.h"
#include "tests/support/spark_answers.h"

namespace afterglow {
namespace {

using SparkJson = simdjson::dom::element;

std::int64_t NumberAt(SparkJson object, std::string_view field) {
  return object[field].get_int64().value();
}

void ExpectNumbers(SparkJson spark, const std::map<std::string_view, std::int64_t>& ours) {
  for (const auto& [field, number] : ours) EXPECT_EQ(number, NumberAt(spark, field)) << field;
}

void ExpectJobsAs(simdjson::dom::array spark, const StatusTracker& tracker) {
  EXPECT_EQ(tracker.Jobs().size(), spark.size());
  for (const SparkJson each : spark) {
    const JobData job = tracker.Job(static_cast<int>(NumberAt(each, "jobId"))).value();
    SCOPED_TRACE(fmt::format("job {}", job.id));
    EXPECT_EQ(NameOf(job.status), each["status"].get_string().value());
    EXPECT_EQ(job.group.value_or(""),
              each["jobGroup"].is_string() ? each["jobGroup"].get_string().value() : "");
    ExpectNumbers(each, {{"numTasks", job.num_tasks},
                         {"numActiveTasks", job.tasks.active},
                         {"numCompletedTasks", job.tasks.completed},
                         {"numFailedTasks", job.tasks.failed},
                         {"numKilledTasks", job.tasks.killed},
                         {"numSkippedTasks", job.skipped_tasks},
                         {"numActiveStages", job.active_stages},
                         {"numCompletedStages", job.completed_stages},
                         {"numSkippedStages", job.skipped_stages},
                         {"numFailedStages", job.failed_stages}});
  }
}

void ExpectStagesAs(simdjson::dom::array spark, const StatusTracker& tracker) {
  EXPECT_EQ(tracker.Stages().size(), spark.size());
  for (const SparkJson each : spark) {
    const StageKey key = {static_cast<int>(NumberAt(each, "stageId")),
                          static_cast<int>(NumberAt(each, "attemptId"))};
    SCOPED_TRACE(fmt::format("stage {}.{}", key.id, key.attempt));
    const StageProgress stage = tracker.Stage(key).value();
    EXPECT_EQ(NameOf(stage.status), each["status"].get_string().value());
    EXPECT_EQ(stage.pool, each["schedulingPool"].get_string().value());
    ExpectNumbers(each, {{"numTasks", stage.num_tasks},
                         {"numActiveTasks", stage.tasks.active},
                         {"numCompleteTasks", stage.tasks.completed},
                         {"numFailedTasks", stage.tasks.failed},
                         {"numKilledTasks", stage.tasks.killed},
                         {"numCompletedIndices", stage.completed_indices}});
  }
}

void ExpectExecutorsAs(simdjson::dom::array spark, const StatusTracker& tracker) {
  const std::vector<ExecutorProgress> executors = tracker.Executors();
  EXPECT_EQ(executors.size(), spark.size());
  for (const SparkJson each : spark) {
    const auto ours =
        std::ranges::find(executors, each["id"].get_string().value(), &ExecutorProgress::id);
    ASSERT_NE(ours, executors.end());
    EXPECT_EQ(ours->active, each["isActive"].get_bool().value());
    EXPECT_EQ(ours->host_port, each["hostPort"].get_string().value());
    ExpectNumbers(each, {{"totalCores", ours->cores},
                         {"activeTasks", ours->tasks.active},
                         {"completedTasks", ours->tasks.completed},
                         {"failedTasks", ours->tasks.failed},
                         {"totalTasks", ours->tasks.started}});
    // Spark gives the driver the application's duration.
    if (ours->id != kDriverId) ExpectNumbers(each, {{"totalDuration", ours->task_time}});
  }
}

TEST(ProgressParityTest, EndsWithSparksAnswers) {
  simdjson::dom::parser parser;
  const SparkJson answers = parser.parse(SparkAnswers("generated")).value();
  const FoundLogs found = FindLogs(TestData("generated/logs").string());
  ASSERT_FALSE(found.logs.empty());
  for (const EventLog& log : found.logs) {
    SCOPED_TRACE(log.location);
    JobProgressListener listener;
    LogTail(log).Poll([&](const Event& event) { listener.OnEvent(event); });
    const StatusTracker tracker = listener.tracker();
    const auto answer = [&](std::string_view route) {
      return answers[fmt::format("applications/{}/{}", tracker.Application().app_id, route)]
          .at(1)
          .get_array()
          .value();
    };
    ExpectJobsAs(answer("jobs"), tracker);
    ExpectStagesAs(answer("stages"), tracker);
    ExpectExecutorsAs(answer("allexecutors"), tracker);
  }
}

}  // namespace
}  // namespace afterglow
