#include "tools/history/catalogue.h"

#include "store/kv/file.h"
#include "tools/history/attempt_database.h"

namespace afterglow {
namespace {

constexpr char kEntryTag = 'A';
constexpr char kLogTag = 'L';
constexpr char kLogOfAttemptTag = 'R';
constexpr char kSeenTag = 'S';

std::string ApplicationPrefix(char tag, std::string_view app_id) {
  std::string key(1, tag);
  kv::AppendKeyPart(key, app_id);
  return key;
}

std::string AttemptPrefix(char tag, const AttemptId& attempt) {
  std::string key = ApplicationPrefix(tag, attempt.app_id);
  kv::AppendKeyPart(key, std::int64_t{attempt.attempt_id.has_value()});
  if (attempt.attempt_id) kv::AppendKeyPart(key, *attempt.attempt_id);
  return key;
}

std::string LogKey(std::string_view location) { return kLogTag + std::string(location); }

std::string SeenKey(std::string_view location) { return kSeenTag + std::string(location); }

void ScanEntries(kv::Database& database, std::string_view prefix,
                 const std::function<void(CatalogueEntry)>& visit) {
  database.TakeSnapshot()->Scan(prefix, kv::Order::kAscending,
                                [&](std::string_view, std::string_view value) {
                                  visit(Decode<CatalogueEntry>(value));
                                  return true;
                                });
}

void AddLog(kv::Batch& batch, const AttemptSummary& summary) {
  batch.Put(LogKey(summary.source.location), Encode(summary));
  batch.Put(AttemptPrefix(kLogOfAttemptTag, IdOf(summary)) + summary.source.location, "");
}

}  // namespace

std::string FolderNameOf(const CatalogueEntry& entry) {
  return AttemptFolderName(entry.summary, entry.generation);
}

std::int64_t DatabaseBytes(const std::filesystem::path& path) {
  std::uintmax_t bytes = 0;
  for (const std::string& name : kv::ListFolder(path)) {
    std::error_code compacted_away;
    const std::uintmax_t size = std::filesystem::file_size(path / name, compacted_away);
    if (!compacted_away) bytes += size;
  }
  return static_cast<std::int64_t>(bytes);
}

Catalogue Catalogue::Rebuild(const StoreFolder& folder) {
  Catalogue catalogue(kv::Database::InMemory());
  for (const std::string& name : folder.ListAttempts()) {
    try {
      catalogue.Adopt(folder, name);
    } catch (const StoreDamaged&) {
      continue;  // The rest still answers. VerifyStore() reports this one.
    }
  }
  return catalogue;
}

Catalogue Catalogue::ReadOrRebuild(const StoreFolder& folder) {
  try {
    return Catalogue(kv::Database::OpenForReading(folder.catalogue()));
  } catch (const StoreDamaged&) {
    return Rebuild(folder);
  }
}

void Catalogue::Check() const {
  database_->TakeSnapshot()->Scan("", kv::Order::kAscending,
                                  [](std::string_view key, std::string_view value) {
                                    if (key.starts_with(kEntryTag)) Decode<CatalogueEntry>(value);
                                    if (key.starts_with(kLogTag)) Decode<AttemptSummary>(value);
                                    if (key.starts_with(kSeenTag)) Decode<SeenFile>(value);
                                    return true;
                                  });
}

void Catalogue::ForEachEntry(const std::function<void(CatalogueEntry)>& visit) const {
  ScanEntries(*database_, {&kEntryTag, 1}, visit);
}

std::vector<CatalogueEntry> Catalogue::EntriesOf(std::string_view app_id) const {
  std::vector<CatalogueEntry> entries;
  ScanEntries(*database_, ApplicationPrefix(kEntryTag, app_id),
              [&](CatalogueEntry entry) { entries.push_back(std::move(entry)); });
  return entries;
}

std::optional<CatalogueEntry> Catalogue::Find(const AttemptId& id) const {
  const auto value = database_->TakeSnapshot()->Get(AttemptPrefix(kEntryTag, id));
  if (!value) return std::nullopt;
  return Decode<CatalogueEntry>(*value);
}

std::optional<AttemptSummary> Catalogue::FindLog(std::string_view location) const {
  const auto value = database_->TakeSnapshot()->Get(LogKey(location));
  if (!value) return std::nullopt;
  return Decode<AttemptSummary>(*value);
}

void Catalogue::ForEachApplication(const std::function<void(const Attempts&)>& visit) const {
  Attempts attempts;
  const auto flush = [&] {
    SortNewestFirst(attempts);
    if (!attempts.empty()) visit(attempts);
    attempts.clear();
  };
  ForEachEntry([&](CatalogueEntry entry) {
    if (!attempts.empty() && attempts.front().app_id != entry.summary.app_id) flush();
    attempts.push_back(std::move(entry.summary));
  });
  flush();
}

std::optional<Attempts> Catalogue::FindApplication(std::string_view app_id) const {
  Attempts attempts;
  for (CatalogueEntry& entry : EntriesOf(app_id)) attempts.push_back(std::move(entry.summary));
  if (attempts.empty()) return std::nullopt;
  SortNewestFirst(attempts);
  return attempts;
}

void Catalogue::Put(const CatalogueEntry& entry, bool read_whole) {
  kv::Batch batch;
  batch.Put(AttemptPrefix(kEntryTag, IdOf(entry.summary)), Encode(entry));
  if (read_whole) {
    AddLog(batch, entry.summary);
  } else {
    batch.Delete(LogKey(entry.summary.source.location));
  }
  database_->Write(batch);
}

void Catalogue::Adopt(const StoreFolder& folder, const std::string& name) {
  const std::filesystem::path path = folder.attempts() / name;
  const StatusReader attempt = OpenAttempt(path);
  const CatalogueEntry entry{attempt.Find<AttemptSummary>().value_or(AttemptSummary()),
                             GenerationOf(name).value_or(0), DatabaseBytes(path)};
  if (FolderNameOf(entry) != name) {
    throw StoreDamaged(path.string() + " does not hold the attempt that it is named after");
  }
  const std::optional<CatalogueEntry> listed = Find(IdOf(entry.summary));
  if (listed && listed->generation >= entry.generation) return;
  Put(entry, !IsRunningCopy(attempt) && ReadWhole(attempt.Find<Anomalies>().value_or(Anomalies())));
}

void Catalogue::PutLog(const AttemptSummary& summary) {
  kv::Batch batch;
  AddLog(batch, summary);
  database_->Write(batch);
}

void Catalogue::Erase(const CatalogueEntry& entry) {
  kv::Batch batch;
  batch.Delete(AttemptPrefix(kEntryTag, IdOf(entry.summary)));
  const std::string logs = AttemptPrefix(kLogOfAttemptTag, IdOf(entry.summary));
  database_->TakeSnapshot()->Scan(logs, kv::Order::kAscending,
                                  [&](std::string_view key, std::string_view) {
                                    batch.Delete(key);
                                    batch.Delete(LogKey(key.substr(logs.size())));
                                    return true;
                                  });
  database_->Write(batch);
}

void Catalogue::Update(const CatalogueEntry& entry) {
  kv::Batch batch;
  batch.Put(AttemptPrefix(kEntryTag, IdOf(entry.summary)), Encode(entry));
  database_->Write(batch);
}

void Catalogue::ForEachSeenFile(const std::function<void(SeenFile)>& visit) const {
  database_->TakeSnapshot()->Scan(SeenKey(""), kv::Order::kAscending,
                                  [&](std::string_view, std::string_view value) {
                                    visit(Decode<SeenFile>(value));
                                    return true;
                                  });
}

void Catalogue::SaveSeenFiles(std::span<const SeenFile> files,
                              std::span<const std::string> forgotten) {
  kv::Batch batch;
  for (const SeenFile& file : files) batch.Put(SeenKey(file.location), Encode(file));
  for (const std::string& location : forgotten) batch.Delete(SeenKey(location));
  if (!batch.empty()) database_->Write(batch);
}

}  // namespace afterglow
