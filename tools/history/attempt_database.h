#pragma once

// One attempt's database as a whole. Every call throws StoreError on failure.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>

#include "store/kv/database.h"
#include "store/status/status_reader.h"
#include "tools/history/catalogue.h"

namespace afterglow {

// Notes how many records there are, so that a loss can be noticed, and seals the database.
void SealAttempt(kv::Database& database);

// Seals a database that will be written to again, and so has no count until SealAttempt().
void SealAsRunning(kv::Database& database);
bool IsRunningCopy(const StatusReader& attempt);

StatusReader OpenAttempt(const std::filesystem::path& path);

// Opens the copy that `find` names, asking again if a writer takes that copy away meanwhile.
// `find` is told whether it is being asked again.
std::optional<StatusReader> OpenCurrentAttempt(
    const StoreFolder& folder, const std::function<std::optional<CatalogueEntry>(bool)>& find);

enum class CheckDepth : std::uint8_t { kChecksums, kRecords };

// Reads all of a sealed attempt, and returns the number of its records.
// Throws StoreDamaged if any is damaged or missing.
std::int64_t CheckAttempt(const StatusReader& attempt, CheckDepth depth);

// Whether the whole log was read.
bool ReadWhole(const Anomalies& anomalies);

void SortNewestFirst(Attempts& attempts);

}  // namespace afterglow
