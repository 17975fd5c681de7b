#include <gmock/gmock.h>

#include "tests/support/aws_environment.h"
#include "tests/support/mock_s3.h"
#include "tests/support/rclone_server.h"
#include "tests/support/server_process.h"
#include "tests/support/small_log.h"

namespace afterglow {
namespace {

using testing::HasSubstr;

class RealS3Test : public testing::Test {
 protected:
  void SetUp() override {
    program_ = RcloneServer::Find().value_or("");
    if (program_.empty())
      GTEST_SKIP() << "needs rclone 1.65 or later, on the PATH or in AFTERGLOW_RCLONE";
    std::filesystem::create_directories(bucket_);
  }

  void StartS3() {
    rclone_ = std::make_unique<RcloneServer>(program_, dir_ / "buckets");
    aws_ = std::make_unique<AwsEnvironment>(rclone_->port());
    AwsEnvironment::SetKeys(RcloneServer::kAccessKey, RcloneServer::kSecretKey);
  }

  TempDir dir_;
  const std::filesystem::path bucket_ = dir_ / "buckets/logs";
  std::string program_;
  std::unique_ptr<RcloneServer> rclone_;
  std::unique_ptr<AwsEnvironment> aws_;
};

TEST_F(RealS3Test, AnswersAsFromDisk) {
  const std::filesystem::path folder = bucket_ / "a b+c%20é";
  std::filesystem::copy(TestData("generated/logs"), folder,
                        std::filesystem::copy_options::recursive);
  // S3 keeps whole seconds, and a task without an end lasts until its log's time.
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    std::filesystem::last_write_time(
        file, std::chrono::floor<std::chrono::seconds>(file.last_write_time()));
  }
  // With these the logs are on the second page.
  for (int i = 0; i < 1010; ++i) WriteFile(folder / fmt::format("a {}.txt", i), "no log");
  StartS3();
  const ServerProcess disk({"--logs", folder, "--store", dir_ / "from-disk"});
  const ServerProcess s3({"--logs", "s3a://logs/a b+c%20é/", "--store", dir_ / "from-s3"});
  for (const ServerProcess* server : {&disk, &s3}) {
    WaitUntil("the logs are listed", [&] { return server->Metric("afterglow_scans_total") > 0; });
  }
  int compared = 0;
  for (const auto& log : std::filesystem::directory_iterator(TestData("generated/logs"))) {
    std::string app = log.path().filename();
    if (app.starts_with("eventlog_v2_")) app.erase(0, 12);
    app.resize(std::min(app.size(), app.find('.')));
    // In a running log such a task lasts until the time of reading.
    const char* stages = log.path().extension() == ".inprogress" ? "stages" : "stages?details=true";
    for (const char* route : {"jobs", stages, "allexecutors", "environment", "logs"}) {
      const std::string target = fmt::format("/api/v1/applications/{}/{}", app, route);
      const HttpReply expected = disk.Get(target);
      EXPECT_EQ(expected.status, 200) << target;
      const HttpReply actual = s3.Get(target);
      // What has not ended has a duration that depends on the time of asking.
      if (disk.Get(target).body != expected.body) continue;
      EXPECT_TRUE(actual.body == expected.body) << target;
      ++compared;
    }
  }
  EXPECT_GT(compared, 65);
}

TEST_F(RealS3Test, CommandsTakeAnObject) {
  WriteFile(bucket_ / "my app+1", SmallLog("app-1", 2));
  StartS3();
  for (const char* command : {"jobs", "watch"}) {
    const Finished run = RunAfterglow({command, "s3://logs/my app+1"});
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(run.out, RunAfterglow({command, bucket_ / "my app+1"}).out);
  }
  const std::vector<std::string> ingest = {"ingest", "s3://logs", "--store", dir_ / "store"};
  EXPECT_THAT(RunAfterglow(ingest).out, HasSubstr("app-1"));
  EXPECT_THAT(RunAfterglow(ingest).out, HasSubstr("unchanged"));

  AwsEnvironment::SetKeys(RcloneServer::kAccessKey, "wrong");
  const Finished refused = RunAfterglow(ingest);
  EXPECT_NE(refused.status, 0);
  EXPECT_THAT(refused.err, HasSubstr("SignatureDoesNotMatch"));
}

class ServeS3Test : public testing::Test {
 protected:
  void Serve() {
    std::filesystem::create_directories(dir_ / "local");
    server_ = std::make_unique<ServerProcess>(
        std::vector<std::string>{"--logs", "s3://logs/events", "--logs", dir_ / "local", "--store",
                                 dir_ / "store", "--scan-interval", "50ms"});
  }

  void AwaitJob(const std::string& app, int job) const {
    const std::string target = fmt::format("/api/v1/applications/{}/jobs/{}", app, job);
    WaitUntil(target, [&] { return server_->Get(target).status == 200; });
  }

  MockS3 s3_;
  AwsEnvironment aws_{s3_.port()};
  TempDir dir_;
  std::unique_ptr<ServerProcess> server_;
};

TEST_F(ServeS3Test, ScansOnlyListAndAFailedOneLosesNothing) {
  s3_.Put("events/app-1", SmallLog("app-1"));
  Serve();
  AwaitJob("app-1", 0);
  const std::int64_t scans_before = server_->Metric("afterglow_scans_total");
  s3_.TakeRequests();
  server_->WaitForFreshScan();
  const std::vector<MockS3::Request> requests = s3_.TakeRequests();
  EXPECT_LE(std::ssize(requests), server_->Metric("afterglow_scans_total") - scans_before + 1);
  for (const MockS3::Request& request : requests)
    EXPECT_TRUE(request.IsListing()) << request.target;

  const std::string listed = server_->Get("/api/v1/applications").body;
  s3_.SetOverride([](const MockS3::Request&) { return MockS3::Error(403, "AccessDenied"); });
  server_->WaitForFreshScan();
  EXPECT_EQ(server_->Get("/api/v1/applications").body, listed);
  EXPECT_THAT(server_->Get("/api/afterglow/v1/logs").body, HasSubstr("s3://logs/events/app-1"));
}

TEST_F(ServeS3Test, FollowsARollingLogAndThenALocalOneWhileS3IsSilent) {
  s3_.Put("events/eventlog_v2_far/appstatus_far.inprogress", "");
  s3_.Put("events/eventlog_v2_far/events_1_far", LogHead("far") + LogJob(0));
  WriteFile(dir_ / "local/near.inprogress", LogHead("near") + LogJob(0));
  Serve();
  AwaitJob("far", 0);
  AwaitJob("near", 0);
  s3_.TakeObjectBytesSent();
  s3_.Put("events/eventlog_v2_far/events_2_far", LogJob(1));
  AwaitJob("far", 1);
  EXPECT_LE(s3_.TakeObjectBytesSent(), (LogHead("far") + LogJob(0) + LogJob(1)).size());

  s3_.SetOverride([](const MockS3::Request&) {
    return MockS3::Reply{.fault = MockS3::Reply::Fault::kSilence};
  });
  s3_.TakeRequests();
  WaitUntil("the follower waits for S3", [&] {
    return std::ranges::any_of(s3_.TakeRequests(), [](const MockS3::Request& request) {
      return request.Query("prefix") == "events/eventlog_v2_far/";
    });
  });
  AppendToFile(dir_ / "local/near.inprogress", LogJob(1));
  AwaitJob("near", 1);
  EXPECT_EQ(server_->Stop(SIGTERM), 0);
}

}  // namespace
}  // namespace afterglow
