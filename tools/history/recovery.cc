#include "tools/history/recovery.h"

#include <fmt/core.h>

#include <set>

#include "store/kv/file.h"

namespace afterglow {
namespace {

void SetAsideAndTell(const StoreFolder& folder, const std::filesystem::path& path,
                     const StoreDamaged& damage, std::vector<std::string>& repairs) {
  repairs.push_back(
      fmt::format("{}; set aside as {}", damage.what(), folder.SetAside(path).string()));
}

// Returns the folders that the catalogue does not list.
std::set<std::string> DropEntriesWithoutFolder(const StoreFolder& folder, Catalogue& catalogue,
                                               std::vector<std::string>& repairs) {
  const std::vector<std::string> names = folder.ListAttempts();
  std::set<std::string> unlisted(names.begin(), names.end());
  catalogue.ForEachEntry([&](const CatalogueEntry& entry) {
    if (unlisted.erase(FolderNameOf(entry)) > 0) return;
    catalogue.Erase(entry);
    repairs.push_back(fmt::format("{} is missing: ingest {} again",
                                  (folder.attempts() / FolderNameOf(entry)).string(),
                                  entry.summary.source.location));
  });
  return unlisted;
}

void DiscardUnlisted(const StoreFolder& folder, const Catalogue& catalogue) {
  const std::vector<std::string> names = folder.ListAttempts();
  std::set<std::string> unlisted(names.begin(), names.end());
  catalogue.ForEachEntry([&](const CatalogueEntry& entry) { unlisted.erase(FolderNameOf(entry)); });
  for (const std::string& name : unlisted) folder.Discard(folder.attempts() / name);
}

void Reconcile(const StoreFolder& folder, Catalogue& catalogue, std::vector<std::string>& repairs) {
  const std::set<std::string> unlisted = DropEntriesWithoutFolder(folder, catalogue, repairs);
  if (unlisted.empty()) return;
  for (const std::string& name : unlisted) {
    try {
      catalogue.Adopt(folder, name);
    } catch (const StoreDamaged& damage) {
      SetAsideAndTell(folder, folder.attempts() / name, damage, repairs);
    }
  }
  DiscardUnlisted(folder, catalogue);
}

// Under a temporary name, so that no reader takes a half-built catalogue for the whole.
void BuildCatalogue(const StoreFolder& folder, std::vector<std::string>& repairs) {
  const std::filesystem::path path = folder.temporary() / "catalogue";
  folder.Discard(path);
  {
    Catalogue catalogue(kv::Database::OpenForWriting(path, {.scratch = true}));
    Reconcile(folder, catalogue, repairs);
    catalogue.Seal();
  }
  folder.Move(path, folder.catalogue());
  if (!folder.ListAttempts().empty()) {
    repairs.push_back(folder.catalogue().string() + " was rebuilt from the stored applications");
  }
}

Catalogue OpenCatalogueForWriting(const StoreFolder& folder) {
  return Catalogue(kv::Database::OpenForWriting(folder.catalogue(), {.sync = true}));
}

}  // namespace

Catalogue RecoverCatalogue(const StoreFolder& folder, std::vector<std::string>& repairs) {
  if (!kv::ListFolder(folder.catalogue()).empty()) {
    try {
      Catalogue catalogue = OpenCatalogueForWriting(folder);
      catalogue.Check();
      Reconcile(folder, catalogue, repairs);
      return catalogue;
    } catch (const StoreDamaged& damage) {
      SetAsideAndTell(folder, folder.catalogue(), damage, repairs);
    }
  }
  BuildCatalogue(folder, repairs);
  return OpenCatalogueForWriting(folder);
}

}  // namespace afterglow
