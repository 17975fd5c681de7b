// Spark's configuration, given to the real program.

#include <gmock/gmock.h>

#include "tests/support/process.h"
#include "tests/support/server_process.h"
#include "tests/support/small_log.h"

namespace afterglow {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kSettingsAndExecutors =
    R"({"Event":"SparkListenerEnvironmentUpdate","JVM Information":{},"Spark Properties":{"spark.db.pin":"hush-1"},"System Properties":{},"Classpath Entries":{}}
{"Event":"org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart","executionId":0,"description":"q","details":"","physicalPlanDescription":"","sparkPlanInfo":{"nodeName":"Scan","simpleString":"Scan","children":[],"metadata":{},"metrics":[]},"time":1700000001000,"modifiedConfigs":{"spark.db.pin":"hush-2"}}
{"Event":"SparkListenerExecutorAdded","Timestamp":1700000001000,"Executor ID":"1","Executor Info":{"Host":"h","Total Cores":1,"Log Urls":{"stdout":"http://node/1"},"Attributes":{"CONTAINER_ID":"c1","LOG_FILES":"stderr,stdout"}}}
{"Event":"SparkListenerExecutorAdded","Timestamp":1700000001000,"Executor ID":"2","Executor Info":{"Host":"h","Total Cores":1,"Log Urls":{"stdout":"http://node/2"}}}
)";

class SparkOptionsTest : public testing::Test {
 protected:
  SparkOptionsTest() {
    std::filesystem::create_directory(logs_);
    WriteFile(logs_ + "/done", LogHead("done").append(kSettingsAndExecutors) + LogEnd());
    WriteFile(logs_ + "/cut.inprogress", LogHead("cut").append(kSettingsAndExecutors));
  }

  std::string Conf(const std::string& text) const {
    WriteFile(dir_ / "spark-defaults.conf", text);
    return dir_ / "spark-defaults.conf";
  }

  // Serves what was stored without any settings.
  ServerProcess ServeStored(const std::string& settings) const {
    EXPECT_EQ(RunAfterglow({"ingest", logs_, "--store", store_}).status, 0);
    return ServerProcess({"--store", store_, "--properties-file", Conf(settings)});
  }

  const TempDir dir_;
  const std::string logs_ = dir_ / "logs";
  const std::string store_ = dir_ / "store";
};

TEST_F(SparkOptionsTest, ServesFromTheFileAlone) {
  const ServerProcess server({"--properties-file", Conf("spark.history.fs.logDirectory file:" +
                                                        logs_ + "\nspark.history.store.path " +
                                                        store_ + "\nspark.ui.proxyBase /spark")});
  WaitUntil("the log is served",
            [&] { return server.Get("/spark/api/v1/applications/done").status == 200; });
  EXPECT_TRUE(std::filesystem::is_directory(store_ + "/afterglow"));
}

TEST_F(SparkOptionsTest, FlagsWinOverOptionsAndThoseOverTheFile) {
  const std::string serve =
      "SPARK_HISTORY_OPTS='-Dspark.history.ui.port=option' " +
      AfterglowCommand({"serve", "--properties-file", Conf("spark.history.ui.port file")});
  EXPECT_THAT(RunShell(serve).err, HasSubstr("not 'option'"));
  EXPECT_THAT(RunShell(serve + " --port flag").err, HasSubstr("not 'flag'"));
}

TEST_F(SparkOptionsTest, RedactsWhatWasStoredEarlier) {
  const std::string settings = "spark.redaction.regex (?i)PIN";
  const ServerProcess server = ServeStored(settings);
  for (const std::string route :
       {"v1/applications/done/environment", "afterglow/v1/applications/done/sql/0"}) {
    EXPECT_THAT(RunAfterglow({"query", "/api/" + route, "--store", store_}).out, HasSubstr("hush"));
    EXPECT_THAT(server.Get("/api/" + route).body, HasSubstr(R"-("*********(redacted)")-"));
    EXPECT_THAT(server.Get("/api/" + route).body, Not(HasSubstr("hush")));
  }
  for (const std::string& app : {std::string("done"), logs_ + "/done"}) {
    EXPECT_THAT(
        RunAfterglow({"env", app, "--store", store_, "--properties-file", Conf(settings)}).out,
        HasSubstr("(redacted)"));
  }
}

TEST_F(SparkOptionsTest, RefusesAPatternThatItCannotHonour) {
  for (const std::string pattern : {"(?<!public)key", "[a-z&&[^b]]"}) {
    const Finished run = RunAfterglow(
        {"ingest", logs_, "--properties-file", Conf("spark.redaction.regex " + pattern)});
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr("spark.redaction.regex"));
  }
}

TEST_F(SparkOptionsTest, RewritesLogLinksWhereItHasTheAttributes) {
  const ServerProcess server = ServeStored(
      "spark.history.custom.executor.log.url http://logs/{{CONTAINER_ID}}/{{FILE_NAME}}?all\n"
      "spark.history.custom.executor.log.url.applyIncompleteApplication false");
  const std::string done = server.Get("/api/v1/applications/done/executors").body;
  EXPECT_THAT(
      done,
      HasSubstr(R"({"stderr":"http://logs/c1/stderr?all","stdout":"http://logs/c1/stdout?all"})"));
  EXPECT_THAT(done, HasSubstr("http://node/2"));
  EXPECT_THAT(server.Get("/api/v1/applications/cut/executors").body, HasSubstr("http://node/1"));
}

TEST_F(SparkOptionsTest, MakesOneLinkWithoutAFileName) {
  const ServerProcess server =
      ServeStored("spark.history.custom.executor.log.url http://logs/{{CONTAINER_ID}}");
  EXPECT_THAT(server.Get("/api/v1/applications/cut/executors").body,
              HasSubstr(R"({"log":"http://logs/c1"})"));
}

TEST_F(SparkOptionsTest, SaysWhyAFileCannotBeRead) {
  EXPECT_THAT(RunAfterglow({"apps", "--properties-file", store_}).err, HasSubstr("No such file"));
  EXPECT_THAT(RunAfterglow({"apps", "--properties-file", logs_}).err, HasSubstr("Is a directory"));
}

}  // namespace
}  // namespace afterglow
