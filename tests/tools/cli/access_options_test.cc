#include <gmock/gmock.h>

#include "tests/support/process.h"
#include "tests/support/server_process.h"
#include "tests/support/small_log.h"

namespace afterglow {
namespace {

TEST(AccessOptionsTest, RefusesToStartWithWhatItCannotEnforce) {
  for (const char* flags :
       {"--acls", "--user-header X-User", "--trusted-proxy ,", "--trusted-proxy proxy.local"}) {
    const Finished run =
        RunShell("timeout 60 " + AfterglowCommand({"serve", "--port", "0"}) + " " + flags);
    EXPECT_EQ(run.status, 2) << flags;
    EXPECT_THAT(run.err, testing::HasSubstr("--trusted-proxy"));
  }
}

TEST(AccessOptionsTest, HoldsRequestsToTheHeadersThatItNames) {
  const TempDir dir;
  WriteFile(dir / "logs/a", SmallLog("a"));
  const ServerProcess server({"--logs", dir / "logs", "--store", dir / "store", "--acls",
                              "--trusted-proxy", "127.0.0.0/8", "--user-header", "X-User",
                              "--groups-header", "X-Groups", "--admin-groups", "a, ops"});
  const auto status = [&](const std::string& headers) {
    return server.Get("/api/v1/applications/a/jobs", headers).status;
  };
  EXPECT_EQ(status("X-User: etl\r\n"), 200);
  EXPECT_EQ(status("X-User: bo\r\nX-Groups: ops\r\n"), 200);
  EXPECT_EQ(status("X-User: bo\r\nX-Forwarded-Groups: ops\r\n"), 404);
  EXPECT_EQ(status("X-Forwarded-User: etl\r\n"), 403);
}

}  // namespace
}  // namespace afterglow
