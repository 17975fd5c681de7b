// A run beside the other runs of its job.

#include "store/model/catalogue.h"
#include "tools/api/api.h"
#include "tools/api/comparison_json.h"
#include "tools/api/routes.h"
#include "tools/diagnosis/compare/baseline.h"
#include "tools/history/attempt_names.h"

namespace afterglow {
namespace {

constexpr std::int32_t kDefaultJobRuns = 100;
constexpr std::size_t kMostJobRuns = 1000;

Comparison RequestedComparison(const Request& request, const Run& run) {
  const std::string name(request.parameters.Find("baseline").value_or(""));
  if (name.empty()) {
    try {
      return CompareWithTypical(run, request.history, request.now);
    } catch (const NoBaseline& error) {
      throw ApiError(kHttpNotFound, error.what());
    }
  }
  const Attempts attempts = AttemptsNamed(request.history, name);
  std::optional<StatusReader> reader;
  if (!attempts.empty()) reader = request.history.Open(attempts.front());
  if (!reader) throw ApiError(kHttpNotFound, "no such baseline: " + name);
  return CompareWith(Run(attempts.front(), std::move(*reader)), run, request.history, request.now);
}

Response GetComparison(const Request& request, const OpenAttempt& attempt) {
  return request.Json(
      [summary = attempt.summary,
       comparison = RequestedComparison(request, Run(attempt.summary, attempt.reader)),
       outcome = ExplainOutcome(attempt.summary, attempt.reader, request.now)](JsonWriter& json) {
        WriteComparison(json, summary, outcome, comparison);
      });
}

Response GetJobRuns(const Request& request, const OpenAttempt& attempt) {
  std::vector<AttemptSummary> runs = RunsOfJob(request.history, attempt.summary);
  const auto count = static_cast<std::ptrdiff_t>(
      std::min({request.parameters.Size("limit", kDefaultJobRuns), kMostJobRuns, runs.size()}));
  // The window has this run in its middle, as far as there are later ones.
  const std::ptrdiff_t own = std::ranges::find(runs, IdOf(attempt.summary), IdOf) - runs.begin();
  const auto first =
      runs.begin() + std::clamp<std::ptrdiff_t>(own - count / 2, 0, std::ssize(runs) - count);
  return request.Json(
      [window = std::vector(first, first + count), now = request.now](JsonWriter& json) {
        json.Array(window, [&](const AttemptSummary& run) {
          json.BeginObject();
          json.Field("id", run.app_id);
          json.Field("attemptId", run.attempt_id);
          json.Field("name", run.name);
          json.Field("startTime", run.start_time);
          json.Field("duration", ElapsedOf(run));
          json.Field("outcome", NameOf(OutcomeOf(run, now)));
          json.EndObject();
        });
      });
}

}  // namespace

void AddComparisonRoutes(RouteTable& routes) {
  routes.AddForAttempt(kOwnApiRoot, "compare", GetComparison);
  routes.AddForAttempt(kOwnApiRoot, "runs", GetJobRuns);
}

}  // namespace afterglow
