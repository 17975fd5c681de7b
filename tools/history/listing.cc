#include "tools/history/listing.h"

#include <algorithm>
#include <mutex>

#include "tools/history/attempt_database.h"

namespace afterglow {

void Listing::Put(AttemptSummary attempt) {
  const std::unique_lock lock(mutex_);
  Attempts& attempts = applications_[attempt.app_id];
  const auto same = std::ranges::find(attempts, attempt.attempt_id, &AttemptSummary::attempt_id);
  if (same == attempts.end()) {
    attempts.push_back(std::move(attempt));
    ++attempt_count_;
  } else {
    *same = std::move(attempt);
  }
  SortNewestFirst(attempts);
}

void Listing::Erase(const AttemptId& id) {
  const std::unique_lock lock(mutex_);
  const auto found = applications_.find(id.app_id);
  if (found == applications_.end()) return;
  attempt_count_ -= static_cast<std::int64_t>(std::erase_if(
      found->second, [&](const AttemptSummary& each) { return each.attempt_id == id.attempt_id; }));
  if (found->second.empty()) applications_.erase(found);
}

void Listing::ForEach(const std::function<void(const Attempts&)>& visit) const {
  const std::shared_lock lock(mutex_);
  for (const auto& [id, attempts] : applications_) visit(attempts);
}

std::optional<Attempts> Listing::Find(std::string_view app_id) const {
  const std::shared_lock lock(mutex_);
  const auto found = applications_.find(app_id);
  if (found == applications_.end()) return std::nullopt;
  return found->second;
}

std::optional<AttemptSummary> Listing::Find(const AttemptId& id) const {
  for (AttemptSummary& attempt : Find(id.app_id).value_or(Attempts())) {
    if (attempt.attempt_id == id.attempt_id) return std::move(attempt);
  }
  return std::nullopt;
}

std::int64_t Listing::attempt_count() const {
  const std::shared_lock lock(mutex_);
  return attempt_count_;
}

}  // namespace afterglow
