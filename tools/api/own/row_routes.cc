// Jobs, stages and queries, searched, sorted and paged, which Spark's routes cannot do; and the
// anomalies of the log.

#include <memory>
#include <set>

#include "store/tables/page.h"
#include "tools/api/own/routes.h"

namespace afterglow {
namespace {

// Answers `total`, `statuses` and `rows` for the records that `admits` and the parameters `q` and
// `status` let pass.
template <class Record, class Admits>
Response RowPageResponse(const Request& request, const OpenAttempt& attempt,
                         const tables::Table& table, const Admits& admits) {
  using Status = decltype(Record::status);
  tables::Columns sortable = table.rest;
  std::erase_if(sortable, [](const tables::Column& c) { return c.type == tables::Type::kIds; });
  const PageRequest wanted(request.parameters, LabelsOf(sortable), "-id");
  const auto statuses = request.parameters.Enums<Status>("status");
  std::map<Status, std::int64_t> counts;
  const auto count_status = [&](const tables::Row& row) {
    const Status status = row.As<Record>().status;
    ++counts[status];
    return Passes(status, statuses);
  };
  const std::string_view search = request.parameters.Find("q").value_or("");
  tables::Columns searched = table.rest;
  searched.push_back(*FindColumn(table.columns, "error"));
  std::vector<tables::SortKey> order = {{sortable[wanted.field], wanted.descending}};
  if (auto first = ExactIdFirst(searched, search)) order.insert(order.begin(), std::move(*first));
  const auto page = std::make_shared<tables::Page>(
      tables::Query{.columns = table.rest,
                    .conditions = {Search(searched, search), count_status},
                    .order = std::move(order),
                    .offset = wanted.offset,
                    .limit = wanted.limit});
  const tables::Source source{attempt.summary, &attempt.reader, request.now};
  // Ties stay in the order of the scan, so that a descending sort reverses them too.
  attempt.reader.Scan<Record>(wanted.descending ? kv::Order::kDescending : kv::Order::kAscending,
                              [&](Record record) {
                                if constexpr (std::is_same_v<Record, SqlExecution>)
                                  TakeErrorFromJobs(attempt.reader, record);
                                return !admits(record) || page->Add({record, source});
                              });
  page->Finish();

  return request.Json([=](JsonWriter& json) {
    json.BeginObject();
    WriteCountFields(json, counts, statuses);
    json.Key("rows").BeginArray();
    for (std::size_t row = 0; row < page->size(); ++row) {
      json.BeginObject();
      for (std::size_t i = 0; i < page->columns().size(); ++i) {
        WriteField(json, page->columns()[i], page->At(row, i));
      }
      json.EndObject();
    }
    json.EndArray();
    json.EndObject();
  });
}

std::optional<std::int64_t> OptionalId(const Parameters& parameters, std::string_view name) {
  if (parameters.Find(name).value_or("").empty()) return std::nullopt;
  return parameters.Long(name);
}

// The stages of the job or query that a parameter names, if it is given.
template <class Record>
std::optional<std::set<std::int32_t>> StagesOfRequested(const Request& request,
                                                        const OpenAttempt& attempt,
                                                        std::string_view name) {
  const std::optional<std::int64_t> id = OptionalId(request.parameters, name);
  if (!id) return std::nullopt;
  const std::vector<std::int32_t> ids =
      attempt.reader.Find<Record>(*id).value_or(Record()).stage_ids;
  return std::set(ids.begin(), ids.end());
}

Response GetJobRows(const Request& request, const OpenAttempt& attempt) {
  const std::optional<std::int64_t> query = OptionalId(request.parameters, "execution");
  return RowPageResponse<JobData>(request, attempt, tables::Jobs(), [&](const JobData& job) {
    return !query || job.sql_execution_id == query;
  });
}

Response GetJobRow(const Request& request, const OpenAttempt& attempt) {
  auto found = RequireRecord<JobData>(attempt, request.parameters.Int("{job}"), "unknown job: ");
  return request.Json([attempt, job = std::move(found), now = request.now](JsonWriter& json) {
    json.BeginObject();
    WriteRowFields(json, tables::Jobs(), job, attempt.summary, now);
    json.Field("failureReason", job.failure_reason);
    json.Key("stageIds").Array(job.stage_ids);
    json.Key("tags").Array(job.tags);
    json.EndObject();
  });
}

Response GetStageRows(const Request& request, const OpenAttempt& attempt) {
  const auto of_job = StagesOfRequested<JobData>(request, attempt, "job");
  const auto of_query = StagesOfRequested<SqlExecution>(request, attempt, "execution");
  const std::string_view pool = request.parameters.Find("pool").value_or("");
  const std::optional<std::string> failed_on = request.parameters.Given("failedOn");
  const auto has_failed_there = [&](const StageData& stage) {
    const auto [id, number] = stage.info.key;
    return stage.tasks.failed > 0 &&
           attempt.reader.Find<StageExecutorSummary>(id, number, *failed_on)
                   .value_or(StageExecutorSummary())
                   .tasks.failed > 0;
  };
  return RowPageResponse<StageData>(
      request, attempt, tables::Stages(), [&](const StageData& stage) {
        const std::int32_t id = stage.info.key.id;
        return (!of_job || of_job->contains(id)) && (!of_query || of_query->contains(id)) &&
               (pool.empty() || stage.pool == pool) && (!failed_on || has_failed_there(stage));
      });
}

Response GetQueryRows(const Request& request, const OpenAttempt& attempt) {
  const std::optional<std::int64_t> root = OptionalId(request.parameters, "root");
  return RowPageResponse<SqlExecution>(
      request, attempt, tables::Queries(), [&](const SqlExecution& query) {
        return !root || (query.root_id == root && query.id != root);
      });
}

Response GetAnomalies(const Request& request, const OpenAttempt& attempt) {
  const Anomalies anomalies = attempt.reader.Find<Anomalies>().value_or(Anomalies());
  return request.Json([=, now = request.now](JsonWriter& json) {
    json.Array(anomalies.counts, [&](const AnomalyCount& anomaly) {
      json.BeginObject();
      WriteRowFields(json, tables::AnomalyCounts(), anomaly, attempt.summary, now);
      json.Key("examples").Array(anomaly.examples);
      json.EndObject();
    });
  });
}

}  // namespace

PageRequest::PageRequest(const Parameters& parameters, std::span<const std::string_view> fields,
                         std::string_view default_sort)
    : offset(parameters.Size("offset", 0)), limit(parameters.Size("limit", 100)) {
  constexpr std::size_t kMostRows = 10'000;
  if (limit > kMostRows) parameters.Reject("limit", "at most " + std::to_string(kMostRows));
  std::string_view sort = parameters.Find("sort").value_or("");
  if (sort.empty()) sort = default_sort;
  descending = sort.starts_with('-');
  const auto is_named = [&](std::string_view name) {
    return EqualsIgnoringCase(name, sort.substr(descending ? 1 : 0));
  };
  field = std::ranges::find_if(fields, is_named) - fields.begin();
  if (field == fields.size()) parameters.Reject("sort", sort, fields);
}

void AddRowRoutes(RouteTable& routes) {
  routes.AddForAttempt(kOwnApiRoot, "anomalies", GetAnomalies);
  routes.AddForAttempt(kOwnApiRoot, "jobs", GetJobRows);
  routes.AddForAttempt(kOwnApiRoot, "jobs/{job}", GetJobRow);
  routes.AddForAttempt(kOwnApiRoot, "stages", GetStageRows);
  routes.AddForAttempt(kOwnApiRoot, "sql", GetQueryRows);
}

}  // namespace afterglow
