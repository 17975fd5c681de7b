#include "tools/server/site.h"

#include <spdlog/spdlog.h>

#include "tools/api/target.h"
#include "tools/server/logs_route.h"

namespace afterglow {
namespace {

// No route reads a file by its path, but a proxy in front may take such a path for another.
bool ClimbsUp(std::string_view target) {
  const std::string path = PercentDecode(target.substr(0, target.find('?'))).value_or("");
  return path.find("/../") != std::string::npos || path.ends_with("/..");
}

}  // namespace

Site::Site(HistoryService& service, const Clock& clock) : service_(service), api_(service, clock) {
  RouteTable& routes = api_.routes();
  AddLogsRoute(routes, service);
  routes.Add("/healthz", [](const Request&) { return TextResponse(kHttpOk, "ok\n"); });
  routes.Add("/readyz", [this](const Request&) { return Readiness(); });
  routes.Add("/metrics", [this](const Request&) { return Metrics(); });
}

Response Site::Answer(const HttpRequest& request) const {
  if (ClimbsUp(request.target)) return TextResponse(kHttpBadRequest, "a path may not hold '..'");
  Response response = api_.Get(request.target);
  if (response.status == kHttpInternalError) {
    spdlog::error("cannot answer {}: {}", request.target, response.Text());
  }
  return response;
}

void Site::Record(const HttpRequest& request, int status, std::chrono::duration<double> time) {
  requests_.Add(request.target, status, time.count());
  spdlog::debug("{} {} {}: {} in {:.1f} ms", request.peer, request.method, request.target, status,
                time.count() * 1e3);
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
