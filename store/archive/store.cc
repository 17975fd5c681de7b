#include "store/archive/store.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "store/archive/merge.h"
#include "store/archive/recovery.h"

namespace afterglow {

Store::Store(const std::filesystem::path& path, StoreOptions options)
    : Listing(/*stored_only=*/true),
      folder_(path),
      options_(std::move(options)),
      open_(options_.max_open_copies) {
  Refresh();
}

Store::Store(StoreFolder folder, StoreOptions options)
    : Listing(/*stored_only=*/false),
      folder_(std::move(folder)),
      options_(std::move(options)),
      open_(options_.max_open_copies) {}

void Store::Refresh() {
  const MutexLock lock(refresh_mutex_);
  if (!state_of_files_.empty() && state_of_files_ == StateOfFiles(is_private_)) return;
  const std::string states[] = {StateOfFiles(false), StateOfFiles(true)};
  Reconnect([&] { return SourceForReading(true); });
  state_of_files_ = states[is_private_ ? 1 : 0];
}

std::string Store::StateOfFiles(bool with_folders) const {
  std::string state;
  for (const char* ending : {"", "-wal", "-shm"}) {
    struct stat status {};
    ::stat((folder_.catalogue().string() + ending).c_str(), &status);
    state += fmt::format("{} ", status.st_ino);
  }
  state += folder_.HasCatalogueLog() ? "log " : "";
  if (!with_folders) return state;
  state += folder_.HasWriter() ? "writer" : "";
  for (const std::string& name : StoreFolder::CopyFolders())
    state += fmt::format(" {}", folder_.StampOf(name));
  return state;
}

Listing::Source Store::SourceForReading(bool trust_catalogue) {
  using enum Catalogue::Access;
  const Catalogue::Access access = options_.beside_own_writer ? kReadBesideWriter : kRead;
  std::unique_ptr<Catalogue> own;
  const auto reconcile = [&](const std::vector<std::string>& folders) {
    own->Transact(false, [&] {
      for (const std::string& name : Reconcile(folder_, *own, folders).unreadable) {
        options_.notify(fmt::format("{} is damaged: nothing says which application it holds",
                                    (folder_ / name).string()));
      }
    });
    is_private_ = true;
    return Source{std::move(own)};
  };
  try {
    if (trust_catalogue && PathExists(folder_.catalogue())) {
      Catalogue shared(folder_.catalogue(), access);
      const std::vector<std::string> changed = ChangedFolders(folder_, shared);
      // A writer brings it into step when it starts, and is then never more than a moment behind.
      if (changed.empty() || folder_.HasWriter() || AreInStep(folder_, shared, changed)) {
        is_private_ = false;
        return {nullptr, folder_.catalogue(), access};
      }
      own = std::make_unique<Catalogue>("", kCreate);
      shared.CopyTo(*own);
      return reconcile(changed);
    }
  } catch (const CatalogueDamaged& damage) {
    options_.notify(fmt::format("{}; reading the applications' own files instead", damage.what()));
  }
  own = std::make_unique<Catalogue>("", kCreate);
  own->Transact(false, [&] { Inherit(folder_, *own); });
  return reconcile(StoreFolder::CopyFolders());
}

void Store::OnDamaged(const CatalogueDamaged& damage, std::uint64_t epoch) {
  const MutexLock lock(refresh_mutex_);
  if (epoch != this->epoch()) return;
  options_.notify(fmt::format("{}; reading the applications' own files instead", damage.what()));
  state_of_files_ = StateOfFiles(true);
  Reconnect([&] { return SourceForReading(false); });
}

// A reader changes no file, so it totals in a copy of the catalogue.
bool Store::TakeOnTotals(bool by_another_rule) {
  if (is_private_) return true;
  if (!by_another_rule && folder_.HasWriter()) return false;
  const std::string state = StateOfFiles(true);
  auto own = std::make_unique<Catalogue>("", Catalogue::Access::kCreate);
  Ask([&](Catalogue& shared) {
    shared.CopyTo(*own);
    return true;
  });
  const MutexLock lock(refresh_mutex_);
  state_of_files_ = state;
  Reconnect([&] { return Source{std::move(own)}; });
  is_private_ = true;
  return true;
}

std::optional<StatusReader> Store::Open(const AttemptSummary& attempt) {
  std::optional<CatalogueEntry> entry = FindEntry(IdOf(attempt));
  const std::optional<Copy> copy = entry ? OpenCopy(std::move(*entry)) : std::nullopt;
  if (!copy) return std::nullopt;
  return StatusReader(copy->records);
}

std::optional<Copy> Store::OpenCopy(CatalogueEntry entry) {
  while (entry.IsStoredOrArchived()) {
    try {
      if (!entry.HasRecords()) return OpenArchived(entry);
      if (entry.database.empty()) return OpenPart(entry, entry.file);
      if (entry.file.empty() || entry.database_has_all) return OpenPart(entry, entry.database);
      return Overlay(OpenPart(entry, entry.file), OpenPart(entry, entry.database));
    } catch (const CatalogueDamaged&) {
      throw;
    } catch (const StoreDamaged&) {
      if (is_private_) Refresh();
      std::optional<CatalogueEntry> current = FindEntry(IdOf(entry.summary));
      if (!current) return std::nullopt;
      if (current->file == entry.file && current->database == entry.database &&
          current->SealedName() == entry.SealedName()) {
        if (entry.HasRecords() &&
            folder_.IsMarkedRemoved(entry.file.empty() ? entry.database : entry.file))
          return std::nullopt;
        throw;
      }
      entry = std::move(*current);
    }
  }
  if (entry.contents.damage.empty()) return std::nullopt;
  throw StoreDamaged(fmt::format("{}: {}", ToString(IdOf(entry.summary)), entry.contents.damage));
}

Copy Store::OpenPart(const CatalogueEntry& entry, const std::string& name) {
  std::optional<Copy> copy = name == entry.database ? FindLive(name) : std::nullopt;
  if (!copy) copy = open_.Find(name);
  if (!copy) {
    copy = ReadCopy(folder_ / name, Scrutiny::kChecksums, &entry.summary);
    OnRead(entry, *copy);
    if (!name.starts_with(kRunningFolder)) copy = open_.Put(name, std::move(*copy));
  }
  copy->summary = Placement{IdOf(entry.summary), entry}.Applied(std::move(copy->summary));
  return std::move(*copy);
}

ArchiveFiles Store::Archive() const {
  const std::optional<std::string> location = folder_.ArchiveLocation();
  if (!location)
    throw StoreError(folder_.root().string() +
                     " no longer says where its archive is; name it with --archive");
  return ArchiveFiles(*location);
}

Copy Store::OpenArchived(const CatalogueEntry& entry) {
  const std::string& name = entry.SealedName();
  std::optional<Copy> copy = open_.Find(name);
  if (!copy) {
    copy = open_.Put(name, Archive().Open(name, Scrutiny::kChecksums, &entry.summary));
    Store::OnRead(entry, *copy);
  }
  copy->summary = Placement{IdOf(entry.summary), entry}.Applied(std::move(copy->summary));
  return std::move(*copy);
}

void Store::OnRead(const CatalogueEntry& entry, const Copy& copy) {
  if (!copy.contents.damage.empty())
    options_.notify(fmt::format("{}: {}", ToString(IdOf(entry.summary)), copy.contents.damage));
}

void Store::CloseRemoved() {
  for (const std::string& name : open_.Names()) {
    if (!PathExists(folder_ / name)) open_.Erase(name);
  }
}

}  // namespace afterglow
