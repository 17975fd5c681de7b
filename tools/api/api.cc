#include "tools/api/api.h"

#include <fmt/format.h>

#include <utility>

#include "tools/api/own/routes.h"
#include "tools/api/routing/presented_history.h"
#include "tools/api/routing/target.h"
#include "tools/api/spark/routes.h"

namespace afterglow {
namespace {

bool IsSparkPath(const std::vector<std::string>& segments) {
  static const std::vector<std::string> root = ParseTarget(kSparkApiRoot).segments;
  return std::ranges::mismatch(root, segments).in1 == root.end();
}

// Released clients keep their answer when a parameter is unknown, but are told.
void AddWarnings(Response& response, const std::vector<std::string>& warnings) {
  if (warnings.empty() || response.status != kHttpOk) return;
  std::string text = fmt::format("{}", fmt::join(warnings, " "));
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; }, '?');
  response.headers.push_back({"Warning", fmt::format(R"(299 - "{}")", text)});
  if (response.content_type != "application/json" || response.has_warnings) return;
  response.body = [warnings, body = std::move(response.body)](const Sink& sink) {
    bool is_first = true;
    body([&](std::string_view piece) {
      if (std::exchange(is_first, false) && piece.starts_with('{')) {
        JsonWriter json(sink);
        json.BeginObject();
        json.Key("warnings").Array(warnings);
        json.Flush();
        piece.remove_prefix(1);
        if (!piece.starts_with('}')) sink(",");
      }
      sink(piece);
    });
  };
}

}  // namespace

Api::Api(HistoryProvider& history, const Clock& clock) : history_(history), clock_(clock) {
  for (const auto add :
       {AddApplicationRoutes, AddEntityRoutes, AddLogDownloadRoute, AddStageRoutes,
        AddTaskTableRoute, AddComparisonRoutes, AddExportRoutes, AddFleetRoutes, AddGraphRoutes,
        AddRowRoutes, AddSearchRoutes, AddStageDetailRoutes, AddStreamingRoutes, AddTaskRoutes,
        AddTaskTimelineRoute, AddTimelineRoute}) {
    add(routes_);
  }
  AddDiagnosisRoutes(routes_);
}

std::string FullTarget(std::string_view route) {
  if (route.starts_with('/')) route.remove_prefix(1);
  return std::string(route.starts_with("api/") ? "/" : kSparkApiRoot).append(route);
}

Response AnswerOrError(const std::function<Response()>& answer) {
  try {
    return answer();
  } catch (const ApiError& error) {
    return TextResponse(error.status(), error.what());
  } catch (const ServiceStopping& error) {
    return TextResponse(kHttpUnavailable, error.what());
  } catch (const std::exception& error) {
    return TextResponse(kHttpInternalError, error.what());
  }
}

Response Api::GetFrom(HistoryProvider& history, std::string_view target, JsonStyle style) const {
  return AnswerOrError([&] {
    const Target parsed = ParseTarget(target);
    std::optional<RouteTable::Match> match = routes_.Find(parsed.segments);
    if (!match) {
      return TextResponse(kHttpNotFound,
                          "no such route: " + std::string(target.substr(0, target.find('?'))));
    }
    Properties& values = match->parameters;
    for (const Property& parameter : parsed.query) {
      if (!parameter.key.starts_with('{')) values.push_back(parameter);  // Those are the path's.
    }
    const bool is_sparks = IsSparkPath(parsed.segments);
    Parameters parameters(std::move(values), is_sparks ? kHttpNotFound : kHttpBadRequest);
    // Spark's routes answer as Spark does, unless they are asked not to.
    const auto shown = std::make_shared<PresentedHistory>(
        history,
        Presentation{.hides_secrets = !is_sparks || parameters.Flag("hideSecrets", false)});
    const Request request{std::move(parameters), *shown, clock_.Now(), style};
    Response response = (*match->route)(request);
    // A body that is streamed may still be reading through it.
    if (response.body)
      response.body = [shown, body = std::move(response.body)](const Sink& sink) { body(sink); };
    if (target.starts_with(kOwnApiRoot)) AddWarnings(response, request.parameters.Warnings());
    return response;
  });
}

}  // namespace afterglow
