#include "tools/history/archive.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "store/model/format.h"

namespace afterglow {

void Archive::Tidy(const ScanCoverage& coverage) {
  const Millis now = clock_.Now();
  std::vector<AttemptId> expired;
  std::vector<AttemptId> deleted;
  std::vector<AttemptId> returned;
  registry_.ForEachHolding([&](const Holding& holding) {
    if (options_.max_age && holding.modified_time < now - *options_.max_age) {
      if (!holding.log_seen) expired.push_back(holding.id);  // A log still seen is a newer one.
    } else if (holding.log_seen) {
      if (holding.marked_deleted) returned.push_back(holding.id);
    } else if ((options_.forget_deleted || !holding.marked_deleted) &&
               coverage.Covers(holding.location)) {
      deleted.push_back(holding.id);
    }
  });
  for (const AttemptId& id : expired) Drop(id, "it is older than the age limit", false);
  for (const AttemptId& id : returned) MarkDeleted(id, false);
  for (const AttemptId& id : deleted) {
    if (options_.forget_deleted) {
      Drop(id, "its log was deleted", false);
    } else {
      MarkDeleted(id, true);
    }
  }
  MakeRoom();
}

void Archive::MakeRoom() {
  if (!options_.max_store_bytes) return;
  const std::int64_t limit = *options_.max_store_bytes;
  const std::lock_guard lock(evicting_);
  if (registry_.stored_bytes() <= limit) {
    over_size_limit_ = false;
    return;
  }
  std::multimap<Millis, AttemptId> oldest_first;
  std::int64_t only_copies = 0;
  registry_.ForEachHolding([&](const Holding& holding) {
    if (holding.rebuildable) {
      oldest_first.emplace(std::max(holding.modified_time, holding.last_use), holding.id);
    } else {
      only_copies += holding.bytes;
    }
  });
  // A little further than need be, so that not every ingest has to come here.
  const std::int64_t goal = limit - limit / 20;
  for (const auto& [time, id] : oldest_first) {
    if (registry_.stored_bytes() <= goal) break;
    Drop(id, "the store is full; it will be read again on request", true);
  }
  if (!over_size_limit_.exchange(only_copies > limit) && only_copies > limit) {
    spdlog::warn("the size limit of {} cannot be met: {} are only copies, which are never evicted",
                 FormatBytes(limit), FormatBytes(only_copies));
  }
}

void Archive::Drop(const AttemptId& id, std::string_view why, bool evict) {
  const std::optional<LogRegistry::Claim> claim = registry_.TryClaim(id);
  if (!claim || follower_.Read(id) || (evict && !LogIsUnchanged(id))) return;
  open_.Erase(id);
  store_.Drop(id, StoreWriter::Disposal::kDelete);
  registry_.DropCopy(*claim, evict);
  if (evict) ++evictions_;
  spdlog::info("dropped {}: {}", ToString(id), why);
}

// The last scan may be old, and a log deleted since has made this an only copy.
bool Archive::LogIsUnchanged(const AttemptId& id) {
  const std::optional<CatalogueEntry> entry = store_.FindEntry(id);
  if (!entry) return false;
  const std::optional<EventLog> log = FindLogAgain(entry->summary.source.location);
  return log && log->fingerprint == entry->summary.source.fingerprint;
}

void Archive::MarkDeleted(const AttemptId& id, bool deleted) {
  const std::optional<LogRegistry::Claim> claim = registry_.TryClaim(id);
  if (!claim) return;
  if (const std::optional<CatalogueEntry> entry = store_.MarkLogDeleted(id, deleted)) {
    registry_.SetCopy(*entry);
    if (deleted) spdlog::info("kept {}, whose log was deleted", ToString(id));
  }
}

}  // namespace afterglow
