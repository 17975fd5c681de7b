#include "tools/history/verify.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tools/history/attempt_database.h"

namespace afterglow {
namespace {

class Verifier {
 public:
  explicit Verifier(const std::filesystem::path& path) : folder_(StoreFolder::Open(path)) {}

  VerifyReport Run(const std::vector<std::string>& app_ids) {
    // Before the catalogue is read, so that what a writer adds meanwhile is not taken for unlisted.
    const std::vector<std::string> names = folder_.ListAttempts();
    std::set<std::string> unlisted(names.begin(), names.end());
    ReadCatalogue(!names.empty()).ForEachEntry([&](const CatalogueEntry& entry) {
      unlisted.erase(FolderNameOf(entry));
      if (app_ids.empty() || std::ranges::count(app_ids, entry.summary.app_id) > 0) {
        CheckEntry(entry);
      }
    });
    if (app_ids.empty()) CheckUnlisted(unlisted);
    return std::move(report_);
  }

 private:
  Catalogue ReadCatalogue(bool has_attempts) {
    // A writer that died early, or is just starting, has made no catalogue yet.
    if (!has_attempts && !PathExists(folder_.catalogue())) return Catalogue::Rebuild(folder_);
    try {
      Catalogue catalogue(kv::Database::OpenForReading(folder_.catalogue()));
      catalogue.Check();
      return catalogue;
    } catch (const StoreError& error) {
      AddProblem("", fmt::format("{}; the next writer rebuilds the catalogue", error.what()));
      return Catalogue::Rebuild(folder_);
    }
  }

  void CheckEntry(const CatalogueEntry& entry) {
    ++report_.attempts;
    const std::filesystem::path path = folder_.attempts() / FolderNameOf(entry);
    try {
      const StatusReader attempt = OpenAttempt(path);
      report_.records += CheckAttempt(attempt, CheckDepth::kRecords);
      AttemptSummary listed = entry.summary;
      listed.source.deleted = false;
      // The catalogue lags a running copy.
      if (attempt.Find<AttemptSummary>() != listed && !IsRunningCopy(attempt) &&
          !WasReplaced(entry)) {
        throw StoreDamaged("its summary is not the one in the catalogue");
      }
    } catch (const StoreError& error) {
      if (!PathExists(path) && WasReplaced(entry)) return;
      AddProblem(entry.summary.app_id, Describe(path, error));
    }
  }

  bool WasReplaced(const CatalogueEntry& entry) const {
    try {
      const Catalogue now(kv::Database::OpenForReading(folder_.catalogue()));
      return now.Find(IdOf(entry.summary)) != entry;
    } catch (const StoreDamaged&) {
      return false;
    }
  }

  void CheckUnlisted(const std::set<std::string>& names) {
    int sound = 0;
    for (const std::string& name : names) {
      const std::filesystem::path path = folder_.attempts() / name;
      try {
        CheckAttempt(OpenAttempt(path), CheckDepth::kRecords);
        ++sound;
      } catch (const StoreError& error) {
        if (PathExists(path)) AddProblem("", Describe(path, error));
      }
    }
    // A writer moves one folder at a time, so one may be on its way in or out.
    if (sound <= 1) return;
    AddProblem("", fmt::format("{} lacks {} of the folders in {}; the next writer enters them",
                               folder_.catalogue().string(), sound, folder_.attempts().string()));
  }

  static std::string Describe(const std::filesystem::path& path, const StoreError& error) {
    std::string cause = error.what();
    if (cause.find(path.string()) != std::string::npos) return cause;
    return fmt::format("{} is damaged: {}", path.string(), cause);
  }

  void AddProblem(std::string app_id, std::string message) {
    report_.problems.push_back({std::move(app_id), std::move(message)});
  }

  const StoreFolder folder_;
  VerifyReport report_;
};

}  // namespace

VerifyReport VerifyStore(const std::filesystem::path& path,
                         const std::vector<std::string>& app_ids) {
  return Verifier(path).Run(app_ids);
}

}  // namespace afterglow
