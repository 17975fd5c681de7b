#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "tools/history/catalogue.h"
#include "tools/history/history_provider.h"
#include "tools/history/ingest.h"
#include "tools/history/store_folder.h"
#include "tools/history/writer_lock.h"

namespace afterglow {

// The one writer of a store, which also answers from it as it now stands. Any thread may use it,
// and ingests may run side by side. If the process dies or the disk fills at any moment, earlier
// applications stay whole and the new one is whole or absent.
class StoreWriter final : public HistoryProvider {
 public:
  // Creates the store if `path` is missing or empty, and clears what an earlier writer left half
  // done. Throws StoreError if `path` is no store, has a newer format, or has a writer already.
  explicit StoreWriter(const std::filesystem::path& path);
  ~StoreWriter() override;

  // What opening had to repair, in sentences for the user. Usually empty.
  const std::vector<std::string>& repairs() const { return repairs_; }

  // Reads `log` into the store, unless it is unchanged and its stored copy is sound.
  // Failures, a full disk too, are in the result. A log that failed is read again next time.
  IngestResult Ingest(const EventLog& log, const IngestOptions& options = {});

  // Deletes every attempt of an application, or just the one named. Returns how many there were.
  std::size_t Remove(std::string_view app_id,
                     std::optional<std::string_view> attempt_id = std::nullopt);

  void ForEachApplication(const std::function<void(const Attempts&)>& visit) override;
  std::optional<Attempts> FindApplication(std::string_view app_id) override;
  std::optional<StatusReader> Open(const AttemptSummary& attempt) override;

  // For LiveAttempt, which builds a copy itself. Every call throws StoreError on failure.
  std::filesystem::path NewBuildPath();
  std::filesystem::path PathOf(const CatalogueEntry& entry) const;
  // Makes the sealed database at `built` the attempt's copy, unless there is a better one.
  void Install(const std::filesystem::path& built, IngestResult& result, bool read_whole);
  // Whether a reading that has come this far, and goes on, should replace the stored copy.
  bool WouldTakeLive(const AttemptSummary& summary);
  CatalogueEntry InstallLive(const std::filesystem::path& built, const AttemptSummary& summary);
  // Measures the copy and saves `entry`, unless that copy has been replaced.
  void UpdateLive(CatalogueEntry& entry, bool read_whole);
  void NoteFailedWrite() { failed_ = true; }

  // The rest is for a server. Every call throws StoreError on failure.
  enum class Disposal : std::uint8_t { kDelete, kSetAside };
  void Drop(const AttemptId& id, Disposal disposal);
  // Returns the changed entry, if there is one.
  std::optional<CatalogueEntry> MarkLogDeleted(const AttemptId& id, bool deleted);
  void SaveSeenFiles(std::span<const SeenFile> files, std::span<const std::string> forgotten);

  std::optional<StatusReader> Open(const AttemptId& id);
  std::optional<CatalogueEntry> FindEntry(const AttemptId& id);
  // The attempt that this very log gave when it was read whole. Its copy is not checked.
  std::optional<AttemptId> FindIngested(const EventLog& log);
  void ForEachEntry(const std::function<void(CatalogueEntry)>& visit);
  void ForEachSeenFile(const std::function<void(SeenFile)>& visit);

 private:
  void Change(const std::function<void()>& change);
  void ReopenIfFailed();  // Requires change_mutex_.
  std::optional<AttemptSummary> FindUnchanged(const EventLog& log);
  bool IsSound(const CatalogueEntry& entry) const;
  IngestResult Build(const EventLog& log, const IngestOptions& options,
                     const std::filesystem::path& path) const;
  // Moves `built` in and lists it in place of `old`. Requires change_mutex_.
  CatalogueEntry Enter(const std::filesystem::path& built, const AttemptSummary& summary,
                       const std::optional<CatalogueEntry>& old, bool read_whole);

  const StoreFolder folder_;
  const WriterLock lock_;
  std::vector<std::string> repairs_;
  std::atomic<std::uint64_t> builds_ = 0;
  std::atomic<bool> failed_ = false;  // Whether the catalogue may refuse writes or lag the folders.

  std::mutex change_mutex_;  // Held while changing the catalogue and the attempts' folders.
  // Shared to read `catalogue_` without change_mutex_. Reopening it takes both.
  std::shared_mutex reopen_mutex_;
  Catalogue catalogue_;
};

}  // namespace afterglow
