#pragma once

#include <atomic>
#include <stop_token>

#include "store/archive/store_writer.h"
#include "store/sharing/index.h"

namespace afterglow {

// The archive at `given`, or else the one that the store at this path belongs to, if any. Throws
// StoreError if it belongs to another.
std::optional<ArchiveFiles> ArchiveFor(const std::filesystem::path& store,
                                       const std::optional<std::string>& given);

// Throws StoreError unless there is an archive that this release can read.
void RequireArchive(const ArchiveFiles& files);

// Keeps a store in step with an archive that others write too. No writer waits for another: each
// only adds files, and notes about them. docs/guides/shared-archive.md gives the rules.
// Any thread may use it. Every call throws StoreError on failure, and loses nothing by it.
class SharedArchive {
 public:
  enum class Access : std::uint8_t { kRead, kWrite, kCreate };  // Each allows those before it.
  // Which attempts to announce now.
  using Choice = std::function<bool(const CatalogueEntry&)>;

  // Sends no request. `store` must outlive it.
  SharedArchive(StoreWriter& store, ArchiveFiles files, Access access, Totaller totaller,
                std::stop_token stop = {})
      : store_(store),
        files_(std::move(files)),
        access_(access),
        totaller_(totaller),
        stop_(std::move(stop)) {}

  const ArchiveFiles& files() const { return files_; }

  // Makes the store the archive's, for good. The calls below do so if need be.
  void Join();
  // Takes in all that has been announced.
  void Pull();
  // Uploads and announces what the archive lacks, and returns how many attempts that was.
  std::int64_t Push(const Choice& is_due = {});
  // Only the marks and removals, which no log can give again.
  void PushDecisions();
  // Merges the index, mends it if damage was met, and deletes the files that are due.
  void Tidy();
  // Announces the files that the index does not name, and sets its damaged objects aside.
  void Mend();

 private:
  void TakeIn(std::vector<FetchedIndex>& batch);
  void Announce(IndexObject object);
  std::vector<FileInfo> Unread(std::vector<FileInfo> listed) REQUIRES(pull_mutex_);
  void DeleteRetired();
  // Returns when to look again, or else 0.
  Millis DeleteUnlessNeeded(const RetiredFile& retired);

  StoreWriter& store_;
  const ArchiveFiles files_;
  const Access access_;
  const Totaller totaller_;
  const std::stop_token stop_;
  std::atomic<bool> has_joined_ = false;
  std::atomic<bool> has_announced_ = false;
  std::atomic<bool> met_damage_ = false;

  Mutex push_mutex_;  // Take it first.
  Mutex pull_mutex_;
  bool must_list_settled_ GUARDED_BY(pull_mutex_) = true;
  std::vector<FileInfo> damaged_ GUARDED_BY(pull_mutex_);
};

}  // namespace afterglow
