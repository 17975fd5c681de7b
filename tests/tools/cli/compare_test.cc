// Five runs of one job: usual, usual, five times the input, no broadcast joins, and a bad cast.

#include <gmock/gmock.h>

#include "tests/support/process.h"

namespace afterglow {
namespace {

class CompareCommandTest : public testing::Test {
 protected:
  static constexpr const char* kRuns[] = {"local-1798214488643", "local-1798214506438",
                                          "local-1798214526458", "local-1798214569409",
                                          "local-1798214598778"};

  void SetUp() override { Afterglow({"ingest", TestData("nightly/logs")}); }

  static std::string LogOf(int run) {
    return TestData(std::string("nightly/logs/") + kRuns[run] + ".zstd");
  }
  static auto Has(const std::string& text) { return testing::HasSubstr(text); }

  Finished Afterglow(std::vector<std::string> words) const {
    words.insert(words.end(), {"--store", dir_ / "store"});
    return RunAfterglow(words);
  }

  // Without blanks.
  std::string Json(const std::vector<std::string>& words) const {
    std::string json = Afterglow(words).out;
    std::erase_if(json, [](char c) { return c == ' ' || c == '\n'; });
    return json;
  }
  std::string Compared(const std::string& app) const {
    return Json({"compare", app, "--format", "json"});
  }
  static std::string Route(int run, const std::string& path) {
    return std::string("api/afterglow/v1/applications/") + kRuns[run] + "/" + path;
  }

  TempDir dir_;
};

TEST_F(CompareCommandTest, FindsWhatWasPlanted) {
  const auto usual = Has(std::string(R"("baseline":")") + kRuns[0]);
  EXPECT_THAT(Compared(kRuns[1]),
              AllOf(usual, Has(R"("verdict":"noise")"), Has(R"("causes":[],"settings":[])")));
  EXPECT_THAT(Compared(kRuns[2]), AllOf(usual, Has(R"("causes":[{"cause":"input")")));
  EXPECT_THAT(Compared(LogOf(3)),
              AllOf(usual, Has(R"("causes":[{"cause":"plan")"), Has("autoBroadcastJoinThreshold"),
                    Has(R"("operator":"SortMergeJoin")")));
  EXPECT_THAT(Compared(kRuns[4]), AllOf(usual, Has(R"("verdict":"failed")"),
                                        Has("CAST_INVALID_INPUT"), Has(R"("causes":[])")));
}

TEST_F(CompareCommandTest, ComparesTwoLogsWithNoStore) {
  EXPECT_THAT(RunAfterglow({"compare", LogOf(1), LogOf(3)}).out,
              AllOf(Has("Faster"), Has("SortMergeJoin became BroadcastHashJoin")));
  EXPECT_EQ(RunAfterglow({"compare", LogOf(1)}).status, 3);
  EXPECT_EQ(RunAfterglow({"compare", LogOf(4), "--fail-if-slower", "20"}).status, 1);
}

TEST_F(CompareCommandTest, IsAGate) {
  const auto gate = [&](int run, const char* percent) {
    return Afterglow({"compare", kRuns[run], "--fail-if-slower", percent}).status;
  };
  EXPECT_EQ(gate(0, "20"), 3);
  EXPECT_EQ(gate(1, "20"), 0);
  EXPECT_EQ(gate(2, "20%"), 1);
  EXPECT_EQ(gate(2, "500"), 0);
  EXPECT_EQ(gate(4, "500"), 1);
  EXPECT_EQ(gate(1, "much"), 2);
}

TEST_F(CompareCommandTest, HasRoutes) {
  EXPECT_EQ(Json({"query", Route(3, "compare")}), Compared(kRuns[3]));
  EXPECT_THAT(Json({"query", Route(0, "compare?baseline=") + kRuns[2]}),
              Has(R"("verdict":"faster")"));
  EXPECT_THAT(Afterglow({"query", Route(0, "compare")}).err, Has("no earlier successful run"));
  EXPECT_EQ(Afterglow({"query", Route(1, "compare?baseline=nothing")}).status, 3);
  EXPECT_THAT(Json({"query", Route(4, "runs?limit=2")}),
              AllOf(testing::StartsWith(std::string(R"([{"id":")") + kRuns[3]),
                    testing::EndsWith(R"("outcome":"failed"}])")));
}

}  // namespace
}  // namespace afterglow
