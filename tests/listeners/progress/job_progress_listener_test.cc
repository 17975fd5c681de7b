#include "listeners/progress/job_progress_listener.h"

#include <gmock/gmock.h>

#include <thread>

#include "tests/support/event_makers.h"

namespace afterglow {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

void RunOneTaskJob(SparkListener& listener, int id) {
  const TaskStart task = MakeTaskStart({id, 0}, id, 0);
  listener.OnEvent(JobStart{.job_id = id, .stages = {MakeStage(id, 1)}});
  listener.OnEvent(MakeSubmission(MakeStage(id, 1)));
  listener.OnEvent(task);
  listener.OnEvent(MakeTaskEnd(task));
  listener.OnEvent(MakeCompletion(MakeStage(id, 1), 2000 + id));
  listener.OnEvent(JobEnd{.job_id = id, .time = 2000 + id});
}

TEST(JobProgressListenerTest, ShowsAJobMidway) {
  JobProgressListener listener;
  const StatusTracker tracker = listener.tracker();
  listener.OnEvent(ExecutorAdded{.executor_id = "1", .host = "host", .cores = 4});
  listener.OnEvent(JobStart{.job_id = 5,
                            .stages = {MakeStage(0, 3), MakeStage(1, 2)},
                            .properties = {{"spark.jobGroup.id", "etl"}}});
  StageSubmitted submission = MakeSubmission(MakeStage(0, 3));
  submission.properties = {{"spark.scheduler.pool", "fast"}};
  listener.OnEvent(submission);
  for (int i = 0; i < 3; ++i) listener.OnEvent(MakeTaskStart({0, 0}, i, i));
  listener.OnEvent(MakeTaskEnd(MakeTaskStart({0, 0}, 0, 0)));
  listener.OnEvent(MakeTaskEnd(MakeTaskStart({0, 0}, 1, 1), 10, TaskEndReason::kExceptionFailure));

  const TaskCounts tasks = {.started = 3, .active = 1, .completed = 1, .failed = 1};
  EXPECT_THAT(tracker.Jobs(JobStatus::kRunning), ElementsAre(Field(&JobData::tasks, tasks)));
  EXPECT_THAT(tracker.Stages(StageStatus::kActive),
              ElementsAre(Field(&StageProgress::tasks, tasks)));
  EXPECT_THAT(tracker.Executors(), ElementsAre(Field(&ExecutorProgress::tasks, tasks)));
  EXPECT_THAT(tracker.JobIdsInGroup("etl"), ElementsAre(5));
  EXPECT_THAT(tracker.JobIdsInGroup(std::nullopt), IsEmpty());
  EXPECT_THAT(tracker.Pools(), ElementsAre(PoolData{"fast", {0}}));
  EXPECT_EQ(tracker.Totals().stages, (StageTotals{.pending = 1, .active = 1}));

  listener.OnEvent(MakeCompletion(MakeStage(0, 3), 2000, "lost"));
  listener.OnEvent(JobEnd{.job_id = 5, .failure = "lost"});
  EXPECT_EQ(tracker.Totals().jobs, JobTotals{.failed = 1});
  EXPECT_EQ(tracker.Totals().stages, (StageTotals{.failed = 1, .skipped = 1}));
  EXPECT_THAT(tracker.Pools(), ElementsAre(PoolData{"fast", {}}));
}

TEST(JobProgressListenerTest, ForgetsWhatEndedFirstButStillCountsIt) {
  JobProgressListener listener({.jobs = 2, .stages = 1});
  listener.OnEvent(JobStart{.job_id = 99});
  for (int id = 0; id < 10; ++id) RunOneTaskJob(listener, id);
  const StatusTracker tracker = listener.tracker();
  EXPECT_THAT(tracker.JobIdsInGroup(std::nullopt), ElementsAre(8, 9, 99));
  EXPECT_THAT(tracker.Stages(), ElementsAre(Field(&StageProgress::key, StageKey{9, 0})));
  EXPECT_EQ(tracker.Totals().jobs, (JobTotals{.running = 1, .succeeded = 10}));
  EXPECT_EQ(tracker.Totals().stages, StageTotals{.complete = 10});
}

TEST(JobProgressListenerTest, AStragglerCountsNothingTwice) {
  JobProgressListener listener({.jobs = 0, .stages = 0});
  const TaskStart task = MakeTaskStart({0, 0}, 0, 0);
  listener.OnEvent(JobStart{.stages = {MakeStage(0, 1)}});
  listener.OnEvent(MakeSubmission(MakeStage(0, 1)));
  listener.OnEvent(task);
  listener.OnEvent(MakeCompletion(MakeStage(0, 1), 2000, "cancelled"));
  listener.OnEvent(JobEnd{.failure = "cancelled"});
  listener.OnEvent(MakeTaskEnd(task, 10, TaskEndReason::kTaskKilled));
  EXPECT_EQ(listener.tracker().Totals().jobs, JobTotals{.failed = 1});
  EXPECT_EQ(listener.tracker().Totals().stages, StageTotals{.failed = 1});
  EXPECT_THAT(listener.tracker().Stages(), IsEmpty());
}

TEST(JobProgressListenerTest, AnotherThreadReadsBetweenEvents) {
  constexpr int kJobs = 300;
  JobProgressListener listener;
  const std::jthread feeder([&] {
    for (int id = 0; id < kJobs; ++id) RunOneTaskJob(listener, id);
  });
  for (ProgressTotals totals; totals.jobs.succeeded < kJobs; std::this_thread::yield()) {
    totals = listener.tracker().Totals();
    ASSERT_THAT(totals.stages.complete - totals.jobs.succeeded, testing::AnyOf(0, 1));
    ASSERT_LE(totals.jobs.running, 1);
  }
}

}  // namespace
}  // namespace afterglow
