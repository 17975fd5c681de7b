#include "tools/server/site.h"

#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include "tools/api/routing/route_table.h"
#include "tools/api/routing/target.h"
#include "tools/server/abandonable_history.h"
#include "tools/server/driver_logs.h"
#include "tools/server/job_metrics.h"
#include "tools/server/posts.h"

namespace afterglow {
namespace {

constexpr std::int32_t kDefaultLogsPerPage = 100;
constexpr unsigned kMostAnalysesAtOnce = 4;

LogPage FindLogPage(const HistoryService& service, const Request& request) {
  const Parameters& parameters = request.parameters;
  return service.FindLogs({.text = std::string(parameters.Find("q").value_or("")),
                           .states = parameters.Enums<LogState>("state"),
                           .viewer = request.history.viewer(),
                           .offset = parameters.Size("offset", 0),
                           .limit = parameters.Size("limit", kDefaultLogsPerPage)});
}

void WriteSeenLog(JsonWriter& json, const SeenLog& log) {
  json.BeginObject();
  json.Field("location", log.location);
  json.Field("state", NameOf(log.state));
  if (!log.reason.empty()) json.Field("reason", log.reason);
  if (log.attempt) {
    json.Field("appId", log.attempt->app_id);
    json.Field("attemptId", log.attempt->attempt_id);
  }
  json.EndObject();
}

void WriteLogPage(JsonWriter& json, const LogPage& page) {
  json.BeginObject();
  json.Field("total", page.total);
  json.Key("states").BeginObject();
  for (std::size_t i = 0; i < page.by_state.size(); ++i) {
    json.Field(kEnumNames<LogState>[i], page.by_state[i]);
  }
  json.EndObject();
  json.Key("logs").Array(page.logs, [&](const SeenLog& log) { WriteSeenLog(json, log); });
  json.EndObject();
}

// Adds /api/afterglow/v1/logs: what became of every log seen. `service` must outlive the routes.
void AddLogsRoute(RouteTable& routes, const HistoryService& service) {
  routes.Add(std::string(kOwnApiRoot) + "logs", [&service](const Request& request) {
    return request.Json(
        [page = FindLogPage(service, request)](JsonWriter& json) { WriteLogPage(json, page); });
  });
}

// No route reads a file by its path, but a proxy in front may take such a path for another.
bool ClimbsUp(std::string_view target) {
  const std::string path = PercentDecode(target.substr(0, target.find('?'))).value_or("");
  return path.find("/../") != std::string::npos || path.ends_with("/..");
}

// These routes do all their work before they return, and so do the tools of MCP.
bool IsAnalysis(const std::string& target, std::string_view body) {
  static const RE2 route(std::string(kOwnApiRoot) + R"([^?]+/(diagnosis|compare|tune)/?(\?.*)?)",
                         RE2::Latin1);
  return RE2::FullMatch(target, route) ||
         (IsMcpTarget(target) && body.find("tools/call") != std::string_view::npos);
}

// The same for two requests only if they have the same answer. MCP's headers can change that.
std::string QuestionOf(const HttpRequest& request, const Viewer* viewer) {
  const Viewer anyone;
  const Viewer& asker = viewer != nullptr ? *viewer : anyone;
  return JsonText([&](JsonWriter& json) {
           json.BeginArray();
           json.Value(viewer != nullptr);
           json.Array(asker.groups);
           if (!request.body.empty())
             json.Array(request.headers, [&](const Property& header) { json.Value(header.value); });
           json.EndArray();
         }) +
         fmt::format("{}\n{} {}\n{}", asker.user, request.method, request.target, request.body);
}

bool IsForMonitoring(std::string_view target) {
  const std::string_view path = target.substr(0, target.find('?'));
  return path == "/healthz" || path == "/readyz" || path == "/metrics";
}

}  // namespace

Site::Site(HistoryService& service, const Clock& clock, SiteOptions options)
    : service_(service),
      clock_(clock),
      options_(std::move(options)),
      history_(service, options_.presentation),
      api_(history_, clock),
      analyses_(std::clamp(std::thread::hardware_concurrency(), 2U, kMostAnalysesAtOnce)) {
  RouteTable& routes = api_.routes();
  AddLogsRoute(routes, service);
  AddDriverLogRoutes(routes, options_.pages.driver_logs, service);
  routes.Add("/healthz", [](const Request&) { return TextResponse(kHttpOk, "ok\n"); });
  routes.Add("/readyz", [this](const Request&) { return Readiness(); });
  routes.Add("/metrics", [this](const Request&) { return Metrics(); });
  routes.Add("/metrics/jobs", GetJobMetrics);
}

Response Site::Answer(const HttpRequest& request) const {
  if (ClimbsUp(request.target)) return TextResponse(kHttpBadRequest, "a path may not hold '..'");
  Response response = AnswerOrError([&] { return AnswerWithinRights(request); });
  if (response.status == kHttpInternalError) {
    spdlog::error("cannot answer {}: {}", request.target, response.Text());
  }
  if (!FindProperty(response.headers, "Cache-Control"))
    response.headers.push_back({"Cache-Control", "no-store"});
  return response;
}

bool Site::TakesPost(const std::string& target) const {
  return IsMcpTarget(WithoutBasePath(target)) || IsOutcomeTarget(WithoutBasePath(target));
}

void Site::Record(const HttpRequest& request, int status, std::chrono::duration<double> time) {
  requests_.Add(WithoutBasePath(request.target), status, time.count());
  spdlog::debug("{} {} {}: {} in {:.1f} ms", request.peer, request.method, request.target, status,
                time.count() * 1e3);
}

std::string Site::WithoutBasePath(const std::string& target) const {
  const std::string& base = options_.base_path;
  if (base.empty() || !target.starts_with(base)) return target;
  const std::string rest = target.substr(base.size());
  if (rest.empty() || rest.starts_with('?')) return "/" + rest;
  // A proxy may have stripped it already, and /history/APP is then no page under a base of
  // /history.
  static const RE2 ours(
      R"(/((api|static|history|jobs|logs|fleet|select|mcp|metrics|healthz|readyz)(/.*)?)?(\?.*)?)",
      RE2::Latin1);
  return RE2::FullMatch(rest, ours) ? rest : target;
}

Response Site::AnswerWithinRights(const HttpRequest& request) const {
  if (IsForMonitoring(WithoutBasePath(request.target))) return AnswerFrom(history_, request);
  if (service_.IsJoining()) {
    Response response =
        TextResponse(kHttpUnavailable, "this replica is still reading the archive's index");
    response.headers = {{"Retry-After", "1"}};
    return response;
  }
  std::optional<Viewer> viewer = options_.access.LimitedViewerOf(request);
  const auto watched = std::make_shared<AbandonableHistory>(history_, request.is_abandoned);
  const std::shared_ptr<HistoryProvider> history =
      viewer ? std::make_shared<VisibleHistory>(*watched, std::move(*viewer))
             : std::shared_ptr<HistoryProvider>(watched);
  Response response = AnswerInTurn(*history, request);
  // A body that is streamed may still be reading through them.
  if (response.body) {
    response.body = [watched, history, body = std::move(response.body)](const Sink& sink) {
      body(sink);
    };
  }
  return response;
}

Response Site::AnswerInTurn(HistoryProvider& history, const HttpRequest& request) const {
  const auto answer = [&] { return AnswerFrom(history, request); };
  if (!IsAnalysis(WithoutBasePath(request.target), request.body)) return answer();
  return analyses_.Take(QuestionOf(request, history.viewer()), request.is_abandoned, answer)
      .value_or(TextResponse(kHttpUnavailable, "the request was abandoned while it waited"));
}

Response Site::AnswerFrom(HistoryProvider& history, const HttpRequest& request) const {
  const std::string target = WithoutBasePath(request.target);
  if (request.method == "POST" && IsOutcomeTarget(target))
    return AnswerOutcomePost(history, request);
  if (IsMcpTarget(target)) {
    RefuseCrossSite(request, options_.public_url);
    return AnswerMcpOverHttp(request, api_, history, clock_.Now());
  }
  if (target.starts_with("/api/")) return api_.GetFrom(history, target);
  const std::optional<std::string> base_path =
      ParseBasePath(request.Header("X-Forwarded-Context").value_or(options_.base_path));
  if (!base_path) return TextResponse(kHttpBadRequest, "X-Forwarded-Context must be a plain path");
  std::optional<Response> page =
      PageAt(ParseTarget(target).segments, *base_path, options_.pages, history);
  return page ? std::move(*page) : api_.GetFrom(history, target);
}

Response Site::AnswerOutcomePost(HistoryProvider& history, const HttpRequest& request) const {
  if (!options_.allows_writes) {
    Response response =
        TextResponse(kHttpMethodNotAllowed, "this server was started without --allow-writes");
    response.headers = {{"Allow", "GET, HEAD"}};
    return response;
  }
  RefuseCrossSite(request, options_.public_url);
  return PostOutcome(WithoutBasePath(request.target), request.body, history, service_,
                     clock_.Now());
}

Response Site::Readiness() const {
  return service_.IsReady()
             ? TextResponse(kHttpOk, "ready\n")
             : TextResponse(kHttpUnavailable,
                            service_.IsJoining()
                                ? "the archive and the roots have not been listed yet\n"
                                : "no root has been listed yet\n");
}

Response Site::Metrics() const {
  Exposition exposition;
  Expose(service_.stats(), exposition);
  requests_.Expose(exposition);
  return ResponseOf(exposition);
}

}  // namespace afterglow
