#pragma once

// The index of a store. All that matters in it can be rebuilt from the attempts' own databases.
//
//   A app attempt            its CatalogueEntry
//   L location               the summary that this log gave when it was last read whole
//   R app attempt location   nothing; finds the L records of an attempt
//   S location               the SeenFile of a server
//
// `app` and `attempt` are key parts (store/kv/key.h); `attempt` is the number 0 if there is no
// attempt id, else 1 and the id. `location` is plain bytes.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/kv/database.h"
#include "store/model/catalogue.h"
#include "tools/history/history_provider.h"
#include "tools/history/store_folder.h"

namespace afterglow {

std::string FolderNameOf(const CatalogueEntry& entry);

// The bytes of the files of a database.
std::int64_t DatabaseBytes(const std::filesystem::path& path);

// Copies share one database. Any thread may read; one at a time may change it, and each change is
// atomic. Every call throws StoreError on failure.
class Catalogue {
 public:
  explicit Catalogue(std::shared_ptr<kv::Database> database) : database_(std::move(database)) {}

  // In memory, from the newest copy of each attempt that opens.
  static Catalogue Rebuild(const StoreFolder& folder);
  // The store's catalogue as it is now, for reading, or Rebuild() if that does not open.
  static Catalogue ReadOrRebuild(const StoreFolder& folder);

  // Reads every record, and so throws if any is damaged.
  void Check() const;
  // In order of application id.
  void ForEachEntry(const std::function<void(CatalogueEntry)>& visit) const;
  std::vector<CatalogueEntry> EntriesOf(std::string_view app_id) const;
  std::optional<CatalogueEntry> Find(const AttemptId& id) const;
  std::optional<AttemptSummary> FindLog(std::string_view location) const;

  void ForEachApplication(const std::function<void(const Attempts&)>& visit) const;
  std::optional<Attempts> FindApplication(std::string_view app_id) const;

  // Replaces the entry with the same ids. `read_whole` also notes its log, as PutLog() does.
  void Put(const CatalogueEntry& entry, bool read_whole);
  // Enters the copy in the attempt's folder `name`, unless a newer one is listed. Throws
  // StoreDamaged if it does not open or is not the attempt that its name says.
  void Adopt(const StoreFolder& folder, const std::string& name);
  // Notes that the log in `summary.source` need not be read again.
  void PutLog(const AttemptSummary& summary);
  // Forgets the attempt and all its logs.
  void Erase(const CatalogueEntry& entry);
  // Changes an entry, and nothing else.
  void Update(const CatalogueEntry& entry);

  // In order of location.
  void ForEachSeenFile(const std::function<void(SeenFile)>& visit) const;
  void SaveSeenFiles(std::span<const SeenFile> files, std::span<const std::string> forgotten);

  void Seal() { database_->Seal(); }

 private:
  std::shared_ptr<kv::Database> database_;
};

}  // namespace afterglow
