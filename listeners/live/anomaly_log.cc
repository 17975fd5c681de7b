#include "listeners/live/anomaly_log.h"

#include <fmt/core.h>

#include <algorithm>

namespace afterglow {
namespace {

constexpr std::size_t kMaxSubjects = 200;
constexpr std::size_t kMaxExamples = 5;

}  // namespace

void AnomalyLog::Add(AnomalyKind kind, std::string_view subject, std::string_view where) {
  std::vector<AnomalyCount>& counts = anomalies_.data.counts;
  const auto find = [&] {
    return std::ranges::find_if(counts, [&](const AnomalyCount& count) {
      return count.kind == kind && count.subject == subject;
    });
  };
  auto found = find();
  if (found == counts.end() && counts.size() >= kMaxSubjects) {
    subject = "(others)";
    found = find();
  }
  if (found == counts.end()) found = counts.insert(found, {kind, std::string(subject)});
  ++found->count;
  if (found->examples.size() < kMaxExamples) found->examples.emplace_back(where);
  anomalies_.Touch();
}

void AnomalyLog::AddUnpaired(std::string_view event_type, std::string_view what, std::int64_t id) {
  Add(AnomalyKind::kUnpairedEvent, event_type, fmt::format("{} {} is not open", what, id));
}

}  // namespace afterglow
