#pragma once

#include <filesystem>
#include <memory>
#include <mutex>

#include "tools/history/catalogue.h"
#include "tools/history/history_provider.h"
#include "tools/history/store_folder.h"

namespace afterglow {

// Reads a store. It takes no lock and changes no file, so it works beside a writer, beside other
// readers and on read-only media. It lists the store as it was when opened or last refreshed.
class Store final : public HistoryProvider {
 public:
  // Throws StoreError if `path` is missing, is no store, or has a newer format. An empty folder
  // is an empty store. A lost or damaged catalogue is rebuilt in memory.
  explicit Store(const std::filesystem::path& path);

  void ForEachApplication(const std::function<void(const Attempts&)>& visit) override;
  std::optional<Attempts> FindApplication(std::string_view app_id) override;
  // If a writer has replaced the attempt meanwhile, this opens the new copy.
  std::optional<StatusReader> Open(const AttemptSummary& attempt) override;

  // Catches up with the writer.
  void Refresh();

 private:
  template <class Question>
  auto Ask(const Question& question);

  const StoreFolder folder_;
  std::mutex mutex_;
  Catalogue catalogue_;  // Guarded by mutex_.
};

}  // namespace afterglow
