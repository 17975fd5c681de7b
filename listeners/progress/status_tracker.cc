#include "listeners/progress/status_tracker.h"

#include "listeners/progress/progress_state.h"

namespace afterglow {
namespace {

template <class Key, class Value>
std::optional<Value> CopyOfEntry(const std::map<Key, Value>& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? std::nullopt : std::optional(found->second);
}

template <class Key, class Value, class Predicate>
std::vector<Value> ValuesWhere(const std::map<Key, Value>& map, Predicate wanted) {
  std::vector<Value> values;
  for (const auto& [key, value] : map) {
    if (wanted(value)) values.push_back(value);
  }
  return values;
}

constexpr auto kEveryValue = [](const auto&) { return true; };

}  // namespace

AttemptSummary StatusTracker::Application() const { return state_->Application(); }

ProgressTotals StatusTracker::Totals() const {
  return state_->Read([](const ProgressView& view) { return view.totals(); });
}

std::optional<JobData> StatusTracker::Job(std::int32_t id) const {
  return state_->Read([&](const ProgressView& view) { return CopyOfEntry(view.jobs(), id); });
}

std::vector<JobData> StatusTracker::Jobs(std::optional<JobStatus> status) const {
  return state_->Read([&](const ProgressView& view) {
    return ValuesWhere(view.jobs(),
                       [&](const auto& job) { return !status || job.status == status; });
  });
}

std::vector<std::int32_t> StatusTracker::JobIdsInGroup(
    const std::optional<std::string>& group) const {
  return state_->Read([&](const ProgressView& view) {
    std::vector<std::int32_t> ids;
    for (const auto& [id, job] : view.jobs()) {
      if (job.group == group) ids.push_back(id);
    }
    return ids;
  });
}

std::optional<StageProgress> StatusTracker::Stage(StageKey key) const {
  return state_->Read([&](const ProgressView& view) { return CopyOfEntry(view.stages(), key); });
}

std::vector<StageProgress> StatusTracker::Stages(std::optional<StageStatus> status) const {
  return state_->Read([&](const ProgressView& view) {
    return ValuesWhere(view.stages(),
                       [&](const auto& stage) { return !status || stage.status == status; });
  });
}

std::vector<PoolData> StatusTracker::Pools() const {
  return state_->Read(
      [](const ProgressView& view) { return ValuesWhere(view.pools(), kEveryValue); });
}

std::vector<ExecutorProgress> StatusTracker::Executors() const {
  return state_->Read(
      [](const ProgressView& view) { return ValuesWhere(view.executors(), kEveryValue); });
}

}  // namespace afterglow
