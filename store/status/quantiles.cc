#include "store/status/quantiles.h"

#include <algorithm>
#include <bit>

namespace afterglow {
namespace {

// The most values held at once: 32 MB. A stage that has more is read in several passes.
constexpr std::size_t kMostHeldValues = 4 << 20;

std::vector<std::size_t> QuantilePositions(std::span<const double> quantiles, std::size_t n) {
  std::vector<std::size_t> positions;
  for (const double quantile : quantiles) {
    const double position = std::min(quantile * static_cast<double>(n), static_cast<double>(n - 1));
    positions.push_back(position > 0 ? static_cast<std::size_t>(position) : 0);
  }
  return positions;
}

// Counts the values into equal ranges and keeps only the ranges that hold one of `positions`,
// which it changes to match. Three plain passes thus spare the selection most of its comparisons.
std::vector<std::int64_t> KeepValuesNear(std::span<const std::int64_t> values,
                                         std::vector<std::size_t>& positions) {
  constexpr int kRangeBits = 10;
  std::int64_t least = values[0];
  std::int64_t most = values[0];
  for (const std::int64_t value : values) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  const auto spread = static_cast<std::uint64_t>(WrappingSub(most, least));
  const auto shift = std::bit_width(spread >> kRangeBits);
  const auto range_of = [&](std::int64_t value) {
    return static_cast<std::uint64_t>(WrappingSub(value, least)) >> shift;
  };
  std::vector<std::size_t> counts(range_of(most) + 1);
  for (const std::int64_t value : values) ++counts[range_of(value)];

  std::vector<char> wanted(counts.size());
  std::size_t end = 0;
  std::size_t dropped = 0;
  auto position = positions.begin();
  for (std::size_t range = 0; range < counts.size(); ++range) {
    end += counts[range];
    for (; position != positions.end() && *position < end; ++position) {
      *position -= dropped;
      wanted[range] = 1;
    }
    if (wanted[range] == 0) dropped += counts[range];
  }
  std::vector<std::int64_t> kept(values.size() - dropped + 1);
  std::size_t size = 0;
  for (const std::int64_t value : values) {  // Without a branch, which would be a coin toss.
    kept[size] = value;
    size += wanted[range_of(value)];
  }
  kept.pop_back();
  return kept;
}

// The values that a sort would put at these ascending positions.
QuantileValues SelectPositions(std::span<const std::int64_t> values,
                               std::vector<std::size_t> positions) {
  std::vector<std::int64_t> kept = KeepValuesNear(values, positions);
  QuantileValues result;
  auto unsorted = kept.begin();
  for (const std::size_t position : positions) {
    const auto nth = kept.begin() + position;
    if (nth >= unsorted) std::nth_element(unsorted, nth, kept.end());
    unsorted = nth + 1;
    result.push_back(*nth);
  }
  return result;
}

// The ranks of one value that are not negative. Zeros, which most metrics are, are only counted.
struct RankSample {
  std::size_t value = 0;  // A position among the values asked for.
  std::size_t zeros = 0;
  std::vector<std::int64_t> positives;

  void Add(std::vector<std::int64_t> ranks) {
    std::size_t kept = 0;
    std::size_t new_zeros = 0;
    for (const std::int64_t rank : ranks) {
      ranks[kept] = rank;
      kept += rank > 0 ? 1 : 0;
      new_zeros += rank == 0 ? 1 : 0;
    }
    zeros += new_zeros;
    positives.insert(positives.end(), ranks.begin(), ranks.begin() + kept);
  }

  QuantileValues At(const std::vector<std::size_t>& positions) const {
    std::vector<std::size_t> among_positives;
    for (const std::size_t position : positions) {
      if (position < zeros || positives.empty()) continue;
      among_positives.push_back(std::min(position - zeros, positives.size() - 1));
    }
    QuantileValues result;
    if (!among_positives.empty()) result = SelectPositions(positives, among_positives);
    result.insert(result.begin(), positions.size() - result.size(), 0);
    return result;
  }
};

// Moves samples to `postponed`, emptied, until the rest fit in memory or only one is left.
void PostponeExcess(std::vector<RankSample>& samples, std::vector<RankSample>& postponed) {
  std::size_t held = 0;
  for (const RankSample& sample : samples) held += sample.positives.size();
  while (held > kMostHeldValues && samples.size() > 1) {
    const auto largest = std::ranges::max_element(
        samples, {}, [](const RankSample& sample) { return sample.positives.size(); });
    held -= largest->positives.size();
    postponed.push_back({.value = largest->value});
    samples.erase(largest);
  }
}

}  // namespace

QuantileValues Quantiles(std::span<const std::int64_t> values, std::span<const double> quantiles) {
  if (values.empty()) return QuantileValues(quantiles.size());
  return SelectPositions(values, QuantilePositions(quantiles, values.size()));
}

std::optional<std::vector<QuantileValues>> TaskQuantiles(const StatusReader& reader, StageKey stage,
                                                         std::span<const TaskValue> values,
                                                         std::span<const double> quantiles,
                                                         Millis now) {
  std::vector<QuantileValues> result(values.size());
  std::vector<RankSample> samples(values.size());
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i].value = i;
  do {
    std::vector<RankSample> postponed;
    std::size_t successes = 0;
    const auto sample_block = [&](std::string_view, std::string_view bytes) {
      const TaskBlock block(bytes);
      const TaskRanks ranks(block, now);
      successes +=
          std::ranges::count_if(ranks.Numbers({TaskField::kMetric, TaskSlot("executorRunTime")}),
                                [](std::int64_t rank) { return rank >= 0; });
      for (RankSample& sample : samples) sample.Add(ranks.Numbers(values[sample.value]));
      PostponeExcess(samples, postponed);
      return true;
    };
    reader.snapshot().Scan(Key<TaskBlock>(stage.id, stage.attempt), kv::Order::kAscending,
                           sample_block);
    if (successes == 0) return std::nullopt;
    const std::vector<std::size_t> positions = QuantilePositions(quantiles, successes);
    for (const RankSample& sample : samples) result[sample.value] = sample.At(positions);
    samples = std::move(postponed);
  } while (!samples.empty());
  return result;
}

}  // namespace afterglow
