#include "listeners/live/publisher.h"

#include <gmock/gmock.h>

#include "listeners/live/anomaly_log.h"
#include "listeners/live/job_properties.h"
#include "listeners/live/redactor.h"
#include "store/status/status_reader.h"
#include "tests/support/fake_clock.h"

namespace afterglow {
namespace {

struct Throttled {
  explicit Throttled(Millis period) : publisher(writer, clock, period) {}

  // Changes the job once a millisecond, with a tick after each change.
  void ChangeFor(Millis span) {
    for (Millis i = 0; i < span; ++i) {
      ++job.data.num_tasks;
      job.Touch();
      publisher.PublishDue();
      clock.Advance(1);
    }
  }

  std::int64_t StoredTasks() {
    writer.Commit();
    return StatusReader(database->TakeSnapshot()).Find<JobData>(0).value().num_tasks;
  }

  FakeClock clock;
  std::shared_ptr<kv::Database> database = kv::Database::InMemory();
  StatusWriter writer{database};
  Publisher publisher;
  LiveRecord<JobData> job{publisher};
};

TEST(Publisher, WritesOncePerPeriod) {
  for (const auto& [period, writes] : {std::pair{0, 1000}, {100, 10}, {1000, 1}, {-1, 0}}) {
    Throttled throttled(period);
    throttled.ChangeFor(1000);
    EXPECT_EQ(throttled.writer.records_written(), writes) << period;
    throttled.publisher.PublishAll();
    EXPECT_EQ(throttled.StoredTasks(), 1000) << period;
  }
}

TEST(Publisher, WritesASuppressedUpdateWhenItsPeriodIsOver) {
  Throttled throttled(100);
  throttled.ChangeFor(50);
  EXPECT_EQ(throttled.StoredTasks(), 1);
  throttled.clock.Advance(50);
  throttled.publisher.PublishDue();
  EXPECT_EQ(throttled.StoredTasks(), 50);
  throttled.clock.Advance(500);
  throttled.publisher.PublishDue();
  EXPECT_EQ(throttled.writer.records_written(), 2);
}

TEST(Publisher, IsNotHeldUpByAClockSetBack) {
  Throttled throttled(100);
  throttled.ChangeFor(2);
  throttled.clock.Advance(-3'600'000);
  throttled.publisher.PublishDue();
  EXPECT_EQ(throttled.StoredTasks(), 2);
}

TEST(Publisher, ForgetsAnEntityThatIsDestroyed) {
  Throttled throttled(0);
  LiveRecord<PoolData>(throttled.publisher).Touch();
  throttled.publisher.PublishAll();
  EXPECT_EQ(throttled.writer.records_written(), 0);
}

TEST(AnomalyLog, CountsEverythingInBoundedMemory) {
  Throttled throttled(0);
  AnomalyLog log(throttled.publisher);
  for (int i = 0; i < 1000; ++i) log.Add(AnomalyKind::kUnknownEvent, std::to_string(i), "here");
  const std::vector<AnomalyCount>& counts = log.anomalies().counts;
  ASSERT_EQ(counts.size(), 201);
  EXPECT_EQ(counts.back().count, 800);
  EXPECT_EQ(counts.back().examples.size(), 5);
}

TEST(Redactor, HidesAValueIfItOrItsKeyMatches) {
  Properties properties = {{"fs.s3a.access.key", "a"}, {"url", "db?PASSWORD=b"}, {"cores", "4"}};
  Redactor().Redact(properties);
  EXPECT_EQ(properties, (Properties{{"fs.s3a.access.key", "*********(redacted)"},
                                    {"url", "*********(redacted)"},
                                    {"cores", "4"}}));
  EXPECT_THROW(Redactor("("), std::invalid_argument);
}

TEST(JobProperties, SortsTagsAndDropsRepeatsAndEmptyOnes) {
  EXPECT_THAT(JobTagsOf({{"spark.job.tags", "b,,a,b,"}}), testing::ElementsAre("a", "b"));
}

}  // namespace
}  // namespace afterglow
