// A server deletes a log only once the store has all of it, and then never loses that copy.

#include <gmock/gmock.h>
#include <spdlog/spdlog.h>

#include "store/archive/backup.h"
#include "store/files/remote/remote_file_system.h"
#include "tests/bus/log/fixtures.h"
#include "tests/support/aws_environment.h"
#include "tests/support/fake_clock.h"
#include "tests/support/mock_s3.h"
#include "tests/support/small_log.h"
#include "tools/discovery/history_service.h"
#include "tools/ingest/ingest.h"

namespace afterglow {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Cleaning : public testing::Test {
 protected:
  static constexpr Millis kDay = 86'400'000;

  Cleaning() {
    spdlog::set_level(spdlog::level::off);
    std::filesystem::create_directory(logs_);
    options_.ingest.clock = &clock_;
    options_.cleaning.age = 7 * kDay;
  }

  void Restart() {
    service_.reset();
    service_.emplace(options_);
    service_->ScanNow();
  }

  // Stores every log, and then lets them grow old.
  void ReadAndWait(Millis time = 8 * kDay) {
    Restart();
    for (const AttemptSummary& each : ListAttempts(*service_)) service_->Open(each);
    clock_.Advance(time);
    service_->ScanNow();
  }

  std::size_t Jobs(std::string_view id) {
    const std::optional<Attempts> attempts = service_->FindApplication(id);
    return attempts ? service_->Open(attempts->front()).value().All<JobData>().size() : 0;
  }

  static std::vector<std::string> Below(const std::filesystem::path& folder) {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
      names.push_back(entry.path().lexically_relative(folder));
    std::ranges::sort(names);
    return names;
  }

  void WriteRolling(const std::string& id) {
    const std::filesystem::path folder = logs_ / ("eventlog_v2_" + id);
    WriteFile(folder / ("appstatus_" + id), "");
    WriteFile(folder / ("events_1_" + id), LogHead(id) + LogJob(0));
    WriteFile(folder / ("events_2_" + id), LogJob(1) + LogEnd());
  }

  // Stores the logs, lets `meanwhile` happen, and expects that none is deleted. Returns why not.
  std::string WhyAllStay(const std::function<void(StoreWriter&)>& meanwhile = [](StoreWriter&) {}) {
    StoreWriter store(options_.store, {.clock = &clock_});
    std::vector<std::string> locations;
    for (const EventLog& log : FindLogs(logs_).logs) {
      Ingest(store, log, options_.ingest);
      locations.push_back(log.location);
    }
    meanwhile(store);
    clock_.Advance(8 * kDay);
    const std::vector<std::string> before = Below(logs_);
    std::string news;
    CleanLogs(store, nullptr, options_.cleaning, locations,
              [&](const CleanedLog& log) { news += log.news + '\n'; });
    EXPECT_EQ(Below(logs_), before);
    return news;
  }

  static std::filesystem::path CopyOf(StoreWriter& store, const std::string& id) {
    return store.folder() / store.FindEntry({id}).value().file;
  }

  const TempDir dir_;
  const std::filesystem::path logs_ = dir_ / "logs";
  FakeClock clock_{SystemClock().Now()};
  ServiceOptions options_{
      .roots = {logs_}, .store = dir_ / "store", .scan_interval = 3'600'000, .workers = 0};
  std::optional<HistoryService> service_;
};

TEST_F(Cleaning, DeletesOldLogsWithTheirChecksumsAndFolders) {
  WriteFile(logs_ / "team/a", SmallLog("a", 3));
  WriteFile(logs_ / "team/.a.crc", "crc");
  WriteFile(logs_ / "notes.txt", "no log");
  WriteRolling("r");
  WriteFile(logs_ / "eventlog_v2_r/.events_1_r.crc", "crc");
  ReadAndWait(6 * kDay);
  EXPECT_EQ(Below(logs_).size(), 9);
  clock_.Advance(2 * kDay);
  service_->ScanNow();
  EXPECT_THAT(Below(logs_), ElementsAre("notes.txt", "team"));
  EXPECT_EQ(service_->stats().logs_cleaned, 2);
  EXPECT_TRUE(service_->FindApplication("a").value()[0].source.deleted);
  Restart();
  EXPECT_EQ(Jobs("a"), 3);
  EXPECT_EQ(Jobs("r"), 2);
}

TEST_F(Cleaning, IsOffUnlessAskedAndADryRunChangesNothing) {
  WriteFile(logs_ / "a", SmallLog("a"));
  options_.cleaning = {};
  ReadAndWait();
  const std::vector<std::string> copies = Below(options_.store / "sealed");
  options_.cleaning = {.age = kDay, .dry_run = true};
  Restart();
  EXPECT_EQ(service_->stats().logs_cleaned, 0);
  service_.reset();
  EXPECT_THAT(WhyAllStay(), HasSubstr("would delete " + (logs_ / "a").string()));
  EXPECT_THAT(Below(logs_), ElementsAre("a"));
  EXPECT_EQ(Below(options_.store / "sealed"), copies);
}

TEST_F(Cleaning, LeavesALogThatIsOnlyListed) {
  WriteFile(logs_ / "a", SmallLog("a"));
  clock_.Advance(8 * kDay);
  Restart();
  EXPECT_THAT(Below(logs_), ElementsAre("a"));
}

TEST_F(Cleaning, LeavesARootAndWhatALinkLeadsTo) {
  WriteFile(dir_ / "elsewhere/a", SmallLog("a"));
  WriteFile(dir_ / "single/b", SmallLog("b"));
  std::filesystem::create_directory_symlink(dir_ / "elsewhere", logs_ / "link");
  options_.roots.push_back(dir_ / "single/b");
  ReadAndWait();
  EXPECT_EQ(Jobs("a") + Jobs("b"), 2);
  EXPECT_THAT(Below(dir_ / "elsewhere"), ElementsAre("a"));
  EXPECT_THAT(Below(dir_ / "single"), ElementsAre("b"));
}

TEST_F(Cleaning, LeavesALogOfWhichTheStoreLacksSomething) {
  WriteFile(logs_ / "skipped", LogHead("skipped") + "{\"Event\":\n" + LogEnd());
  WriteFile(logs_ / "torn", SmallLog("torn") + "{\"Event\":\"Spark");
  WriteFile(logs_ / "cut", LogHead("cut") + LogJob(0));
  WriteFile(logs_ / "running.inprogress", SmallLog("running"));
  WriteFile(logs_ / "headless", LogJob(0) + LogEnd());
  WriteFile(logs_ / "two", SmallLog("first") + SmallLog("second"));
  const std::string news = WhyAllStay();
  for (const char* line :
       {"skipped: some of its lines could not", "torn: some of its lines could not",
        "cut: it is not finished", "running.inprogress: it is not finished",
        "headless: it lacks its beginning", "two: it holds several"})
    EXPECT_THAT(news, HasSubstr(line));
}

TEST_F(Cleaning, LeavesALogThatWasReadUnderRetentionLimits) {
  WriteFile(logs_ / "a", SmallLog("a", 30));
  options_.ingest.retention.jobs = 2;
  EXPECT_THAT(WhyAllStay(), HasSubstr("--retained-*"));
}

TEST_F(Cleaning, LeavesArchives) {
  WriteFile(logs_ / "a.zip", Zip({{"a", SmallLog("a")}}));
  WriteFile(logs_ / "r.zip", Zip({{"events_1_r", LogHead("r")}, {"events_2_r", LogEnd()}}));
  EXPECT_THAT(WhyAllStay(),
              testing::ContainsRegex("a.zip!/a: .* tar file\n.*r.zip: .* tar file\n"));
}

TEST_F(Cleaning, LeavesARollingLogAmongOtherFiles) {
  for (const char* id : {"a", "b", "c"}) WriteRolling(id);
  WriteFile(logs_ / "eventlog_v2_a/notes.txt", "mine");
  WriteFile(logs_ / "eventlog_v2_b/deeper/appstatus_b", "");
  // It stands for part 1, which is therefore never read.
  WriteFile(logs_ / "eventlog_v2_c/events_1_c.compact", LogHead("c"));
  WriteFile(logs_ / "mixed/events_1_d", SmallLog("d"));
  WriteFile(logs_ / "mixed/events_1_e", SmallLog("e"));
  const std::string news = WhyAllStay();
  for (const char* line : {"also holds notes.txt", "also holds deeper/appstatus_b",
                           "also holds events_1_c\n", "events_1_d: its parts have no folder"})
    EXPECT_THAT(news, HasSubstr(line));
}

TEST_F(Cleaning, LeavesALogThatChangedAfterItWasRead) {
  WriteFile(logs_ / "a", SmallLog("a"));
  WriteRolling("r");
  const std::string news = WhyAllStay([&](StoreWriter&) {
    AppendToFile(logs_ / "a", LogJob(1));
    WriteFile(logs_ / "eventlog_v2_r/events_3_r", LogJob(2));
  });
  EXPECT_THAT(news, HasSubstr("/a: it has changed"));
  EXPECT_THAT(news, HasSubstr("_r: it has changed"));
}

TEST_F(Cleaning, LeavesALogWhoseCopyIsDamagedLostOrRemoved) {
  for (const char* id : {"damaged", "lost", "removed"}) WriteFile(logs_ / id, SmallLog(id, 20));
  const std::string news = WhyAllStay([&](StoreWriter& store) {
    store.Remove(std::vector<AttemptId>{{"removed"}}, "by a test");
    std::string bytes = ReadFile(CopyOf(store, "damaged"));
    bytes[bytes.size() / 2] ^= 1;
    WriteFile(CopyOf(store, "damaged"), bytes);
    std::filesystem::remove(CopyOf(store, "lost"));
  });
  for (const char* line :
       {"damaged: its stored copy is damaged", "is missing", "removed: it is not stored"})
    EXPECT_THAT(news, HasSubstr(line));
}

TEST_F(Cleaning, LeavesALogIfTheStoreCannotBeWritten) {
  WriteFile(logs_ / "a", SmallLog("a"));
  EXPECT_THAT(WhyAllStay([&](StoreWriter&) {
                std::filesystem::remove_all(options_.store / "tmp");
                WriteFile(options_.store / "tmp", "in the way");
              }),
              HasSubstr("cannot clean"));
}

TEST_F(Cleaning, LeavesADuplicate) {
  WriteFile(logs_ / "poorer", SmallLog("a", 1));
  WriteFile(logs_ / "richer", SmallLog("a", 2));
  ReadAndWait();
  Restart();
  EXPECT_THAT(Below(logs_), ElementsAre("poorer"));
  EXPECT_EQ(Jobs("a"), 2);
}

TEST_F(Cleaning, LeavesTheLogOfAnEvictedCopyAndNeverEvictsACleanedOne) {
  WriteFile(logs_ / "cleaned", SmallLog("cleaned"));
  ReadAndWait();
  WriteFile(logs_ / "evicted", SmallLog("evicted"));
  options_.cleaning = {};
  ReadAndWait();
  options_.limits.max_store_bytes = 1;
  Restart();
  EXPECT_EQ(service_->stats().evictions, 1);
  options_.cleaning.age = kDay;
  Restart();
  EXPECT_THAT(Below(logs_), ElementsAre("evicted"));
  EXPECT_EQ(Jobs("cleaned"), 1);
}

TEST_F(Cleaning, ACleanedApplicationIsNeverForgotten) {
  WriteFile(logs_ / "a", SmallLog("a"));
  WriteFile(logs_ / "stray", "so that the folder is not taken for a missing mount");
  ReadAndWait(0);
  service_.reset();
  {
    StoreWriter backup(dir_ / "backup");
    MergeInto(backup, options_.store, {}, Trust::kNames);
  }
  options_.limits.forget_deleted = true;
  const auto survives = [&] {
    ReadAndWait(30 * kDay);
    const bool has_job = Jobs("a") == 1;
    service_.reset();
    return has_job;
  };
  EXPECT_TRUE(survives());
  EXPECT_THAT(Below(logs_), ElementsAre("stray"));
  options_.cleaning = {};
  EXPECT_TRUE(survives());
  {
    StoreWriter store(options_.store);
    MergeInto(store, dir_ / "backup", {}, Trust::kNames);
  }
  EXPECT_TRUE(survives()) << "after a restore from before the cleaning";
  for (const char* name : {"catalogue.db", "catalogue.db-wal", "catalogue.db-shm"})
    std::filesystem::remove(options_.store / name);
  EXPECT_TRUE(survives()) << "after the catalogue was rebuilt";
}

TEST_F(Cleaning, LeavesALogWhoseApplicationTheAgeLimitRemoves) {
  WriteFile(logs_ / "a", SmallLog("a"));
  ReadAndWait(0);
  service_.reset();
  clock_.Advance(100 * kDay);
  options_.limits.max_age = 90 * kDay;
  Restart();
  EXPECT_THAT(Below(logs_), ElementsAre("a"));
  EXPECT_THAT(ListAttempts(*service_), IsEmpty());
}

TEST_F(Cleaning, DeletesRemoteLogsAndTriesAgainAfterARefusal) {
  MockS3 s3;
  const AwsEnvironment aws(s3.port());
  ConfigureRemoteFiles({});
  s3.Put("eventlog_v2_r/appstatus_r", "");
  s3.Put("eventlog_v2_r/events_1_r", LogHead("r") + LogJob(0));
  s3.Put("eventlog_v2_r/events_2_r", LogEnd());
  const auto answer_deletions = [&](const MockS3::Reply& reply) {
    s3.SetOverride([reply](const MockS3::Request& request) {
      return request.method == "DELETE" ? std::optional(reply) : std::nullopt;
    });
  };
  const auto deletions = [&] {
    std::vector<std::string> names;
    for (const MockS3::Request& request : s3.TakeRequests()) {
      if (request.method == "DELETE") names.push_back(request.Path().substr(strlen("/logs/")));
    }
    return names;
  };
  options_.roots = {"s3://logs"};
  answer_deletions(MockS3::Error(403, "AccessDenied"));
  ReadAndWait();
  service_->ScanNow();
  EXPECT_THAT(deletions(), ElementsAre("eventlog_v2_r/appstatus_r"));
  EXPECT_EQ(service_->stats().cleaning_failures, 1);

  answer_deletions({204});
  clock_.Advance(kDay);
  service_->ScanNow();
  EXPECT_THAT(deletions(), ElementsAre("eventlog_v2_r/appstatus_r", "eventlog_v2_r/events_2_r",
                                       "eventlog_v2_r/events_1_r", "eventlog_v2_r/"));
  EXPECT_EQ(service_->stats().logs_cleaned, 1);
  service_.reset();
}

}  // namespace
}  // namespace afterglow
