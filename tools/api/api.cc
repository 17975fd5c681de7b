#include "tools/api/api.h"

#include "tools/api/routes.h"
#include "tools/api/target.h"

namespace afterglow {
namespace {

bool IsSparkPath(const std::vector<std::string>& segments) {
  static const std::vector<std::string> root = ParseTarget(kSparkApiRoot).segments;
  return std::ranges::mismatch(root, segments).in1 == root.end();
}

}  // namespace

Api::Api(HistoryProvider& history, const Clock& clock) : history_(history), clock_(clock) {
  AddApplicationRoutes(routes_);
  AddComparisonRoutes(routes_);
  AddDiagnosisRoute(routes_);
  AddEntityRoutes(routes_);
  AddExportRoutes(routes_);
  AddGraphRoutes(routes_);
  AddListRoutes(routes_);
  AddLogDownloadRoute(routes_);
  AddOutcomeRoute(routes_);
  AddSearchRoutes(routes_);
  AddStageDetailRoutes(routes_);
  AddStageRoutes(routes_);
  AddStreamingRoutes(routes_);
  AddTaskDistributionRoute(routes_);
  AddTaskRowsRoute(routes_);
  AddTaskTableRoute(routes_);
  AddTaskTimelineRoute(routes_);
  AddTimelineRoute(routes_);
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
    const int bad_value_status = IsSparkPath(parsed.segments) ? kHttpNotFound : kHttpBadRequest;
    return (*match->route)(
        {Parameters(std::move(values), bad_value_status), history, clock_.Now(), style});
  });
}

}  // namespace afterglow
