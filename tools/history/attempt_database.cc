#include "tools/history/attempt_database.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace afterglow {
namespace {

// Its value is the number of other records, in decimal, or kStillRunning.
constexpr std::string_view kRecordCountKey = "#";
constexpr std::string_view kStillRunning = "running";

std::int64_t CountRecords(const kv::Snapshot& snapshot, CheckDepth depth) {
  std::int64_t count = 0;
  snapshot.Scan("", kv::Order::kAscending, [&](std::string_view key, std::string_view value) {
    if (key == kRecordCountKey) return true;
    if (depth == CheckDepth::kRecords) CheckRecord(key, value);
    ++count;
    return true;
  });
  return count;
}

void SealWithCount(kv::Database& database, std::string_view count) {
  kv::Batch batch;
  batch.Put(kRecordCountKey, count);
  database.Write(batch);
  database.Seal();
}

}  // namespace

void SealAttempt(kv::Database& database) {
  SealWithCount(database,
                std::to_string(CountRecords(*database.TakeSnapshot(), CheckDepth::kChecksums)));
}

void SealAsRunning(kv::Database& database) { SealWithCount(database, kStillRunning); }

bool IsRunningCopy(const StatusReader& attempt) {
  return attempt.snapshot().Get(kRecordCountKey) == kStillRunning;
}

StatusReader OpenAttempt(const std::filesystem::path& path) {
  return StatusReader(kv::Database::OpenForReading(path)->TakeSnapshot());
}

std::optional<StatusReader> OpenCurrentAttempt(
    const StoreFolder& folder, const std::function<std::optional<CatalogueEntry>(bool)>& find) {
  for (std::optional<CatalogueEntry> entry = find(false); entry;) {
    try {
      return OpenAttempt(folder.attempts() / FolderNameOf(*entry));
    } catch (const StoreDamaged&) {
      std::optional<CatalogueEntry> current = find(true);
      if (current == entry) throw;
      entry = std::move(current);
    }
  }
  return std::nullopt;
}

std::int64_t CheckAttempt(const StatusReader& attempt, CheckDepth depth) {
  const std::int64_t count = CountRecords(attempt.snapshot(), depth);
  const std::optional<std::string> written = attempt.snapshot().Get(kRecordCountKey);
  if (!written) throw StoreDamaged("its count of records is missing");
  if (written != kStillRunning && ParseInt(*written) != count) {
    throw StoreDamaged(fmt::format("it has {} records, but {} were written", count, *written));
  }
  return count;
}

bool ReadWhole(const Anomalies& anomalies) {
  return std::ranges::none_of(anomalies.counts, [](const AnomalyCount& anomaly) {
    return anomaly.kind == AnomalyKind::kUnreadableLog;
  });
}

void SortNewestFirst(Attempts& attempts) {
  std::ranges::sort(attempts, [](const AttemptSummary& a, const AttemptSummary& b) {
    return std::tie(a.start_time, a.attempt_id) > std::tie(b.start_time, b.attempt_id);
  });
}

}  // namespace afterglow
