#include "tools/history/store.h"

#include "tools/history/attempt_database.h"

namespace afterglow {

Store::Store(const std::filesystem::path& path)
    : folder_(StoreFolder::Open(path)), catalogue_(Catalogue::ReadOrRebuild(folder_)) {}

// Damage inside a table shows only when that part is read.
template <class Question>
auto Store::Ask(const Question& question) {
  const std::lock_guard lock(mutex_);
  try {
    return question(catalogue_);
  } catch (const StoreDamaged&) {
    catalogue_ = Catalogue::Rebuild(folder_);
    return question(catalogue_);
  }
}

void Store::ForEachApplication(const std::function<void(const Attempts&)>& visit) {
  // Collected first, so that a rebuild half way visits nothing twice.
  const std::vector<Attempts> applications = Ask([](const Catalogue& catalogue) {
    std::vector<Attempts> all;
    catalogue.ForEachApplication([&](const Attempts& attempts) { all.push_back(attempts); });
    return all;
  });
  for (const Attempts& attempts : applications) visit(attempts);
}

std::optional<Attempts> Store::FindApplication(std::string_view app_id) {
  return Ask([&](const Catalogue& catalogue) { return catalogue.FindApplication(app_id); });
}

std::optional<StatusReader> Store::Open(const AttemptSummary& attempt) {
  return OpenCurrentAttempt(folder_, [&](bool again) {
    if (again) Refresh();
    return Ask([&](const Catalogue& catalogue) { return catalogue.Find(IdOf(attempt)); });
  });
}

void Store::Refresh() {
  const std::lock_guard lock(mutex_);
  catalogue_ = Catalogue::ReadOrRebuild(folder_);
}

}  // namespace afterglow
