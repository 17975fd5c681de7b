#pragma once

#include <map>
#include <shared_mutex>

#include "store/model/catalogue.h"
#include "tools/history/history_provider.h"

namespace afterglow {

// The applications that a server lists, stored or not yet. Any thread may use it.
class Listing {
 public:
  // Replaces the attempt with the same ids.
  void Put(AttemptSummary attempt);
  void Erase(const AttemptId& id);

  void ForEach(const std::function<void(const Attempts&)>& visit) const;
  std::optional<Attempts> Find(std::string_view app_id) const;
  std::optional<AttemptSummary> Find(const AttemptId& id) const;
  std::int64_t attempt_count() const;

 private:
  mutable std::shared_mutex mutex_;
  std::map<std::string, Attempts, std::less<>> applications_;
  std::int64_t attempt_count_ = 0;
};

}  // namespace afterglow
