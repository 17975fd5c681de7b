#include "tools/server/site.h"

#include <spdlog/spdlog.h>

#include "tools/api/target.h"
#include "tools/server/logs_route.h"
#include "tools/server/pages.h"

namespace afterglow {
namespace {

// No route reads a file by its path, but a proxy in front may take such a path for another.
bool ClimbsUp(std::string_view target) {
  const std::string path = PercentDecode(target.substr(0, target.find('?'))).value_or("");
  return path.find("/../") != std::string::npos || path.ends_with("/..");
}

bool IsForMonitoring(std::string_view target) {
  const std::string_view path = target.substr(0, target.find('?'));
  return path == "/healthz" || path == "/readyz" || path == "/metrics";
}

}  // namespace

Site::Site(HistoryService& service, const Clock& clock, SiteOptions options)
    : service_(service),
      options_(std::move(options)),
      history_(service, options_.presentation),
      api_(history_, clock) {
  RouteTable& routes = api_.routes();
  AddLogsRoute(routes, service);
  routes.Add("/healthz", [](const Request&) { return TextResponse(kHttpOk, "ok\n"); });
  routes.Add("/readyz", [this](const Request&) { return Readiness(); });
  routes.Add("/metrics", [this](const Request&) { return Metrics(); });
}

Response Site::Answer(const HttpRequest& request) const {
  if (ClimbsUp(request.target)) return TextResponse(kHttpBadRequest, "a path may not hold '..'");
  Response response = AnswerOrError([&] { return AnswerWithinRights(request); });
  if (response.status == kHttpInternalError) {
    spdlog::error("cannot answer {}: {}", request.target, response.Text());
  }
  return response;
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
  return rest.starts_with('/') ? rest : target;
}

Response Site::AnswerWithinRights(const HttpRequest& request) const {
  if (IsForMonitoring(WithoutBasePath(request.target))) return AnswerFrom(history_, request);
  std::optional<Viewer> viewer = options_.access.LimitedViewerOf(request);
  const auto visible =
      viewer ? std::make_shared<VisibleHistory>(history_, std::move(*viewer)) : nullptr;
  Response response = visible ? AnswerFrom(*visible, request) : AnswerFrom(history_, request);
  // A body that is streamed may still be reading through it.
  if (visible)
    response.body = [visible, body = std::move(response.body)](const Sink& sink) { body(sink); };
  if (options_.access.enforces_acls && !FindProperty(response.headers, "Cache-Control")) {
    response.headers.push_back({"Cache-Control", "private"});
  }
  return response;
}

Response Site::AnswerFrom(HistoryProvider& history, const HttpRequest& request) const {
  const std::string target = WithoutBasePath(request.target);
  if (target.starts_with("/api/")) return api_.GetFrom(history, target);
  const std::optional<std::string> base_path =
      ParseBasePath(request.Header("X-Forwarded-Context").value_or(options_.base_path));
  if (!base_path) return TextResponse(kHttpBadRequest, "X-Forwarded-Context must be a plain path");
  std::optional<Response> page = PageAt(ParseTarget(target).segments, *base_path, history);
  return page ? std::move(*page) : api_.GetFrom(history, target);
}

Response Site::Readiness() const {
  return service_.stats().ready ? TextResponse(kHttpOk, "ready\n")
                                : TextResponse(kHttpUnavailable, "still listing logs\n");
}

Response Site::Metrics() const {
  Exposition exposition;
  Expose(service_.stats(), exposition);
  requests_.Expose(exposition);
  Response response = TextResponse(kHttpOk, exposition.text());
  response.content_type = kExpositionType;
  return response;
}

}  // namespace afterglow
