// Every answer recorded from Spark, through the whole pipeline and a store on disk.

#include <gmock/gmock.h>

#include "tests/support/spark_answers.h"
#include "tools/api/api.h"
#include "tools/history/store.h"
#include "tools/history/store_writer.h"

namespace afterglow {
namespace {

std::vector<std::string> DifferencesFrom(simdjson::dom::element answer, const Response& response) {
  const std::int64_t status = answer.at(0).get_int64().value();
  if (status != response.status) {
    return {"status: Spark has " + std::to_string(status) + ", we have " +
            std::to_string(response.status)};
  }
  if (status != kHttpOk) return {};
  simdjson::dom::parser parser;
  const std::string body = response.Text();
  return JsonDifferences(answer.at(1).value(), parser.parse(body).value()).lines();
}

class ParityTest : public testing::TestWithParam<std::string> {};

TEST_P(ParityTest, AnswersAsSparkDoesWithTheLogsGone) {
  const TempDir dir;
  CopyLogsAsSparkSawThem(GetParam(), dir / "logs");
  {
    StoreWriter writer(dir / "store");
    for (const EventLog& log : FindLogs(dir / "logs").logs) writer.Ingest(log, {.threads = 2});
  }
  std::filesystem::remove_all(dir / "logs");
  Store store(dir / "store");
  const Api api(store, SystemClock());

  simdjson::dom::parser parser;
  const std::string recorded = SparkAnswers(GetParam());
  const simdjson::dom::object answers = parser.parse(recorded).get_object().value();
  ASSERT_GT(answers.size(), 0U);
  constexpr int kMostReported = 20;
  int failed = 0;
  for (const auto answer : answers) {
    const std::vector<std::string> differences =
        DifferencesFrom(answer.value, api.Get(std::string(kSparkApiRoot).append(answer.key)));
    if (!differences.empty() && ++failed <= kMostReported) {
      ADD_FAILURE() << answer.key << "\n  " << differences.front();
    }
  }
  EXPECT_EQ(failed, 0) << "of " << answers.size();
}

INSTANTIATE_TEST_SUITE_P(Suites, ParityTest, testing::Values("generated", "nightly", "messy"),
                         [](const auto& test) { return test.param; });

TEST(JsonDifferencesTest, AllowsOnlyWhatTheRulesAllow) {
  const struct {
    std::string spark, ours;
    std::size_t differences;
  } cases[] = {
      {R"({"a":1,"b":"<any>"})", R"({"b":[2],"a":1})", 0},
      {R"({"a":1,"b":2})", R"({"a":2,"c":2})", 3},
      {"[1.0]", "[1]", 0},
      {"[1]", "[1.0]", 1},
      {"[1,null]", R"(["1",false])", 2},
      {"[1]", "[1,1]", 1},
      {R"({"stageIds":[1,2]})", R"({"stageIds":[2,1]})", 2},
      {R"({"failedJobIds":[1,2]})", R"({"failedJobIds":[2,1]})", 0},
  };
  for (const auto& each : cases) {
    simdjson::dom::parser spark, ours;
    const JsonDifferences found(spark.parse(each.spark).value(), ours.parse(each.ours).value());
    EXPECT_EQ(found.lines().size(), each.differences) << each.spark << " and " << each.ours;
  }
}

}  // namespace
}  // namespace afterglow
