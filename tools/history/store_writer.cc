#include "tools/history/store_writer.h"

#include <fmt/core.h>

#include "tools/history/attempt_database.h"
#include "tools/history/recovery.h"

namespace afterglow {
namespace {

constexpr std::uint64_t kLargeLogBytes = 4 << 20;

Catalogue PrepareStore(const StoreFolder& folder, std::vector<std::string>& repairs) {
  folder.Prepare();
  return RecoverCatalogue(folder, repairs);
}

}  // namespace

StoreWriter::StoreWriter(const std::filesystem::path& path)
    : folder_(StoreFolder::OpenOrCreate(path)),
      lock_(folder_.writer_file()),
      catalogue_(PrepareStore(folder_, repairs_)) {}

StoreWriter::~StoreWriter() {
  try {
    // Readers open tables sooner than a write-ahead log, and can tell when one is cut short.
    catalogue_.Seal();
  } catch (const StoreError&) {
    return;  // Every change is in the write-ahead log already.
  }
}

IngestResult StoreWriter::Ingest(const EventLog& log, const IngestOptions& options) {
  const std::filesystem::path built = NewBuildPath();
  IngestResult result;
  try {
    if (auto summary = options.force ? std::nullopt : FindUnchanged(log)) {
      return {.outcome = IngestResult::Outcome::kUnchanged,
              .summary = summary,
              .entry = FindEntry(IdOf(*summary))};
    }
    result = Build(log, options, built);
    if (result.summary) Install(built, result, result.outcome == IngestResult::Outcome::kIngested);
  } catch (const std::exception& error) {
    if (dynamic_cast<const StoreError*>(&error) != nullptr) failed_ = true;
    result.outcome = IngestResult::Outcome::kFailed;
    result.error = fmt::format("{}: {}", log.location, error.what());
  }
  std::error_code left_for_the_next_writer;
  std::filesystem::remove_all(built, left_for_the_next_writer);
  return result;
}

std::optional<AttemptSummary> StoreWriter::FindUnchanged(const EventLog& log) {
  std::unique_lock lock(change_mutex_);
  ReopenIfFailed();
  std::optional<AttemptSummary> summary = catalogue_.FindLog(log.location);
  if (!summary || summary->source.fingerprint != log.fingerprint) return std::nullopt;
  const std::optional<CatalogueEntry> entry = catalogue_.Find(IdOf(*summary));
  lock.unlock();
  return entry && IsSound(*entry) ? summary : std::nullopt;
}

bool StoreWriter::IsSound(const CatalogueEntry& entry) const {
  try {
    CheckAttempt(OpenAttempt(PathOf(entry)), CheckDepth::kChecksums);
    return true;
  } catch (const StoreDamaged&) {
    return false;
  }
}

IngestResult StoreWriter::Build(const EventLog& log, const IngestOptions& options,
                                const std::filesystem::path& path) const {
  const auto database = kv::Database::OpenForWriting(path, {.scratch = true});
  IngestOptions watching = options;
  bool nearly_done = false;
  watching.on_progress = [&](const ReadProgress& read) {
    if (options.on_progress) options.on_progress(read);
    const bool in_last_eighth = log.size > kLargeLogBytes && read.bytes_read > log.size / 8 * 7;
    if (in_last_eighth && !std::exchange(nearly_done, true)) database->PrepareToSeal();
  };
  IngestResult result = ReplayLog(log, watching, database);
  if (result.summary) SealAttempt(*database);
  return result;
}

std::filesystem::path StoreWriter::NewBuildPath() {
  return folder_.temporary() / fmt::format("build-{}", ++builds_);
}

std::filesystem::path StoreWriter::PathOf(const CatalogueEntry& entry) const {
  return folder_.attempts() / FolderNameOf(entry);
}

void StoreWriter::Install(const std::filesystem::path& built, IngestResult& result,
                          bool read_whole) {
  const std::lock_guard lock(change_mutex_);
  ReopenIfFailed();
  const std::optional<CatalogueEntry> old = catalogue_.Find(IdOf(*result.summary));
  const bool old_is_better = old && !Supersedes(result, old->summary);
  if (old_is_better && IsSound(*old)) {
    if (read_whole) catalogue_.PutLog(*result.summary);
    result.entry = old;
    return;
  }

  const CatalogueEntry entry = Enter(built, *result.summary, old, read_whole);
  result.stored = true;
  result.entry = entry;
  if (!old) return;

  const std::filesystem::path replaced = PathOf(*old);
  if (old_is_better) {
    result.notice =
        fmt::format("{} replaces the damaged copy of {} from {}", entry.summary.source.location,
                    entry.summary.app_id, old->summary.source.location);
    if (PathExists(replaced)) folder_.SetAside(replaced);
  }
  folder_.Discard(replaced);
}

CatalogueEntry StoreWriter::Enter(const std::filesystem::path& built, const AttemptSummary& summary,
                                  const std::optional<CatalogueEntry>& old, bool read_whole) {
  CatalogueEntry entry{summary, old ? old->generation + 1 : 1, DatabaseBytes(built)};
  folder_.Move(built, PathOf(entry));
  catalogue_.Put(entry, read_whole);
  return entry;
}

bool StoreWriter::WouldTakeLive(const AttemptSummary& summary) {
  const std::optional<CatalogueEntry> old = FindEntry(IdOf(summary));
  if (!old) return true;
  if (old->summary.end_time) return false;
  return summary.last_event_time >= old->summary.last_event_time ||
         (summary.source.in_progress && AreSameLog(summary.source, old->summary.source));
}

CatalogueEntry StoreWriter::InstallLive(const std::filesystem::path& built,
                                        const AttemptSummary& summary) {
  CatalogueEntry entry;
  Change([&] {
    const std::optional<CatalogueEntry> old = catalogue_.Find(IdOf(summary));
    entry = Enter(built, summary, old, /*read_whole=*/false);
    if (old) folder_.Discard(PathOf(*old));
  });
  return entry;
}

void StoreWriter::UpdateLive(CatalogueEntry& entry, bool read_whole) {
  Change([&] {
    const std::optional<CatalogueEntry> listed = catalogue_.Find(IdOf(entry.summary));
    if (!listed || listed->generation != entry.generation) return;
    entry.bytes = DatabaseBytes(PathOf(entry));
    catalogue_.Put(entry, read_whole);
  });
}

void StoreWriter::Change(const std::function<void()>& change) {
  const std::lock_guard lock(change_mutex_);
  ReopenIfFailed();
  try {
    change();
  } catch (const StoreError&) {
    failed_ = true;
    throw;
  }
}

std::size_t StoreWriter::Remove(std::string_view app_id,
                                std::optional<std::string_view> attempt_id) {
  std::size_t removed = 0;
  for (const AttemptSummary& attempt : FindApplication(app_id).value_or(Attempts())) {
    if (attempt_id && attempt.attempt_id != attempt_id) continue;
    Drop(IdOf(attempt), Disposal::kDelete);
    ++removed;
  }
  return removed;
}

void StoreWriter::Drop(const AttemptId& id, Disposal disposal) {
  Change([&] {
    const std::optional<CatalogueEntry> entry = catalogue_.Find(id);
    if (!entry) return;
    catalogue_.Erase(*entry);
    const std::filesystem::path path = PathOf(*entry);
    if (disposal == Disposal::kSetAside && PathExists(path)) folder_.SetAside(path);
    folder_.Discard(path);
  });
}

std::optional<CatalogueEntry> StoreWriter::MarkLogDeleted(const AttemptId& id, bool deleted) {
  std::optional<CatalogueEntry> entry;
  Change([&] {
    entry = catalogue_.Find(id);
    if (!entry) return;
    entry->summary.source.deleted = deleted;
    catalogue_.Update(*entry);
  });
  return entry;
}

void StoreWriter::SaveSeenFiles(std::span<const SeenFile> files,
                                std::span<const std::string> forgotten) {
  Change([&] { catalogue_.SaveSeenFiles(files, forgotten); });
}

// So that a writer outlives a disk that was full for a while.
void StoreWriter::ReopenIfFailed() {
  if (!failed_) return;
  const std::unique_lock lock(reopen_mutex_);
  // The old database must close before the new one opens, and this answers if that fails.
  catalogue_ = Catalogue::ReadOrRebuild(folder_);
  std::vector<std::string> repairs;
  catalogue_ = RecoverCatalogue(folder_, repairs);
  failed_ = false;
}

void StoreWriter::ForEachApplication(const std::function<void(const Attempts&)>& visit) {
  const std::shared_lock lock(reopen_mutex_);
  catalogue_.ForEachApplication(visit);
}

std::optional<Attempts> StoreWriter::FindApplication(std::string_view app_id) {
  const std::shared_lock lock(reopen_mutex_);
  return catalogue_.FindApplication(app_id);
}

std::optional<StatusReader> StoreWriter::Open(const AttemptSummary& attempt) {
  return Open(IdOf(attempt));
}

std::optional<StatusReader> StoreWriter::Open(const AttemptId& id) {
  return OpenCurrentAttempt(folder_, [&](bool) { return FindEntry(id); });
}

std::optional<CatalogueEntry> StoreWriter::FindEntry(const AttemptId& id) {
  const std::shared_lock lock(reopen_mutex_);
  return catalogue_.Find(id);
}

std::optional<AttemptId> StoreWriter::FindIngested(const EventLog& log) {
  const std::shared_lock lock(reopen_mutex_);
  const std::optional<AttemptSummary> summary = catalogue_.FindLog(log.location);
  if (!summary || summary->source.fingerprint != log.fingerprint) return std::nullopt;
  return IdOf(*summary);
}

void StoreWriter::ForEachEntry(const std::function<void(CatalogueEntry)>& visit) {
  const std::shared_lock lock(reopen_mutex_);
  catalogue_.ForEachEntry(visit);
}

void StoreWriter::ForEachSeenFile(const std::function<void(SeenFile)>& visit) {
  const std::shared_lock lock(reopen_mutex_);
  catalogue_.ForEachSeenFile(visit);
}

}  // namespace afterglow
