#include "tools/diagnosis/compare/growth.h"

#include <fmt/core.h>

#include <cmath>

#include "store/model/format.h"
#include "tools/diagnosis/compare/matching.h"

namespace afterglow {
namespace {

constexpr double kLeastGrowth = 1.1;

bool GrowthCounts(double factor) { return factor >= kLeastGrowth || factor <= 1 / kLeastGrowth; }

Growth GrowthOf(std::string_view what, double before, double after,
                std::string (*format)(std::int64_t)) {
  const double factor = (after + 1) / (before + 1);
  if (!GrowthCounts(factor)) return {};
  const auto text = [&](double amount) { return format(std::llround(std::min(amount, 1e18))); };
  return {factor, fmt::format("{} went from {} to {}", what, text(before), text(after))};
}

double RowsReadBy(const Work& work) {
  double rows = 0;
  for (const WorkSource& source : work.sources) rows += source.rows;
  return rows > 0 ? rows : work.Sum(&StageWork::input_records);
}

double MeanSlotsOf(const Work& work) {
  double weighted = 0;
  for (const StageWork& stage : work.stages) weighted += stage.slots * stage.wall;
  return weighted > 0 ? weighted / work.Sum(&StageWork::wall) : 0;
}

}  // namespace

Growth InputGrowth(const Work& baseline, const Work& current) {
  const auto bytes = [&](std::string_view what, double StageWork::*measure) {
    return GrowthOf(what, baseline.Sum(measure), current.Sum(measure), FormatBytes);
  };
  const double before = RowsReadBy(baseline);
  const double after = RowsReadBy(current);
  if (Growth rows = GrowthOf("rows read", before, after, FormatCount); rows.factor != 1)
    return rows;
  if (Growth read = bytes("bytes read", &StageWork::input_bytes); read.factor != 1) return read;
  // A stage that reads no source shows its input only in its shuffle, which partitions also alter.
  if (after > 0 || baseline.Sum(&StageWork::tasks) != current.Sum(&StageWork::tasks)) return {};
  return bytes("bytes shuffled", &StageWork::shuffle_bytes);
}

Growth SourceGrowth(const Work& baseline, const Work& current) {
  Growth most;
  for (const Counterparts<WorkSource>& pair : MatchByKeys(baseline.sources, current.sources)) {
    if (pair.baseline == nullptr || pair.current == nullptr) continue;
    Growth growth = GrowthOf("rows from " + pair.current->name, pair.baseline->rows,
                             pair.current->rows, FormatCount);
    if (std::abs(std::log(growth.factor)) > std::abs(std::log(most.factor)))
      most = std::move(growth);
  }
  return most;
}

Growth GrowthFromCores(const Work& baseline, const Work& current) {
  const double before = MeanSlotsOf(baseline);
  const double after = MeanSlotsOf(current);
  if (before == 0 || after == 0 || !GrowthCounts(after / before)) return {};
  double expected = 0;
  for (const StageWork& stage : baseline.stages) {
    expected += stage.wall * std::min(before, stage.tasks) / std::min(after, stage.tasks);
  }
  return {expected / baseline.Sum(&StageWork::wall),
          fmt::format("task slots went from {:g} to {:g}", std::round(before * 10) / 10,
                      std::round(after * 10) / 10)};
}

}  // namespace afterglow
