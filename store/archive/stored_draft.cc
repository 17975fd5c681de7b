// Where a store keeps the records of an attempt that is still being read.

#include <fmt/core.h>

#include "store/archive/recovery.h"
#include "store/archive/store_writer.h"
#include "store/base/scope_exit.h"

namespace afterglow {
namespace {

// Hundreds may be open at once, and a reader in another process replays what this holds.
constexpr std::size_t kLiveWriteBufferBytes = std::size_t{512} << 10;
// Only other processes, and searches, see a running attempt's row lag by this much.
constexpr Millis kCataloguePeriod = 5'000;

}  // namespace

// In memory while it is small and nobody reads it. Once shown, it is a database in running/, beside
// the attempt's sealed file if it has one: that may hold what the log has lost since.
class StoreWriter::StoredDraft final : public Draft {
 public:
  StoredDraft(StoreWriter& store, std::filesystem::path overflow)
      : Draft(kv::Database::InMemory(overflow)), store_(store), overflow_(std::move(overflow)) {}
  ~StoredDraft() override {
    Unregister();
    database_.reset();
    std::error_code left_for_the_next_writer;
    std::filesystem::remove_all(overflow_, left_for_the_next_writer);
  }

  std::optional<AttemptId> Show(const AttemptSummary& summary) override {
    if (!id_ && !refused_) refused_ = !Enter(summary);
    if (!id_) return std::nullopt;
    Register(summary);
    const Millis now = store_.options().clock->Now();
    if (std::abs(now - catalogued_at_) >= kCataloguePeriod) {
      catalogued_at_ = now;
      store_.Update([&](Catalogue& catalogue) {
        std::optional<CatalogueEntry> entry = catalogue.FindHolder(name_);
        if (!entry) return;
        entry->summary = MergeSummaries(entry->summary, summary);
        entry->bytes = BytesOf(store_.folder(), *entry);
        catalogue.Put(*entry);
      });
    }
    return id_;
  }

  std::string shown_at() const override { return id_ ? name_ : ""; }

 private:
  // Returns false if the attempt has finished, or another draft shows it.
  bool Enter(const AttemptSummary& summary) {
    const auto find = [&] {
      return store_.Ask([&](Catalogue& catalogue) { return catalogue.Place(summary); });
    };
    Placement place = find();
    if (place.entry && ((place.entry->IsStoredOrArchived() && place.entry->summary.end_time) ||
                        store_.IsBeingWritten(*place.entry)))
      return false;
    if (place.entry && !place.entry->database.empty()) {
      SealEarlierRun(*place.entry);
      place = find();
    }
    const Copy read{place.Applied(summary), database_->TakeSnapshot()};
    const std::optional<Copy> stored =
        place.entry ? store_.ReadSettled(*place.entry, "") : std::nullopt;
    const bool has_all = stored && Merge(*stored, read).outcome == Merger::Outcome::kReplace;

    // LevelDB holds its folder's path, so it is closed for the move.
    const std::filesystem::path built = store_.folder().NewTemporary();
    const ScopeExit clean_up([&] {
      std::error_code moved_in_or_left_for_the_next_writer;
      std::filesystem::remove_all(built, moved_in_or_left_for_the_next_writer);
    });
    {
      const auto database = kv::Database::OpenForWriting(built, {.scratch = true});
      kv::CopyRecords(*read.records, *database);
      database->Seal();
    }
    name_ = fmt::format("{}/{}.{}.live", kRunningFolder, ReadableName(place.id),
                        built.filename().string());
    Register(summary);
    std::optional<AttemptId> id;
    store_.ChangeFiles([&](FileChange& change) {
      const Placement now = change.catalogue().Place(summary);
      CatalogueEntry entry = now.entry.value_or(CatalogueEntry());
      if (!entry.database.empty()) return;
      change.MoveIn(built, name_);
      entry.summary =
          entry.file.empty() ? now.Applied(summary) : MergeSummaries(entry.summary, summary);
      entry.database = name_;
      entry.database_has_all = has_all && entry.file == place.entry->file;
      entry.evicted = entry.contents.from_log = false;
      entry.stored_time = catalogued_at_ = store_.options().clock->Now();
      entry.bytes = BytesOf(store_.folder(), entry);
      change.catalogue().Put(entry);
      change.catalogue().logs().NoteReading(summary.source, now.id, false);
      id = now.id;
    });
    if (!id) return false;
    database_ = kv::Database::OpenForWriting(store_.folder() / name_,
                                             {.write_buffer_bytes = kLiveWriteBufferBytes});
    id_ = std::move(id);
    return true;
  }

  void SealEarlierRun(const CatalogueEntry& entry) {
    std::vector<Reading> earlier(1);
    try {
      earlier[0] = {
          .copy = ReadCopy(store_.folder() / entry.database, Scrutiny::kRecords, &entry.summary),
          .origin = entry.database};
    } catch (const StoreDamaged&) {
      return store_.ChangeFiles([](FileChange&) {});  // It was sealed meanwhile, or is lost.
    }
    if (const std::string error = store_.Accept(std::move(earlier)).at(0).error; !error.empty())
      throw StoreError(error);
  }

  void Register(const AttemptSummary& summary) {
    const MutexLock lock(store_.live_mutex_);
    store_.live_[name_] = {database_, summary};
  }

  void Unregister() {
    const MutexLock lock(store_.live_mutex_);
    store_.live_.erase(name_);
  }

  StoreWriter& store_;
  const std::filesystem::path overflow_;
  std::string name_;
  std::optional<AttemptId> id_;  // Once it is shown.
  bool refused_ = false;
  Millis catalogued_at_ = 0;
};

std::unique_ptr<Draft> StoreWriter::NewDraft() {
  return std::make_unique<StoredDraft>(*this, folder().NewTemporary());
}

}  // namespace afterglow
