#pragma once

// The index of a store. All that matters in it can be rebuilt from the attempts' own databases.
//
//   A app attempt            its generation in decimal, a space, and its summary
//   L location               the summary that this log gave when it was last read whole
//   R app attempt location   nothing; finds the L records of an attempt
//
// `app` and `attempt` are key parts (store/kv/key.h); `attempt` is the number 0 if there is no
// attempt id, else 1 and the id. `location` is plain bytes.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/kv/database.h"
#include "tools/history/history_provider.h"
#include "tools/history/store_folder.h"

namespace afterglow {

struct CatalogueEntry {
  AttemptSummary summary;
  std::int64_t generation = 0;

  std::string folder_name() const { return AttemptFolderName(summary, generation); }
  bool operator==(const CatalogueEntry&) const = default;
};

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
  // The entry with the ids of `attempt`.
  std::optional<CatalogueEntry> Find(const AttemptSummary& attempt) const;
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
  void Seal() { database_->Seal(); }

 private:
  std::shared_ptr<kv::Database> database_;
};

}  // namespace afterglow
