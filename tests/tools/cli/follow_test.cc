// `ingest --follow` and `ingest -`, as processes, with others reading the store meanwhile.

#include <gmock/gmock.h>

#include "tests/support/process.h"
#include "tests/support/small_log.h"

namespace afterglow {
namespace {

class FollowTest : public testing::Test {
 protected:
  // Runs a script in which `await N` returns once the store shows job N.
  Finished Run(const std::string& script) const {
    WriteFile(dir_ / "head", LogHead("a") + LogJob(0));
    WriteFile(dir_ / "more", LogJob(1));
    WriteFile(dir_ / "end", LogEnd());
    return RunShell(fmt::format(R"(cd {}; a={}
        await() {{
          for i in $(seq 6000); do
            "$a" query applications/a/jobs/$1 >/dev/null 2>&1 && return; sleep 0.02
          done; echo "job $1 never showed" >&2; }}
        {}
        echo "status $?"; "$a" apps --columns status --format csv && "$a" verify >/dev/null)",
                                ShellWord(dir_.path().string()), AfterglowCommand({}), script));
  }

  static void ExpectEndAs(const Finished& run, const std::string& status) {
    EXPECT_EQ(run.status, 0);
    EXPECT_THAT(run.err, testing::Not(testing::HasSubstr("never showed")));
    EXPECT_THAT(run.out,
                testing::AllOf(testing::HasSubstr("status 0"), testing::HasSubstr(status)));
  }

  const TempDir dir_;
};

TEST_F(FollowTest, ShowsAPipeAsItArrives) {
  ExpectEndAs(Run(R"((cat head; await 0; cat more; await 1; cat end) | "$a" ingest -)"),
              "COMPLETED");
}

TEST_F(FollowTest, EndsWithTheRename) {
  ExpectEndAs(
      Run(R"(cp head a.inprogress; "$a" ingest --follow a.inprogress --live-update-period -1 &
      await 0; cat more >>a.inprogress; await 1; cat end >>a.inprogress; mv a.inprogress a; wait $!)"),
      "COMPLETED");
}

TEST_F(FollowTest, FollowsAFileOfAnyNameToItsEndEvent) {
  ExpectEndAs(Run(R"(cp head log; "$a" ingest --follow log &
      await 0; cat more end >>log; await 1; wait $!)"),
              "COMPLETED");
}

TEST_F(FollowTest, WaitsForALogThatHasNoEventYet) {
  const std::string waited = R"( 2>notes &
      for i in $(seq 6000); do grep -qs waiting notes && break; sleep 0.02; done; )";
  ExpectEndAs(Run(R"(: >a.inprogress; "$a" ingest --follow a.inprogress)" + waited +
                  "cat head end >>a.inprogress; mv a.inprogress a; wait $!"),
              "COMPLETED");
  ExpectEndAs(Run(R"(rm notes; d=eventlog_v2_a; mkdir $d; "$a" ingest --follow $d)" + waited + R"(
      : >$d/appstatus_a.inprogress; cp head $d/events_1_a; await 0; cat end >>$d/events_1_a
      mv $d/appstatus_a.inprogress $d/appstatus_a; wait $!)"),
              "COMPLETED");
}

TEST_F(FollowTest, SealsWhatItHasOnSigterm) {
  ExpectEndAs(Run(R"(cp head a.inprogress; "$a" ingest --follow a.inprogress &
      await 0; kill $!; wait $!)"),
              "RUNNING");
}

TEST_F(FollowTest, GoesOnAfterSigkill) {
  ExpectEndAs(Run(R"(cp head a.inprogress; "$a" ingest --follow a.inprogress &
      await 0; kill -9 $!; wait $!; cat more >>a.inprogress; "$a" ingest --follow a.inprogress &
      await 1; cat end >>a.inprogress; mv a.inprogress a; wait $!)"),
              "COMPLETED");
}

}  // namespace
}  // namespace afterglow
