#include "tools/analysis/compare/comparison.h"

#include <fmt/core.h>

#include <cmath>
#include <future>
#include <set>

#include "store/model/catalogue.h"
#include "tools/analysis/compare/baseline.h"

namespace afterglow {
namespace {

std::vector<PlannedOperator> OperatorsOf(const Run& run, const Work& work) {
  std::vector<PlannedOperator> operators;
  const SqlPlan plan = run.reader().Find<SqlPlan>(work.query->id).value_or(SqlPlan());
  for (const PlanNode& node : plan.nodes) {
    if (auto planned = OperatorOf(node)) operators.push_back(std::move(*planned));
  }
  return operators;
}

WorkChange ChangeOf(const Counterparts<Work>& pair, const Run& baseline, const Run& current,
                    const SettingsDiff& settings) {
  if (pair.baseline == nullptr || pair.current == nullptr) return {pair};
  if (pair.current->query == nullptr) return {pair, {}, settings.OfApplication()};
  // Plans are read again where they differ, as a stream has too many to hold.
  return {
      pair,
      pair.baseline->shape == pair.current->shape
          ? std::vector<OperatorChange>()
          : DiffPlans(OperatorsOf(baseline, *pair.baseline), OperatorsOf(current, *pair.current)),
      settings.OfQuery(pair.baseline->query->modified_configs,
                       pair.current->query->modified_configs)};
}

MatchedTimes::Side SideOf(const StageWork& stage) {
  return {stage.id, stage.duration, NameOf(stage.status), stage.main_operator,
          std::llround(stage.tasks)};
}

// A driver that dies in its own code leaves no trace but the work that it never came to.
std::vector<std::string> WorkLeftOut(const std::vector<WorkChange>& changes, const Run& baseline) {
  constexpr std::size_t kMostWarnings = 5;
  constexpr double kLeastShare = 0.1;
  std::set<std::string> written;
  bool has_new_work = false;
  for (const WorkChange& change : changes) {
    const Work* work = change.work.current;
    if (work != nullptr && !work->failed) written.insert(StableWords(work->write_target));
    has_new_work |= change.work.baseline == nullptr;
  }
  std::vector<std::string> warnings;
  for (const WorkChange& change : changes) {
    const Work* work = change.work.baseline;
    if (work == nullptr || work->failed || warnings.size() == kMostWarnings) continue;
    const bool is_gone = change.work.current == nullptr;
    if (!work->write_target.empty()) {
      // It may be one of several whose paths differ only in a number.
      if (!written.contains(StableWords(work->write_target)) || (is_gone && !has_new_work) ||
          (!is_gone && change.work.current->failed))
        warnings.push_back(
            fmt::format("The baseline wrote {}, and this run did not.", work->write_target));
    } else if (is_gone && !has_new_work && !work->stages.empty() &&
               work->Sum(&StageWork::wall) >=
                   kLeastShare * static_cast<double>(baseline.time().length())) {
      warnings.push_back(fmt::format(
          "The baseline ran {}, and this run did not.",
          work->query != nullptr ? work->query->description : work->stages.front().name));
    }
  }
  return warnings;
}

void AddMatchedTimes(const Run& baseline, const Run& current, const WorkChange& change,
                     Comparison& result) {
  const Work none;
  const Work& before = change.work.baseline != nullptr ? *change.work.baseline : none;
  const Work& after = change.work.current != nullptr ? *change.work.current : none;
  if (const SqlExecution* query = after.query != nullptr ? after.query : before.query) {
    MatchedTimes times = {.name = query->description, .operators = change.operators};
    if (before.query != nullptr)
      times.baseline = {before.query->id, baseline.TimeOf(*before.query).length(),
                        NameOf(before.query->status)};
    if (after.query != nullptr)
      times.current = {after.query->id, current.TimeOf(*after.query).length(),
                       NameOf(after.query->status)};
    result.queries.push_back(std::move(times));
  }
  for (const Counterparts<StageWork>& pair : MatchByKeys(before.stages, after.stages)) {
    MatchedTimes& times = result.stages.emplace_back();
    if (pair.baseline != nullptr) {
      times.name = pair.baseline->name;
      times.baseline = SideOf(*pair.baseline);
    }
    if (pair.current != nullptr) {
      times.name = pair.current->name;
      times.current = SideOf(*pair.current);
    }
  }
}

ComparedAs Judge(const Comparison& comparison, Outcome outcome) {
  if (outcome == Outcome::kRunning) return ComparedAs::kRunning;
  if (outcome != Outcome::kSucceeded) return ComparedAs::kFailed;
  if (std::abs(comparison.Difference()) <= comparison.noise) return ComparedAs::kNoise;
  return comparison.Difference() > 0 ? ComparedAs::kSlower : ComparedAs::kFaster;
}

Comparison CompareRuns(const Run& baseline, const Run& current, std::string reason,
                       const std::vector<AttemptSummary>& recent, Millis now) {
  Comparison result = {.baseline = baseline.summary(),
                       .baseline_outcome = OutcomeOf(baseline.summary(), now),
                       .baseline_reason = std::move(reason),
                       .baseline_duration = baseline.time().length(),
                       .duration = current.time().length(),
                       .noise = NoiseAround(baseline.time().length(), recent)};
  const Outcome outcome = OutcomeOf(current.summary(), now);
  result.verdict = Judge(result, outcome);

  const SettingsDiff settings(baseline, current);
  auto beside = std::async(std::launch::async, WorkOf, std::cref(baseline));
  const std::vector<Work> after = WorkOf(current);
  const std::vector<Work> before = beside.get();
  std::set<SettingChange> changed(settings.OfApplication().begin(), settings.OfApplication().end());
  std::vector<WorkChange> changes;
  for (const Counterparts<Work>& pair : MatchByKeys(before, after)) {
    const WorkChange& change = changes.emplace_back(ChangeOf(pair, baseline, current, settings));
    changed.insert(change.settings.begin(), change.settings.end());
    AddMatchedTimes(baseline, current, change, result);
  }
  if (outcome != Outcome::kRunning) result.warnings = WorkLeftOut(changes, baseline);
  result.settings.assign(changed.begin(), changed.end());
  for (std::vector<MatchedTimes>* list : {&result.queries, &result.stages}) {
    std::ranges::stable_sort(*list, std::greater(), [](const MatchedTimes& times) {
      return std::abs(times.Difference());
    });
  }
  if (result.Difference() > result.noise || result.verdict == ComparedAs::kFaster) {
    result.causes =
        Attribute(baseline, current, changes,
                  outcome == Outcome::kSucceeded && result.baseline_outcome == Outcome::kSucceeded);
  }
  return result;
}

std::vector<AttemptSummary> SuccessesBefore(const Run& run, HistoryProvider& history, Millis now) {
  return RecentSuccesses(RunsOfJob(history, run.summary(), run.environment()), run.summary(), now);
}

}  // namespace

Comparison CompareWith(const Run& baseline, const Run& current, HistoryProvider& history,
                       Millis now) {
  return CompareRuns(baseline, current, "named in the request",
                     SuccessesBefore(current, history, now), now);
}

Comparison CompareWithTypical(const Run& current, HistoryProvider& history, Millis now) {
  std::vector<AttemptSummary> recent = SuccessesBefore(current, history, now);
  while (!recent.empty()) {
    TypicalRun typical = ChooseTypical(recent, current.summary());
    const auto chosen = recent.begin() + static_cast<std::ptrdiff_t>(typical.position);
    if (std::optional<StatusReader> reader = history.Open(*chosen)) {
      return CompareRuns(Run(*chosen, std::move(*reader)), current, std::move(typical.reason),
                         recent, now);
    }
    recent.erase(chosen);
  }
  throw NoBaseline(fmt::format("no baseline for {}: found no earlier successful run of '{}'",
                               ToString(IdOf(current.summary())), current.summary().name));
}

}  // namespace afterglow
