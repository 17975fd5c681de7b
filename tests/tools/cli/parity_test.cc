// Every answer recorded from Spark, through the whole pipeline and a store on disk.

#include <gmock/gmock.h>

#include <thread>

#include "store/archive/store.h"
#include "store/archive/store_writer.h"
#include "store/archive/verify.h"
#include "tests/support/spark_answers.h"
#include "tools/api/api.h"
#include "tools/ingest/ingest.h"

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

void ExpectSparksAnswersFrom(HistoryProvider& store, const std::string& suite) {
  const Api api(store, SystemClock());
  simdjson::dom::parser parser;
  const std::string recorded = SparkAnswers(suite);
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

class ParityTest : public testing::TestWithParam<std::string> {};

TEST_P(ParityTest, AnswersAsSparkDoesWithTheLogsGone) {
  const TempDir dir;
  CopyLogsAsSparkSawThem(GetParam(), dir / "logs");
  {
    StoreWriter writer(dir / "store");
    for (const EventLog& log : FindLogs(dir / "logs").logs) Ingest(writer, log, {.threads = 2});
  }
  std::filesystem::remove_all(dir / "logs");
  Store store(dir / "store");
  ExpectSparksAnswersFrom(store, GetParam());
}

INSTANTIATE_TEST_SUITE_P(Suites, ParityTest, testing::Values("generated", "nightly", "messy"),
                         [](const auto& test) { return test.param; });

// Each release's format has a store of the suite `generated`, which is never written again.
class ReleasedStoreTest : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    const std::string archive = TestData("stores/format-" + std::to_string(GetParam()) + ".tar.xz");
    ASSERT_EQ(RunShell("tar -xJf " + ShellWord(archive) + " -C " + ShellWord(dir_.path().string()))
                  .status,
              0);
  }

  void ExpectWhole() const {
    EXPECT_THAT(VerifyStore(store_).problems, testing::IsEmpty());
    Store store(store_);
    ExpectSparksAnswersFrom(store, "generated");
    // What Spark's routes do not show.
    const Api api(store, SystemClock());
    for (const auto& [route, text] :
         std::map<std::string, std::string>{{"?outcome=failed", "ZeroDivisionError"},
                                            {"/local-1798212969296/diagnosis", R"("rule":"skew")"},
                                            {"/local-1798213017609/streaming", "weightedInputRate"},
                                            {"/local-1798212754468/stages/0/graph", "pairs"}}) {
      EXPECT_THAT(api.Get(std::string(kOwnApiRoot) + "applications" + route).Text(),
                  testing::HasSubstr(text));
    }
  }

  const TempDir dir_;
  const std::filesystem::path store_ = dir_ / "store";
};

TEST_P(ReleasedStoreTest, OpensWholeWithoutItsLogs) { ExpectWhole(); }

TEST_P(ReleasedStoreTest, StaysWholeBeforeDuringAndAfterItsMigration) {
  const auto left = [&] { return std::ssize(kv::ListFolder(store_ / kFormat1Folder)); };
  constexpr int kLogsOfTheSuite = 15;
  {
    StoreWriter writer(store_, {.notify = [](const std::string& notice) {
                         EXPECT_THAT(notice, testing::Not(testing::HasSubstr("damaged")));
                       }});
    EXPECT_EQ(ListAttempts(writer).size(), kLogsOfTheSuite);
    EXPECT_EQ(left(), GetParam() == 1 ? kLogsOfTheSuite : 0);
    ExpectWhole();
  }
  ExpectWhole();
  {
    StoreWriter writer(store_);
    const std::jthread migration([&] { writer.SealLeftovers(); });
    ExpectSparksAnswersFrom(writer, "generated");
  }
  EXPECT_EQ(left(), 0);
  ExpectWhole();
}

INSTANTIATE_TEST_SUITE_P(Formats, ReleasedStoreTest, testing::Values(1, 2));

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
