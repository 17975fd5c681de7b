#include "listeners/app/app_status_listener.h"

#include "tests/support/listener_fixture.h"

namespace afterglow {
namespace {

using testing::ElementsAre;
using testing::Pair;
using testing::UnorderedElementsAre;

class AppListener : public ListenerFixture<AppStatusListener> {
 protected:
  void SetUp() override {
    AddExecutor("1");
    Post(JobStart{.job_id = 0, .time = 900, .stages = {stage, MakeStage(1, 5)}},
         MakeSubmission(stage));
  }

  void AddExecutor(const std::string& id, const std::string& host = "host") {
    Post(ExecutorAdded{.time = 1, .executor_id = id, .host = host, .cores = 4},
         BlockManagerAdded{.executor_id = id, .host = host, .port = 7, .max_memory = 1000});
  }

  static std::vector<std::pair<std::int64_t, TaskStatus>> Tasks(const StatusReader& reader) {
    std::vector<std::pair<std::int64_t, TaskStatus>> tasks;
    reader.snapshot().Scan(Key<TaskBlock>(), kv::Order::kAscending, [&](auto, auto bytes) {
      const TaskBlock block(bytes);
      for (std::size_t row = 0; row < block.size(); ++row) {
        tasks.emplace_back(block.Row(row).info.id, block.Row(row).info.status);
      }
      return true;
    });
    return tasks;
  }

  static constexpr std::size_t kRunTime = TaskSlot("executorRunTime");
  const StageDescription stage = MakeStage(0, 2);
  const TaskStart first = MakeTaskStart({0, 0}, 10, 0);
  const TaskStart second = MakeTaskStart({0, 0}, 11, 1);
};

TEST_F(AppListener, SkipsTheStagesThatAJobNeverSubmitted) {
  Post(first, MakeTaskEnd(first), MakeCompletion(stage), JobEnd{.job_id = 0, .time = 3000});
  const auto job = Stored<JobData>(0);
  EXPECT_EQ(job.status, JobStatus::kSucceeded);
  EXPECT_EQ(job.name, "stage 1");
  EXPECT_EQ(job.num_tasks, 7);
  EXPECT_EQ(job.skipped_tasks, 5);
  EXPECT_EQ(job.completed_stages, 1);
  EXPECT_EQ(Stored<StageData>(1, 0).status, StageStatus::kSkipped);
}

TEST_F(AppListener, KeepsACompletedStageThatALaterJobLists) {
  const StageCompleted completed = MakeCompletion(stage);
  Post(first, MakeTaskEnd(first), completed);
  Post(JobStart{.job_id = 1, .stages = {completed.stage}}, JobEnd{.job_id = 1});
  EXPECT_EQ(Stored<StageData>(0, 0).status, StageStatus::kComplete);
  EXPECT_EQ(Stored<StageData>(0, 0).tasks.completed, 1);
  EXPECT_EQ(Stored<JobData>(1).skipped_stages, 1);
}

TEST_F(AppListener, CountsAStragglerTowardItsEndedStageAndJob) {
  Post(first, second, MakeTaskEnd(first), MakeCompletion(stage), JobEnd{.job_id = 0});
  EXPECT_EQ(Stored<JobData>(0).tasks.active, 1);
  Post(MakeTaskEnd(second, 5, TaskEndReason::kTaskKilled));
  EXPECT_EQ(Stored<JobData>(0).tasks, (TaskCounts{.started = 2, .completed = 1, .killed = 1}));
  EXPECT_EQ(Stored<StageData>(0, 0).metrics[kRunTime], 15);
  EXPECT_THAT(Stored<StageData>(0, 0).kill_reasons, ElementsAre(NamedCount{"TaskKilled", 1}));
}

TEST_F(AppListener, GivesATaskOfAClosedStageARowButNoPlaceInItsTotals) {
  Post(MakeCompletion(stage), first, MakeTaskEnd(first));
  EXPECT_THAT(Tasks(AtEnd()), ElementsAre(Pair(10, TaskStatus::kSuccess)));
  EXPECT_EQ(Stored<StageData>(0, 0).tasks.completed, 0);
  EXPECT_EQ(Stored<ExecutorData>("1").tasks.completed, 1);
}

TEST_F(AppListener, ShowsATaskOnceEvenIfItEndsWithinTheUpdatePeriod) {
  Post(first, second);
  EXPECT_THAT(Tasks(AfterTick()),
              ElementsAre(Pair(10, TaskStatus::kRunning), Pair(11, TaskStatus::kRunning)));
  Post(MakeTaskEnd(first));
  EXPECT_THAT(Tasks(AfterTick()),
              UnorderedElementsAre(Pair(10, TaskStatus::kSuccess), Pair(11, TaskStatus::kRunning)));
}

TEST_F(AppListener, MakesNoRowForAnEndWithoutAStart) {
  Post(MakeTaskEnd(first));
  EXPECT_THAT(Tasks(AtEnd()), ElementsAre());
  EXPECT_EQ(Stored<StageData>(0, 0).tasks.active, -1);
  EXPECT_EQ(Stored<StageData>(0, 0).metrics[kRunTime], 0);
  EXPECT_EQ(Unpaired("TaskEnd"), 1);
}

TEST_F(AppListener, CountsAResubmissionButNotItsMetrics) {
  Post(first, MakeTaskEnd(first), MakeTaskEnd(first, 10, TaskEndReason::kResubmitted));
  EXPECT_THAT(Tasks(AtEnd()), ElementsAre(Pair(10, TaskStatus::kSuccess)));
  const auto executor = Stored<ExecutorData>("1");
  EXPECT_EQ(executor.tasks, (TaskCounts{.started = 1, .completed = 1, .failed = 1}));
  EXPECT_EQ(executor.task_time, 20);
  EXPECT_EQ(executor.metrics[kRunTime], 10);
  EXPECT_EQ(Unpaired("TaskEnd"), 0);
}

TEST_F(AppListener, SupersedesAHeartbeatWithTheFinalMetrics) {
  TaskProgress progress{.task_id = 10};
  progress.metrics[kRunTime] = 4;
  Post(first, ExecutorMetricsUpdate{.executor_id = "1", .tasks = {progress}});
  EXPECT_EQ(Stored<StageData>(0, 0).metrics[kRunTime], 4);
  Post(MakeTaskEnd(first, 10));
  EXPECT_EQ(Stored<StageData>(0, 0).metrics[kRunTime], 10);
}

TEST_F(AppListener, FreezesARemovedExecutorExceptForItsPeaks) {
  StageExecutorMetrics peaks{.executor_id = "1"};
  peaks.peaks.metrics[0] = 77;
  Post(first, ExecutorRemoved{.time = 1500, .executor_id = "1"}, MakeTaskEnd(first), peaks);
  const auto executor = Stored<ExecutorData>("1");
  EXPECT_EQ(executor.tasks.active, 1);
  EXPECT_EQ(executor.peak_metrics.value()[0], 77);
}

TEST_F(AppListener, ExcludesANodeForAStageUntilItEnds) {
  AddExecutor("driver");
  AddExecutor("2", "elsewhere");
  Post(ExclusionChanged{.whole_node = true, .target = "host", .stage = StageKey{0, 0}});
  EXPECT_THAT(Stored<ExecutorData>("1").excluded_in_stages, ElementsAre(0));
  EXPECT_EQ(AtEnd().All<StageExecutorSummary>(0, 0).size(), 1);
  Post(MakeCompletion(stage));
  EXPECT_THAT(Stored<ExecutorData>("1").excluded_in_stages, ElementsAre());
  EXPECT_TRUE(Stored<StageExecutorSummary>(0, 0, "1").excluded);
}

TEST_F(AppListener, TracksThePoolAndTheGraphOfAStage) {
  StageSubmitted submitted = MakeSubmission(MakeStage(2, 1));
  submitted.stage.rdds = {{.node = {.id = 4, .name = "map"}}};
  submitted.properties = {{"spark.scheduler.pool", "adhoc"}};
  Post(submitted);
  EXPECT_THAT(Stored<PoolData>("adhoc").active_stage_ids, ElementsAre(2));
  Post(MakeCompletion(submitted.stage));
  EXPECT_THAT(Stored<PoolData>("adhoc").active_stage_ids, ElementsAre());
  EXPECT_EQ(Stored<StageGraph>(2).rdds.at(0).name, "map");
}

TEST_F(AppListener, FollowsAReplicatedBlockThroughALossAndAnUnpersist) {
  const StorageLevel level{.memory = true, .replication = 2};
  StageDescription caching = MakeStage(2, 1);
  caching.rdds = {{.node = {.id = 3}, .level = level, .num_partitions = 1}};
  AddExecutor("2");
  Post(MakeSubmission(caching), BlockUpdated{"1", "rdd_3_0", level, 100},
       BlockUpdated{"2", "rdd_3_0", level, 100});
  EXPECT_EQ(Stored<RddData>(3).memory_used, 200);
  Post(ExecutorRemoved{.executor_id = "2"});
  const auto rdd = Stored<RddData>(3);
  EXPECT_EQ(rdd.memory_used, 100);
  EXPECT_EQ(rdd.partitions.at(0).level.Description(), "Memory Serialized 1x Replicated");
  EXPECT_EQ(rdd.distribution.at(0).memory_remaining, 900);
  Post(UnpersistRdd{3});
  EXPECT_EQ(AtEnd().Find<RddData>(3), std::nullopt);
  EXPECT_EQ(Stored<ExecutorData>("1").memory_used, 0);
}

TEST_F(AppListener, RedactsTheEnvironmentAndNamesTheApplicationFromIt) {
  Post(EnvironmentUpdate{{.spark = {{"spark.my.token", "hunter2"}, {"spark.app.id", "app-1"}}}});
  EXPECT_EQ(Stored<Environment>().spark.at(1).value, "*********(redacted)");
  EXPECT_EQ(Stored<AttemptSummary>().app_id, "app-1");
}

TEST_F(AppListener, IsCompleteOnlyIfItsLogIsFinishedAndWhole) {
  Post(ApplicationEnd{.time = 5000}, LogSourceUpdate{{.in_progress = true}});
  EXPECT_EQ(listener.Summary().end_time, std::nullopt);
  Post(LogSourceUpdate{{.modified_time = 6000}});
  EXPECT_EQ(listener.Summary().end_time, 5000);
  EXPECT_EQ(listener.Summary().last_updated, 6000);
  Post(LogAnomaly{.kind = AnomalyKind::kUnreadableLog});
  EXPECT_EQ(listener.Summary().end_time, std::nullopt);
}

}  // namespace
}  // namespace afterglow
