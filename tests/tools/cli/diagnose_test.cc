// `diagnose` on real logs, whose workloads say what was planted in them.

#include <gmock/gmock.h>
#include <simdjson.h>

#include "tests/support/process.h"

namespace afterglow {
namespace {

class DiagnoseTest : public testing::Test {
 protected:
  simdjson::dom::element Diagnosed(const std::string& log) {
    return parser_.parse(RunAfterglow({"diagnose", TestData(log), "--format", "json"}).out).value();
  }

  static std::optional<simdjson::dom::element> FindingOf(simdjson::dom::element report,
                                                         std::string_view rule) {
    for (const simdjson::dom::element finding : report["findings"].get_array()) {
      if (finding["rule"].get_string().value() == rule) return finding;
    }
    return std::nullopt;
  }

  simdjson::dom::parser parser_;
};

TEST_F(DiagnoseTest, FindsTheSkewWithItsSpill) {
  const auto report = Diagnosed("generated/logs/eventlog_v2_local-1798212969296");
  EXPECT_EQ(report["findings"].at(0)["rule"].get_string().value(), "skew");
  for (const char* rule : {"skew", "spill"}) {
    EXPECT_EQ(FindingOf(report, rule).value()["stageId"].get_int64().value(), 1) << rule;
  }
}

TEST_F(DiagnoseTest, NamesTheLostExecutor) {
  const auto report = Diagnosed("generated/logs/app-20261225153342-0000");
  EXPECT_EQ(report["outcome"].get_string().value(), "succeeded");
  EXPECT_EQ(FindingOf(report, "executor-loss").value()["executorId"].get_string().value(), "1");
}

TEST_F(DiagnoseTest, FindsNothingInAUsualRunAndTheBroadcastThatWasSwitchedOff) {
  EXPECT_EQ(
      Diagnosed("nightly/logs/local-1798214506438.zstd")["findings"].get_array().value().size(),
      0U);
  const auto finding =
      FindingOf(Diagnosed("nightly/logs/local-1798214569409.zstd"), "missed-broadcast");
  EXPECT_THAT(std::string(finding.value()["advice"]),
              testing::HasSubstr("autoBroadcastJoinThreshold"));
}

TEST_F(DiagnoseTest, PrintsTextAndAnswersTheSameOverRest) {
  const std::string log = TestData("generated/logs/eventlog_v2_local-1798212969296");
  EXPECT_THAT(RunAfterglow({"diagnose", log}).out, testing::HasSubstr("skew (data), stage 1"));
  EXPECT_EQ(
      RunAfterglow({"query", "api/afterglow/v1/applications/local-1798212969296/diagnosis", log})
          .out,
      RunAfterglow({"diagnose", log, "--format", "json"}).out);
  EXPECT_EQ(RunAfterglow({"diagnose", log, "--format", "csv"}).status, 2);
  EXPECT_EQ(RunAfterglow({"diagnose", "no-such-application"}).status, 3);
}

}  // namespace
}  // namespace afterglow
