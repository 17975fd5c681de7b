#include "tools/discovery/history_service.h"

#include <gmock/gmock.h>
#include <spdlog/spdlog.h>

#include "store/archive/memory_history.h"
#include "store/archive/store.h"
#include "tests/support/fake_clock.h"
#include "tests/support/files.h"
#include "tests/support/held_file.h"
#include "tests/support/small_log.h"
#include "tests/support/wait_until.h"
#include "tools/ingest/ingest.h"
#include "tools/ingest/log_probe.h"

namespace afterglow {
namespace {

constexpr Millis kWholeDay = 86'400'000;

// With no workers and no periodic scans, nothing happens unless a test asks for it.
class Service : public testing::Test {
 protected:
  Service() {
    spdlog::set_level(spdlog::level::off);
    std::filesystem::create_directory(logs);
    options.ingest.clock = &clock;
  }

  void Restart() {
    service.reset();
    service.emplace(options);
    service->ScanNow();
  }

  std::vector<std::string> Listed() {
    std::vector<std::string> ids;
    for (const AttemptSummary& each : ListAttempts(*service)) ids.push_back(each.app_id);
    return ids;
  }

  AttemptSummary Summary(std::string_view id) { return service->FindApplication(id).value()[0]; }
  std::size_t Jobs(std::string_view id) {
    return service->Open(Summary(id)).value().All<JobData>().size();
  }

  SeenLog Seen(std::string_view name) {
    SeenLog seen{.reason = "not seen"};
    for (const SeenLog& log : service->FindLogs({.limit = 100}).logs) {
      if (log.location.ends_with(name)) seen = log;
    }
    return seen;
  }

  std::filesystem::path TableOf(std::string_view id) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(options.store)) {
      const std::string name = entry.path().filename();
      if (name.starts_with(id) && entry.path().extension() == ".ldb") return entry.path();
    }
    throw std::runtime_error("no table");
  }

  const TempDir dir;
  const std::filesystem::path logs = dir / "logs";
  FakeClock clock{SystemClock().Now()};
  ServiceOptions options{
      .roots = {logs}, .store = dir / "store", .scan_interval = 3'600'000, .workers = 0};
  std::optional<HistoryService> service;
};

TEST_F(Service, ListsBeforeItIngestsAndIngestsOnRequest) {
  WriteFile(logs / "nested/deep/a", SmallLog("a", 3));
  WriteFile(logs / "notes.txt", "hello");
  Restart();
  EXPECT_THAT(Listed(), testing::ElementsAre("a"));
  EXPECT_EQ(Summary("a").end_time, 1700000009000);
  EXPECT_EQ(Seen("/a").state, LogState::kWaiting);
  EXPECT_EQ(Seen("notes.txt").state, LogState::kSkipped);
  EXPECT_EQ(Jobs("a"), 3);
  EXPECT_EQ(Seen("/a").state, LogState::kReady);
}

TEST_F(Service, LooksAnUnlistedIdUpUnderSparksNamesButForcesNoScan) {
  Restart();
  WriteFile(logs / "b", SmallLog("b"));
  EXPECT_EQ(Jobs("b"), 1);
  WriteFile(logs / "elsewhere/odd.json", SmallLog("c", 2));
  const std::int64_t scans = service->stats().scans;
  EXPECT_EQ(service->FindApplication("c"), std::nullopt);
  EXPECT_EQ(service->stats().scans, scans);
  service->ScanNow();
  EXPECT_EQ(Jobs("c"), 2);
  EXPECT_EQ(service->FindApplication("../b"), std::nullopt);
}

TEST_F(Service, DoesNotOpenAnUnchangedFileAfterARestart) {
  WriteFile(logs / "a", SmallLog("a"));
  Restart();
  Jobs("a");
  // Other bytes under the same size, time and inode show whether it is opened.
  const auto time = std::filesystem::last_write_time(logs / "a");
  WriteFile(logs / "a", SmallLog("z"));
  std::filesystem::last_write_time(logs / "a", time);
  Restart();
  EXPECT_THAT(Listed(), testing::ElementsAre("a"));
  EXPECT_EQ(Jobs("a"), 1);
  EXPECT_EQ(service->stats().logs_ingested, 0);
}

TEST_F(Service, FollowsALogThatIsRenamedAfterItWasListed) {
  WriteFile(logs / "a.inprogress", LogHead("a") + LogJob(0));
  Restart();
  EXPECT_EQ(Summary("a").end_time, std::nullopt);
  AppendToFile(logs / "a.inprogress", LogJob(1) + LogEnd());
  std::filesystem::rename(logs / "a.inprogress", logs / "a");
  EXPECT_GE(Jobs("a"), 1);
  WaitUntil("it has ended", [&] { return Summary("a").end_time.has_value(); });
  service->ScanNow();
  EXPECT_EQ(Jobs("a"), 2);
  EXPECT_EQ(Summary("a").end_time, 1700000009000);
  EXPECT_FALSE(Summary("a").source.deleted);
}

TEST_F(Service, UnlistsALogThatVanishesBeforeItIsRead) {
  WriteFile(logs / "a", SmallLog("a"));
  Restart();
  std::filesystem::remove(logs / "a");
  EXPECT_FALSE(service->Open(Summary("a")).has_value());
  EXPECT_THAT(Listed(), testing::IsEmpty());
}

TEST_F(Service, KeepsAndMarksAnApplicationWhoseLogIsDeletedUnlessToldToForget) {
  WriteFile(logs / "a", SmallLog("a"));
  Restart();
  Jobs("a");
  std::filesystem::remove(logs / "a");
  service->ScanNow();
  EXPECT_EQ(Jobs("a"), 1);
  EXPECT_TRUE(Store(options.store, {.beside_own_writer = true})
                  .FindApplication("a")
                  .value()[0]
                  .source.deleted);
  options.limits.forget_deleted = true;
  Restart();
  EXPECT_THAT(Listed(), testing::IsEmpty());
}

TEST_F(Service, ForgetsNothingWhileARootCannotBeListed) {
  options.limits.forget_deleted = true;
  WriteFile(logs / "a", SmallLog("a"));
  Restart();
  Jobs("a");
  std::filesystem::rename(logs, dir / "unmounted");
  service->ScanNow();
  Restart();
  EXPECT_EQ(Jobs("a"), 1);
  EXPECT_GT(service->stats().scan_failures, 0);
}

TEST_F(Service, EvictsWhatItCanRebuildAndNeverAnOnlyCopy) {
  WriteFile(logs / "kept", SmallLog("kept"));
  WriteFile(logs / "only", SmallLog("only"));
  Restart();
  Jobs("kept");
  Jobs("only");
  std::filesystem::remove(logs / "only");
  options.limits.max_store_bytes = 1;
  Restart();
  Restart();
  EXPECT_THAT(Listed(), testing::ElementsAre("kept", "only"));
  EXPECT_EQ(Seen("/kept").state, LogState::kEvicted);
  EXPECT_TRUE(service->stats().over_size_limit);
  EXPECT_EQ(Jobs("kept"), 1);
  EXPECT_EQ(Jobs("only"), 1);
}

TEST_F(Service, DropsWhatIsOlderThanTheAgeLimitAndDoesNotReadItAgain) {
  options.limits.max_age = 60'000;
  WriteFile(logs / "a", SmallLog("a"));
  Restart();
  Jobs("a");
  clock.Advance(120'000);
  service->ScanNow();
  EXPECT_THAT(Listed(), testing::IsEmpty());
  EXPECT_EQ(Seen("/a").reason, "older than the age limit");
  EXPECT_THAT(TableOf("a").string(), testing::HasSubstr("/trash/"));
  clock.Advance(kTimeInTrash + 2 * kWholeDay);
  service->ScanNow();
  EXPECT_THROW(TableOf("a"), std::runtime_error);
}

TEST_F(Service, SetsADamagedCopyAsideAndRebuildsIt) {
  WriteFile(logs / "hurt", SmallLog("hurt", 2));
  Restart();
  Jobs("hurt");
  service.reset();
  std::string table = ReadFile(TableOf("hurt"));
  table[10] ^= 1;
  WriteFile(TableOf("hurt"), table);
  Restart();
  EXPECT_EQ(Jobs("hurt"), 2);
  EXPECT_FALSE(std::filesystem::is_empty(options.store / "damaged"));
}

// The queue asks for the time before it reads, and a listener asks next.
class FatalClock final : public Clock {
 public:
  Millis Now() const override {
    if (std::this_thread::get_id() == victim && ++calls > 1) std::_Exit(9);
    return SystemClock().Now();
  }

  std::thread::id victim;
  mutable int calls = 0;
};

TEST_F(Service, TriesALogThatItHasDiedOfThreeTimesOnlyOnceADay) {
  WriteFile(logs / "fatal", SmallLog("fatal", 2));
  const auto die_reading = [&] {
    FatalClock fatal;
    options.ingest.clock = &fatal;
    Restart();
    const AttemptSummary listed = Summary("fatal");
    fatal.victim = std::this_thread::get_id();
    service->Open(listed);
  };
  for (int death = 0; death < 3; ++death)
    EXPECT_EXIT(die_reading(), testing::ExitedWithCode(9), "");
  WriteFile(logs / "sound", SmallLog("sound"));
  Restart();
  EXPECT_FALSE(service->Open(Summary("fatal")));
  EXPECT_EQ(Seen("/fatal").state, LogState::kFailed);
  EXPECT_THAT(Seen("/fatal").reason, testing::HasSubstr("died 3 times"));
  EXPECT_EQ(Jobs("sound"), 1);
  clock.Advance(2 * kWholeDay);
  service->ScanNow();
  EXPECT_EQ(Jobs("fatal"), 2);
}

TEST_F(Service, TriesAFailedLogAgainOnlyAfterAWhile) {
  options.ingest.max_line_bytes = 500;
  WriteFile(logs / "a", LogHead("a") + std::string(600, ' ') + "\n" + LogEnd());
  Restart();
  Jobs("a");
  service->ScanNow();
  EXPECT_EQ(Seen("/a").state, LogState::kFailed);
  EXPECT_EQ(Summary("a").end_time, std::nullopt);
  clock.Advance(60'000);
  service->ScanNow();
  EXPECT_EQ(Seen("/a").state, LogState::kWaiting);
}

TEST_F(Service, IngestsInTheBackgroundAndBoundsOpenAttempts) {
  for (const std::string id : {"a", "b", "c", "d"}) WriteFile(logs / id, SmallLog(id));
  options.workers = 2;
  options.max_open_attempts = 2;
  Restart();
  WaitUntil("all is ingested", [&] { return service->stats().logs_ingested >= 4; });
  ASSERT_THAT(Listed(), testing::ElementsAre("a", "b", "c", "d"));
  for (const std::string& id : Listed()) EXPECT_EQ(Jobs(id), 1);
  EXPECT_EQ(service->stats().attempts_open, 2);
  EXPECT_EQ(service->stats().logs_ingested, 4);
}

TEST_F(Service, KeepsTheRowOfAnEvictedApplicationWhoseLogGoes) {
  WriteFile(logs / "a", SmallLog("a", 2));
  Restart();
  Jobs("a");
  options.limits.max_store_bytes = 1;
  Restart();
  ASSERT_EQ(Seen("/a").state, LogState::kEvicted);
  std::filesystem::rename(logs / "a", dir / "a");
  Restart();
  EXPECT_THAT(Summary("a").missing, testing::HasSubstr("evicted"));
  EXPECT_EQ(service->Open(Summary("a")), std::nullopt);
  std::filesystem::rename(dir / "a", logs / "a");
  service->ScanNow();
  EXPECT_EQ(Summary("a").missing, "");
  EXPECT_EQ(Jobs("a"), 2);
}

TEST_F(Service, WaitsADayForAMountThatReadsAsEmpty) {
  options.limits.forget_deleted = true;
  for (const std::string id : {"a", "b", "c"}) WriteFile(logs / id, SmallLog(id));
  Restart();
  for (const std::string id : {"a", "b", "c"}) Jobs(id);
  const auto unmount = [&] {
    std::filesystem::rename(logs, dir / "away");
    std::filesystem::create_directory(logs);
    service->ScanNow();
    Restart();
    EXPECT_EQ(Listed().size(), 3);
  };
  unmount();
  std::filesystem::rename(dir / "away", logs);
  clock.Advance(kWholeDay / 2);
  service->ScanNow();
  clock.Advance(kWholeDay);
  service->ScanNow();
  EXPECT_FALSE(Summary("b").source.deleted);
  EXPECT_EQ(service->stats().logs_ingested, 0);

  unmount();
  clock.Advance(kWholeDay + 1);
  service->ScanNow();
  EXPECT_THAT(Listed(), testing::IsEmpty());
  EXPECT_THAT(TableOf("b").string(), testing::HasSubstr("/trash/"));
}

TEST_F(Service, IsNotReadyUntilARootAnswersAndSaysWhy) {
  std::filesystem::remove(logs);
  Restart();
  EXPECT_FALSE(service->IsReady());
  EXPECT_EQ(Seen("/logs").state, LogState::kFailed);
  EXPECT_THAT(Seen("/logs").reason, testing::HasSubstr("no such file"));
  std::filesystem::create_directory(logs);
  service->ScanNow();
  EXPECT_TRUE(service->IsReady());
  EXPECT_EQ(Seen("/logs").reason, "not seen");
}

TEST_F(Service, LetsNoRootWaitForAnother) {
  WriteFile(dir / "slow/a", SmallLog("a"));
  options.roots.insert(options.roots.begin(), dir / "slow");
  options.scan_interval = 5;
  options.workers = 1;
  const HeldFile held(dir / "slow/a");
  service.emplace(options);
  held.WaitForReader();
  WriteFile(dir / "b", SmallLog("b", 2));
  std::filesystem::rename(dir / "b", logs / "b");
  WaitUntil("the other root's log is read", [&] { return service->stats().logs_ingested > 0; });
  EXPECT_THAT(Listed(), testing::ElementsAre("b"));
  EXPECT_EQ(Jobs("b"), 2);
}

TEST_F(Service, ListsNoMixtureOfTwoApplicationsInOneFile) {
  WriteFile(logs / "a", LogHead("a") + LogJob(0) + SmallLog("b", 3));
  Restart();
  for (const AttemptSummary& each : ListAttempts(*service)) EXPECT_EQ(each.end_time, std::nullopt);
  EXPECT_EQ(Jobs("a"), 1);
  EXPECT_EQ(Jobs("b"), 3);
}

TEST(LogProber, AgreesWithAWholeReadingWhenItIsConclusive) {
  const FakeClock clock;
  int conclusive = 0;
  for (const char* suite : {"generated/logs", "messy/logs"}) {
    for (const EventLog& log : FindLogs(TestData(suite)).logs) {
      ProbeResult probe = LogProber(clock).Probe(log);
      if (!probe.conclusive) continue;
      ++conclusive;
      MemoryHistory memory;
      const AttemptSummary whole = Ingest(memory, log, {.clock = &clock}).summary.value();
      // A probe reads only the head and the tail, so it may miss the latest event and the cause.
      EXPECT_LE(probe.summary.last_event_time, whole.last_event_time) << log.location;
      EXPECT_EQ(probe.summary.verdict.ended, whole.verdict.ended) << log.location;
      probe.summary.last_event_time = whole.last_event_time;
      EXPECT_EQ(probe.summary.verdict.failed, whole.verdict.failed) << log.location;
      probe.summary.verdict = whole.verdict;
      EXPECT_EQ(probe.summary, whole) << log.location;
    }
  }
  EXPECT_GE(conclusive, 15);  // At least those that Spark wrote.
}

}  // namespace
}  // namespace afterglow
