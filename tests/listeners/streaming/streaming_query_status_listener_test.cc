#include "listeners/streaming/streaming_query_status_listener.h"

#include "store/status/streaming_query.h"
#include "tests/support/listener_fixture.h"

namespace afterglow {
namespace {

using testing::ElementsAre;
using testing::Field;

StreamingQueryProgress Report(Millis time, std::int64_t rows, RowRate rate = {}) {
  return {"query",
          "clicks",
          {.run_id = "run", .time = time, .input_rows = rows, .input_rate = rate, .duration = 10}};
}

class StreamingListenerTest : public ListenerFixture<StreamingQueryStatusListener> {
 protected:
  StreamingRun TheRun() { return FindStreamingRun(AfterTick(), "run").value(); }

  const StreamingQueryStarted start = {"query", "run", "clicks", 50};
  const StreamingQueryTerminated failure = {"query", "run", "boom", "STREAM_FAILED"};
};

TEST_F(StreamingListenerTest, TotalsKeepUpWithReportsAndAverageTheKnownRatesOfBatches) {
  Post(start, Report(100, 5));
  EXPECT_EQ(StatusOf(TheRun()), "RUNNING");
  Post(Report(200, 7, 2.0), Report(300, 1, 4.0), Report(400, 0, 0.0));
  const StreamingTotals totals = TheRun().totals;
  EXPECT_EQ(totals.reports, 4);
  EXPECT_EQ(totals.batches, 3);
  EXPECT_EQ(totals.input_rows, 13);
  EXPECT_EQ(totals.input_rate.Mean(), 3.0);
  EXPECT_EQ(totals.processed_rate.Mean(), std::nullopt);
}

TEST_F(StreamingListenerTest, KeepsEveryReportInTimeOrder) {
  Post(start, Report(300, 1), Report(100, 2), Report(300, 3));
  const auto rows = [](int count) { return Field(&StreamingProgress::input_rows, count); };
  EXPECT_THAT(LastProgress(AtEnd(), "run", 9), ElementsAre(rows(2), rows(1), rows(3)));
}

TEST_F(StreamingListenerTest, ARunEndsAtTheLatestTimeInTheLog) {
  Post(start, Report(100, 1), JobEnd{.time = 170}, failure);
  EXPECT_EQ(StatusOf(TheRun()), "FAILED");
  EXPECT_EQ(TheRun().end_time, 170);
  EXPECT_EQ(TheRun().error_class, "STREAM_FAILED");
}

TEST_F(StreamingListenerTest, ARunEndsWithItsApplication) {
  Post(start, ApplicationEnd{.time = 900});
  EXPECT_EQ(StatusOf(TheRun()), "FINISHED");
  EXPECT_EQ(TheRun().end_time, 900);
}

TEST_F(StreamingListenerTest, ProgressWithoutAStartOpensTheRun) {
  Post(Report(100, 1), Report(200, 1));
  EXPECT_EQ(TheRun().name, "clicks");
  EXPECT_EQ(TheRun().start_time, 100);
  EXPECT_EQ(Unpaired("QueryProgressEvent"), 1);
}

TEST_F(StreamingListenerTest, ATerminationWithoutAStartIsKept) {
  Post(failure);
  EXPECT_EQ(TheRun().exception, "boom");
  EXPECT_EQ(Unpaired("QueryTerminatedEvent"), 1);
}

TEST_F(StreamingListenerTest, EventsAfterTheEndAddToTheRun) {
  Post(start, Report(100, 5), failure, Report(200, 7));
  EXPECT_EQ(ListStreamingRuns(AtEnd()).size(), 1);
  EXPECT_EQ(StatusOf(TheRun()), "FAILED");
  EXPECT_EQ(TheRun().start_time, 50);
  EXPECT_EQ(TheRun().totals.input_rows, 12);
}

TEST_F(StreamingListenerTest, HidesSecrets) {
  StreamingQueryProgress event = Report(100, 1);
  event.progress.sources = {
      {.description = "Hub[AccessKey=k]", .start_offset = "7", .end_offset = "{\"token\":1}"}};
  event.progress.sink.description = "jdbc:x?password=p";
  Post(start, event);
  const StreamingProgress stored = LastProgress(AtEnd(), "run", 1).at(0);
  const std::string hidden = "*********(redacted)";
  EXPECT_EQ(stored.sources.at(0).description, hidden);
  EXPECT_EQ(stored.sources.at(0).start_offset, "7");
  EXPECT_EQ(stored.sources.at(0).end_offset, hidden);
  EXPECT_EQ(stored.sink.description, hidden);
}

}  // namespace
}  // namespace afterglow
