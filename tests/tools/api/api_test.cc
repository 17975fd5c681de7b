#include "tools/api/api.h"

#include <gmock/gmock.h>

#include "store/status/status_writer.h"
#include "tests/support/hand_made_history.h"
#include "tests/support/tasks.h"

namespace afterglow {
namespace {

constexpr Millis kStartOf2024 = 1'704'067'200'000;
constexpr Millis kOneDay = 86'400'000;

// Three applications that share one set of records, and one whose store is damaged.
class ThreeApplications : public HandMadeHistory {
 public:
  ThreeApplications() {
    StatusWriter writer(database());
    writer.Put(JobData{.id = 1, .status = JobStatus::kFailed});
    writer.Put(JobData{.id = 2, .status = JobStatus::kSucceeded});
    writer.Put(StageData{.info = {.key = {1, 0}}, .tasks = {.completed = 2, .failed = 1}});
    writer.Put(StageData{.info = {.key = {1, 1}}, .status = StageStatus::kActive});
    writer.AddTask({1, 0}, FinishedTask(7, 30));
    writer.AddTask({1, 0}, FinishedTask(8, 2500));
    writer.AddTask({1, 0}, FinishedTask(9, 40, TaskStatus::kFailed));
    for (const char* id : {"2", "10", "driver", "fallback"}) writer.Put(ExecutorData{.id = id});
    writer.Put(ExecutorData{.id = "3", .remove_time = 1});
    for (const int id : {0, 1, 2}) writer.Put(SqlExecution{.id = id});
    writer.Put(Anomalies{{{.kind = AnomalyKind::kUnknownEvent, .count = 4}}});
    writer.Commit();
    Add({{.app_id = "live", .name = "Nightly", .user = "bo", .start_time = kStartOf2024},
         {.app_id = "a",
          .name = "etl",
          .user = "Bob",
          .start_time = kStartOf2024,
          .end_time = kStartOf2024 + kOneDay,
          .source = {.size = 5, .deleted = true}},
         {.app_id = "y/z",
          .attempt_id = "2",
          .start_time = kStartOf2024 + kOneDay,
          .end_time = kStartOf2024 + 2 * kOneDay}});
  }

  std::optional<Attempts> FindApplication(std::string_view app_id) override {
    if (app_id == "damaged") throw StoreDamaged("bad checksum");
    return HandMadeHistory::FindApplication(app_id);
  }
};

// The value of each field with this name, separated by spaces and without quotes.
std::string ValuesNamed(const std::string& json, const std::string& name) {
  const std::string key = '"' + name + "\":";
  std::string values;
  for (auto at = json.find(key); at != std::string::npos; at = json.find(key, at)) {
    at += key.size();
    const auto end = json[at] == '[' ? json.find(']', at) + 1 : json.find_first_of(",}", at);
    values += (values.empty() ? "" : " ") + json.substr(at, end - at);
  }
  std::erase(values, '"');
  return values;
}

class ApiTest : public testing::Test {
 protected:
  Response Get(const std::string& rest) { return api.Get("/api/v1/applications" + rest); }

  ThreeApplications history;
  Api api{history, SystemClock()};
};

TEST_F(ApiTest, FiltersSortsAndPages) {
  const std::string table = "/a/stages/1/0/taskTable?numTasks=3&start=0&length=2&columnNameToSort=";
  const std::vector<std::array<std::string, 3>> cases = {
      {"", "id", "y/z a live"},
      {"/?limit=1&status=Running", "id", "live"},
      {"?minDate=2024-01-02", "id", "y/z"},
      {"?maxEndDate=2024-01-02T00:00:00.000GMT", "id", "a"},
      {"?minDate=2024-1-2", "id", "y/z"},
      {"?minDate=2023-12-33", "id", "y/z"},
      {"?minDate=2024-01-02T23:00:00", "id", "y/z"},
      {"?minDate=2024-01-02T23:00:00.000GMT", "id", ""},
      {"?minDate=&status=&limit=", "id", "y/z a live"},
      {"?limit=-1", "id", ""},
      {"/a/jobs/", "jobId", "2 1"},
      {"/a/stages/1/0?details=", "taskId", "7 8 9"},
      {"/a/stages/1/0?details=1", "taskId", ""},
      {"/a/stages/1/0/taskList?offset=-1&sortBy=", "taskId", "7 8 9"},
      {"/a/stages/1/0/taskSummary?quantiles=%2B0.5,0.7d,,", "quantiles", "[0.5,0.7]"},
      {"/live", "endTimeEpoch", "-1"},
      {"/y%2Fz/2", "duration", "86400000"},
      {"/y%2Fz/2/jobs", "jobId", "2 1"},
      {"/a/jobs?status=failed&status=running", "jobId", "1"},
      {"/a/stages", "attemptId", "1 0"},
      {"/a/stages", "taskId", ""},
      {"/a/stages?status=active", "attemptId", "1"},
      {"/a/stages?details=true&taskStatus=failed", "attemptId", "0"},
      {"/a/stages/1", "attemptId", "0 1"},
      {"/a/stages/1/0?taskStatus=success", "taskId", "7 8"},
      {"/a/stages/1/0?withSummaries=true&quantiles=1", "quantiles", "[1.0]"},
      {"/a/stages/1/0/taskSummary?quantiles=0.9, 0.1", "executorRunTime", "[30.0,2500.0]"},
      {"/a/stages/1/0/taskList?sortBy=-runtime&offset=1", "taskId", "7 9"},
      {"/a/stages/1/0/taskList?length=2147483647&status=failed", "taskId", "9"},
      {"/a/stages/5/0/taskList", "taskId", ""},
      {table + "Duration", "taskId", "8 7"},
      {table + "Executor%2520ID&order[0][dir]=asc", "taskId", "7 8"},
      {table + "ID&search[value]=3+S", "taskId", "8"},
      {table + "ID&search[value]=d", "recordsFiltered", "1"},
      {table + "ID&search[value]=failed", "taskId", "9"},
      {"/a/stages/1/0/taskTable?numTasks=2&start=0&length=9&columnNameToSort=ID&search[value]=succ",
       "taskId", "8"},
      {"/a/executors", "id", "driver 2 10"},
      {"/a/allexecutors", "id", "10 2 3 driver"},
      {"/a/allexecutors", "totalDuration", "0 0 0 86400000"},
      {"/a/sql?offset=1&length=1", "id", "1"},
      {"/a/sql?length=0", "id", ""},
      {"/a/sql/2", "nodes", "[]"}};
  for (const auto& [route, field, expected] : cases) {
    const Response response = Get(route);
    EXPECT_EQ(response.status, 200) << route;
    EXPECT_EQ(ValuesNamed(response.Text(), field), expected) << route;
  }
}

TEST_F(ApiTest, ErrorsNameTheirCause) {
  const std::vector<std::tuple<std::string, int, std::string>> cases = {
      {"/x", 404, "unknown app: x"},
      {"/a/jbos", 404, "unknown app a, attempt jbos"},
      {"/x/jobs", 404, "no such app: x"},
      {"/a/1/jobs", 404, "no such app: a/1"},
      {"/y%2Fz/jobs", 404, "no such app: y/z"},
      {"/y%2Fz/jobs?{attempt}=2", 404, "no such app: y/z"},
      {"/a/environment", 404, "no such app: a"},
      {"/a/jobs/9", 404, "unknown job: 9"},
      {"/a/jobs/x", 404, "Expected an integer"},
      {"/a/jobs?status=done", 404, "one of RUNNING, SUCCEEDED"},
      {"/a/storage/rdd/9", 404, "no rdd found w/ id 9"},
      {"/a/sql/9", 404, "unknown query execution id: 9"},
      {"/a/sql?length=-1", 400, "0 or more"},
      {"/a/stages/9/0", 404, "unknown stage: 9"},
      {"/a/stages/1/2", 404, "unknown attempt for stage 1.  Found attempts: [0,1]"},
      {"/a/stages/1/1/taskSummary", 404, "No tasks reported metrics for 1 / 1 yet."},
      {"/a/stages/1/0/taskSummary?quantiles=0.5,x", 400,
       R"(Bad value for parameter "quantiles".  Expected a double, got "x")"},
      {"/a/stages/1/0/taskList?sortBy=size", 404, "one of ID"},
      {"/a/stages/1/0/taskTable", 400, "Missing parameter"},
      {"/a/executors/x/threads", 400, "Invalid executorId"},
      {"/a/executors/driver/threads", 503, "Thread dumps"},
      {"/a/threads?taskId=x&executorId=1", 404, "Expected an integer"},
      {"/a/streaming/batches", 404, "no streaming listener attached to "},
      {"/a/stages/1/0/taskSummary?quantiles=", 400, R"(got "")"},
      {"/a/stages/1/0/taskSummary?quantiles=,0.5", 400, R"(got "")"},
      {"/x/logs", 404, "no such app: x/1"},
      {"/a/3/logs", 404, "no such app: a/3"},
      {"/y%2Fz/logs", 404, "no such app: y/z/1"},
      {"?minDate=2024-01-01T00:00:00.000CET", 400, "Couldn't parse date"},
      {"?minDate=x", 400, "Couldn't parse date: x"},
      {"/%zz", 400, "malformed"},
      {"/damaged/jobs", 500, "bad checksum"}};
  for (const auto& [route, status, text] : cases) {
    const Response response = Get(route);
    EXPECT_EQ(response.status, status) << route;
    EXPECT_THAT(response.Text(), testing::HasSubstr(text)) << route;
  }
}

TEST_F(ApiTest, SearchesAttempts) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"", "id", "y/z live a"},
      {"?q=&sort=&status=", "total", "3"},
      {"?q=BO", "id", "live a"},
      {"?q=nIGHT", "id", "live"},
      {"?q=Y/", "id", "y/z"},
      {"?outcome=succeeded", "id", "y/z a"},
      {"?outcome=failed", "total", "0"},
      {"?sort=outcome&name=t&user=Bob", "outcome", "succeeded"},
      {"?name=bo", "total", "0"},
      {"?name=ETL", "logDeleted", "true"},
      {"?user=bo", "id", "live"},
      {"?id=IV", "id", "live"},
      {"?since=2024-01-02", "startTime", "1704153600000"},
      {"?before=1704153600000&status=completed", "id", "a"},
      {"?sort=name", "id", "y/z a live"},
      {"?sort=-user", "id", "a live y/z"},
      {"?sort=-logSize", "id", "a y/z live"},
      {"?sort=endTime", "id", "a y/z live"},
      {"?sort=-duration", "id", "y/z a live"},
      {"?sort=id&offset=1&limit=1", "id", "live"},
      {"?limit=0", "total", "3"},
      {"?offset=2147483647", "attempts", "[]"},
      {"/y%2Fz", "attemptId", "2"}};
  const std::string root = "/api/afterglow/v1/applications";
  for (const auto& [route, field, expected] : cases) {
    const Response response = api.Get(root + route);
    EXPECT_EQ(response.status, 200) << route;
    EXPECT_EQ(ValuesNamed(response.Text(), field), expected) << route;
  }
  for (const char* bad : {"?sort=size", "?sort=-", "?status=done", "?limit=x", "?limit=10001",
                          "?offset=-1", "?since=2024-02-30"}) {
    EXPECT_EQ(api.Get(root + bad).status, 400) << bad;
  }
  EXPECT_EQ(api.Get(root + "/x").status, 404);
}

TEST_F(ApiTest, KeepsOurRoutesApartFromSparks) {
  EXPECT_EQ(api.Get("/api/v1/version").Text(), R"({"spark":"4.1.2"})");
  EXPECT_EQ(api.Get("/api/afterglow/v1/applications/a/anomalies").Text(),
            R"([{"kind":"unknown-event","subject":"","count":4,"examples":[]}])");
  EXPECT_EQ(Get("/a/anomalies").status, 404);
}

TEST_F(ApiTest, AFixedSegmentBeatsANameEvenIfAddedLater) {
  api.routes().AddForAttempt(kSparkApiRoot, "user", [](const Request&, const OpenAttempt& attempt) {
    return TextResponse(kHttpOk, attempt.summary.app_id);
  });
  EXPECT_EQ(Get("/a/user").Text(), "a");
}

}  // namespace
}  // namespace afterglow
