#include "tests/bus/log/fixtures.h"

namespace afterglow {
namespace {

const std::string kOne = EventLine(1);
const std::string kTwo = EventLine(2);

struct LayoutCase {
  const char* name;
  NamedFiles files;
  std::vector<std::string> outcomes;  // The start of each, as Outcomes() words them.
};

std::vector<std::string> Outcomes(const FoundLogs& found, const std::string& root) {
  std::vector<std::string> outcomes;
  for (const EventLog& log : found.logs) {
    const TextRead reading = ReadLog(log);
    outcomes.push_back(log.location.substr(root.size()) + (log.in_progress ? " growing " : " ") +
                       reading.text + reading.error + ".");
  }
  for (const PassedOver& passed : found.passed_over) {
    outcomes.push_back(passed.location.substr(root.size()) +
                       (passed.kind == PassedOver::Kind::kStray ? " stray: " : " broken: ") +
                       passed.reason);
  }
  return outcomes;
}

std::vector<LayoutCase> LayoutCases() {
  const std::string both = kOne + kTwo + ".";
  const std::string tar_gz = Gzip(Tar({{"a", kOne}}));
  return {
      {"single",
       {{"a/b/x.ZSTD.InProgress", Zstd(kOne)}, {"a/.x.crc", "crc"}},
       {"a/b/x.ZSTD.InProgress growing " + kOne}},
      {"compacted",
       {{"r/events_8_a", "old"},
        {"r/events_9_a", "old"},
        {"r/events_9_a.lz4.compact", Lz4(kOne)},
        {"r/EVENTS_10_A", kTwo},
        {"r/appstatus_a.inprogress", ""}},
       {"r growing " + both}},
      {"no_marker", {{"r/events_1_a", kOne}, {"r/events_2_a.gz", Gzip(kTwo)}}, {"r " + both}},
      {"gap", {{"r/events_1_a", kOne}, {"r/events_3_a", kTwo}}, {"r broken: part 2 is missing"}},
      {"no_first_part", {{"r/events_2_a", kOne}, {"r/appstatus_a", ""}}, {"r broken: the parts"}},
      {"duplicate",
       {{"r/events_1_a", kOne}, {"r/events_1_a.zstd", Zstd(kOne)}},
       {"r broken: events_1_a and events_1_a.zstd"}},
      {"databricks",
       {{"d/eventlog", kTwo}, {"d/eventlog-2024-01-31--09-00.gz", Gzip(kOne)}},
       {"d " + both}},
      {"databricks_download",
       {{"d/eventlog", kTwo}, {"d/eventlog-2024-01-31--09-00.zip.gz", Gzip(kOne)}},
       {"d " + both}},
      {"strays",
       {{"empty", ""}, {"notes", "{\"a\":1}\n"}, {"new.inprogress", "LZ4B"}, {"cut", "LZ4B"}},
       {"empty stray", "notes stray", "new.inprogress stray", "cut broken"}},
      {"damaged_first_line", {{"x", "oops\n" + kOne}}, {"x oops\n" + kOne}},
      {"indented",
       {{"x", "{\n  \"Event\": \"SparkListenerLogStart\"\n}\n"}},
       {"x broken: events are not one to a line"}},
      {"zip_from_a_mac",
       {{"z", Zip({{"r/events_2_a", kTwo},
                   {"__MACOSX/r/._events_1_a", "x"},
                   {"r/.DS_Store", "x"},
                   {"r/events_1_a.zstd", Zstd(kOne)},
                   {"é", kOne}})}},
       {"z!/r " + both, "z!/é " + kOne}},
      {"three_deep",
       {{"z", Gzip(Tar({{"./y", Zip({{"x", Zip({{"a", kOne}, {"b", kTwo}})}})}}))}},
       {"z!/y!/x!/a " + kOne + ".", "z!/y!/x!/b " + kTwo + "."}},
      {"four_deep",
       {{"z", Zip({{"y", Zip({{"x", Zip({{"w", Zip({{"a", kOne}})}})}})}, {"b", kTwo}})}},
       {"z!/b " + kTwo, "z!/y!/x!/w broken: zip or tar files are nested over 3 deep"}},
      {"cut_archives",
       {{"t", tar_gz.substr(0, tar_gz.size() - 4)},
        {"z", Zip({{"a", kOne}, {"b", kTwo}}).substr(0, 170)}},
       {"t broken", "z broken"}},
  };
}

class LayoutTest : public LogFolderTest, public testing::WithParamInterface<LayoutCase> {};

TEST_P(LayoutTest, FindsAndReads) {
  for (const auto& [name, bytes] : GetParam().files) Write(name, bytes);
  std::vector<testing::Matcher<std::string>> expected;
  for (const std::string& outcome : GetParam().outcomes) {
    expected.emplace_back(testing::StartsWith(outcome));
  }
  EXPECT_THAT(Outcomes(FindLogs(Path()), Path()), testing::UnorderedElementsAreArray(expected));
}

INSTANTIATE_TEST_SUITE_P(Each, LayoutTest, testing::ValuesIn(LayoutCases()),
                         [](const auto& test) { return test.param.name; });

using FindLogsTest = LogFolderTest;

TEST_F(FindLogsTest, ANamedPartStandsForItsLog) {
  Write("r/events_1_a", kOne);
  EXPECT_EQ(ReadLog(FindLogs(Write("r/events_2_a", kTwo)).logs.at(0)).text, kOne + kTwo);
}

TEST_F(FindLogsTest, TakesFileUrlsAndRefusesOthers) {
  Write("a b", kOne);
  EXPECT_EQ(FindLogs("file://" + Path("a%20b")).logs.at(0).location, Path("a b"));
  EXPECT_THAT([] { FileSystemFor("dbfs:/logs"); },
              testing::ThrowsMessage<FileError>(testing::HasSubstr("cannot read dbfs:")));
  EXPECT_THROW(FindLogs(Path("missing")), FileError);
}

TEST_F(FindLogsTest, ReportsDanglingLinksAndSurvivesLoops) {
  Write("d/log", kOne);
  std::filesystem::create_directory_symlink(Path(), Path("d/loop"));
  std::filesystem::create_symlink(Path("missing"), Path("link"));
  EXPECT_THAT(Outcomes(FindLogs(Path()), Path()),
              testing::ElementsAre("d/log " + kOne + ".", testing::StartsWith("link broken")));
}

TEST_F(FindLogsTest, TheFingerprintChangesWithTheLog) {
  const auto fingerprint = [&] { return OnlyCandidate(Path("r")).fingerprint; };
  Write("r/events_1_a", kOne);
  Write("r/appstatus_a.inprogress", "");
  const std::string first = fingerprint();
  EXPECT_EQ(fingerprint(), first);
  AppendToFile(Path("r/events_1_a"), kTwo);
  const std::string grown = fingerprint();
  EXPECT_NE(grown, first);
  std::filesystem::rename(Path("r/appstatus_a.inprogress"), Path("r/appstatus_a"));
  EXPECT_NE(fingerprint(), grown);
}

TEST(MessyLogsTest, OnlyStraysArePassedOver) {
  const FoundLogs found = FindLogs(TestData("messy/logs"));
  std::vector<std::string> strays;
  for (const PassedOver& passed : found.passed_over) {
    EXPECT_EQ(passed.kind, PassedOver::Kind::kStray) << passed.reason;
    strays.push_back(std::filesystem::path(passed.location).filename());
  }
  EXPECT_THAT(strays, testing::UnorderedElementsAre("README.md", "notes.json", "empty", "_SUCCESS",
                                                    "eventlog_v2_a"));
  EXPECT_EQ(found.logs.size(), 12);
  for (const EventLog& log : found.logs) {
    const TextRead reading = ReadLog(log);
    EXPECT_EQ(reading.error, "");
    EXPECT_NE(reading.text.find("SparkListenerJobEnd"), std::string::npos) << log.location;
  }
}

}  // namespace
}  // namespace afterglow
