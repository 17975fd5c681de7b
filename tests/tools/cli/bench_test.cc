#include <gmock/gmock.h>

#include "tests/support/process.h"

namespace afterglow {
namespace {

class BenchCommandTest : public testing::Test {
 protected:
  Finished Bench(std::vector<std::string> words) const {
    words.insert(words.begin(), {"bench", "--dir", dir_.path(), "--format", "csv"});
    Finished finished = RunAfterglow(words);
    EXPECT_TRUE(std::filesystem::is_empty(dir_.path()));
    return finished;
  }

  TempDir dir_;
};

TEST_F(BenchCommandTest, PrintsARowForEachPeriodAndSyncSetting) {
  // Three events for the application, one executor, four for each stage and two for each task.
  const Finished finished = Bench(
      {"--tasks", "10", "--stages", "2", "--concurrency", "4", "--columns", "period,sync,events"});
  EXPECT_EQ(finished.out,
            "period,sync,events\n0,off,32\n0,on,32\n100ms,off,32\n100ms,on,32\n1s,off,32\n"
            "1s,on,32\ncompletion,off,32\ncompletion,on,32\n");
}

TEST_F(BenchCommandTest, MeasuresALog) {
  const Finished finished =
      Bench({TestData("generated/logs/local-1798212754468"), "--periods", "5s", "--sync", "off",
             "--columns", "period,write_amp,peak_memory"});
  EXPECT_THAT(finished.out, testing::ContainsRegex("\n5s,[1-9]\\.[0-9]{2},[1-9][0-9]+\n$"));
}

TEST_F(BenchCommandTest, FailsWithAStatusAndTheCause) {
  const struct {
    std::vector<std::string> words;
    int status;
    std::string cause;
  } cases[] = {
      {{"--periods", "1s,often"}, 2, "often"},
      {{"--sync", "maybe"}, 2, "maybe"},
      {{"--tasks", "0"}, 2, "--tasks"},
      {{"--tasks", "3", "--stages", "4"}, 2, "from 1 to 3"},
      {{"log", "--seed", "2"}, 2, "--seed"},
      {{TestData("nightly/logs")}, 2, "name one"},
      {{dir_ / "no-log"}, 1, "no-log"},
      {{"--dir", dir_ / "no-folder"}, 1, "no-folder"},
  };
  for (const auto& each : cases) {
    const Finished finished = Bench(each.words);
    EXPECT_EQ(finished.status, each.status) << each.cause;
    EXPECT_THAT(finished.err, testing::HasSubstr(each.cause));
  }
}

}  // namespace
}  // namespace afterglow
