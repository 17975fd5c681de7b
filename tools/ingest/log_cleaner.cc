#include "tools/ingest/log_cleaner.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "bus/log/names.h"
#include "store/archive/verify.h"
#include "store/base/format.h"
#include "store/base/text.h"

namespace afterglow {
namespace {

// These share their waits for the disk, and each holds a file open.
constexpr std::size_t kLogsCleanedAtOnce = 64;

// Why a log stays, though nothing has failed.
class LogMustStay : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

void KeepIf(bool condition, const std::string& why) {
  if (condition) throw LogMustStay(why);
}

CatalogueEntry EntryReadFrom(StoreWriter& store, const std::string& location) {
  std::optional<CatalogueEntry> entry = store.Ask([&](Catalogue& catalogue) {
    const std::optional<LogRow> row = catalogue.logs().Find(location);
    return row && row->attempt ? catalogue.Find(*row->attempt) : std::nullopt;
  });
  if (!entry) throw LogMustStay("it is not stored");
  KeepIf(!entry->database.empty(), "it is not finished");
  if (entry->file.empty() && !entry->archived.empty()) {
    store.Fetch(*entry);
    entry = store.FindEntry(IdOf(entry->summary)).value_or(CatalogueEntry());
  }
  KeepIf(entry->file.empty(), "it is not stored");
  const std::string& source = entry->summary.source.location;
  KeepIf(source != location, "the stored copy was read from " + source);
  return std::move(*entry);
}

// It trusts the file, every record of which it decodes, and not the catalogue.
Copy ReadWholeCopy(StoreWriter& store, const CatalogueEntry& entry) {
  Copy copy = ReadCopy(store.folder() / entry.file, Scrutiny::kRecords, &entry.summary);
  const AttemptSummary& summary = copy.summary;
  KeepIf(!copy.contents.damage.empty(), copy.contents.damage);
  KeepIf(summary.source.shared, "it holds several applications");
  KeepIf(summary.source.in_progress || !summary.end_time || !summary.verdict.ended,
         "it is not finished");
  KeepIf(summary.start_missing, "it lacks its beginning");
  KeepIf(copy.contents.trimmed, "it was read under --retained-* limits");
  for (const AnomalyCount& anomaly :
       StatusReader(copy.records).Find<Anomalies>().value_or(Anomalies()).counts) {
    using enum AnomalyKind;
    // None of these leaves anything in the log that the store lacks.
    const bool is_harmless = anomaly.kind == kUnknownEvent || anomaly.kind == kUnpairedEvent ||
                             anomaly.kind == kRepairedLine || anomaly.kind == kIncompleteLog;
    KeepIf(!is_harmless, "some of its lines could not be read");
  }
  KeepIf(!copy.contents.from_log, "the stored copy was merged from several readings");
  KeepIf(!ReachesCounts(*copy.records, copy.contents.counts), "the stored copy lacks records");
  return copy;
}

// Where Hadoop's local file system keeps a file's checksums.
std::string ChecksumPathOf(std::string_view path) {
  return fmt::format("{}/.{}.crc", FolderName(path), BaseName(path));
}

// The marker first and then the last part, so that what a failure leaves is the log's beginning.
std::vector<FileInfo> FilesOfRollingLog(const EventLog& log) {
  std::vector<FileInfo> files;
  std::set<std::string> known;
  for (const LogPart& part : log.parts) {
    files.push_back(part.file);
    known.insert(part.file.path);
  }
  for (FileInfo& file :
       FileSystemFor(log.location).List(log.location, FileSystem::Depth::kDescendants)) {
    if (known.contains(file.path)) continue;
    const std::optional<PartName> name = ParsePartName(file.path);
    KeepIf(!name || name->role != PartName::Role::kMarker || file.size > 0 ||
               file.kind != FileInfo::Kind::kFile || FolderName(file.path) != log.location,
           "its folder also holds " + file.path.substr(log.location.size() + 1));
    files.push_back(std::move(file));
  }
  std::ranges::reverse(files);
  return files;
}

// What to delete, in order, if the log is still as it was read.
std::vector<FileInfo> FilesOfUnchanged(const LogSource& read) {
  KeepIf(read.location.find("!/") != std::string::npos, "it lies in a zip or tar file");
  const std::optional<FileInfo> place = FileSystemFor(read.location).Stat(read.location);
  if (!place) throw LogMustStay("it is gone already");
  const FoundLogs found = ListCandidates(*place);
  const auto log = std::ranges::find(found.logs, read.location, &EventLog::location);
  KeepIf(log == found.logs.end() || log->fingerprint != read.fingerprint,
         "it has changed since it was read, or is a zip or tar file");

  const bool is_folder = place->kind == FileInfo::Kind::kFolder;
  KeepIf(!is_folder && (!log->IsPlainFile() || !LayoutOf(*log).marker.empty()),
         "its parts have no folder of their own");
  std::vector<FileInfo> files = is_folder ? FilesOfRollingLog(*log) : std::vector{*place};
  if (!IsRemote(read.location)) {
    for (std::size_t i = 0, count = files.size(); i < count; ++i)
      files.push_back({.path = ChecksumPathOf(files[i].path)});
  }
  // Any other folder may be one that Spark is to write to again.
  if (is_folder && BaseName(read.location) == LayoutOf(*log).folder &&
      !LayoutOf(*log).marker.empty())
    files.push_back(*place);
  return files;
}

class CleaningBatch {
 public:
  CleaningBatch(StoreWriter& store, SharedArchive* archive, const CleaningOptions& options,
                const std::function<void(const CleanedLog&)>& report)
      : store_(store), archive_(archive), options_(options), report_(report) {}

  void Consider(const std::string& location) {
    Trying(location, [&] {
      const CatalogueEntry entry = EntryReadFrom(store_, location);
      Copy copy = ReadWholeCopy(store_, entry);
      RequireOld(copy.summary.source, location);
      FilesOfUnchanged(copy.summary.source);
      if (options_.dry_run) return Tell(CleanedLog::Outcome::kWouldDelete, "would delete", copy);
      chosen_.push_back(location);
      if (std::exchange(copy.contents.cleaned, true)) return;
      marked_.push_back({.copy = std::move(copy), .origin = entry.file});
    });
  }

  void Finish(const std::stop_token& stop) {
    std::vector<std::string> locations;
    for (const Reading& each : marked_) locations.push_back(each.copy.summary.source.location);
    const std::vector<Receipt> receipts = store_.Accept(std::move(marked_));
    for (std::size_t i = 0; i < receipts.size(); ++i) {
      if (receipts[i].error.empty()) continue;
      std::erase(chosen_, locations[i]);
      Fail(locations[i], receipts[i].error);
    }
    try {
      if (archive_ != nullptr && !chosen_.empty()) archive_->Push();
    } catch (const StoreError& error) {
      for (const std::string& location : std::exchange(chosen_, {})) Fail(location, error.what());
    }
    for (const std::string& location : chosen_) {
      if (!stop.stop_requested()) Trying(location, [&] { Delete(location); });
    }
  }

 private:
  void Delete(const std::string& location) {
    const CatalogueEntry entry = EntryReadFrom(store_, location);
    // Whoever put the file there, it and its name are on the disk after this.
    const std::filesystem::path file = store_.folder() / entry.file;
    store_.folder().Sync(
        {file, file.parent_path(), file.parent_path().parent_path(), store_.folder().root()});
    const Copy copy = ReadWholeCopy(store_, entry);
    RequireOld(copy.summary.source, location);
    if (archive_ != nullptr) {
      KeepIf(!entry.IsArchived(), "the archive does not have it yet");
      const ArchiveFiles& archive = archive_->files();
      CountSoundRecords(archive.Open(entry.file, Scrutiny::kChecksums), archive.PathOf(entry.file));
    }
    const std::vector<FileInfo> files = FilesOfUnchanged(copy.summary.source);
    KeepIf(!copy.contents.cleaned || EntryReadFrom(store_, location).file != entry.file,
           "the stored copy has just changed");
    for (const FileInfo& each : files) FileSystemFor(each.path).Delete(each);
    Tell(CleanedLog::Outcome::kDeleted, "deleted", copy);
    NoteGone(location, IdOf(entry.summary));
  }

  void RequireOld(const LogSource& read, const std::string& location) const {
    KeepIf(read.location != location, "the stored copy was read from " + read.location);
    KeepIf(!options_.age || read.modified_time >= Now() - *options_.age, "it is not old enough");
  }

  // So that a scan does not take many deletions for a missing mount.
  void NoteGone(const std::string& location, const AttemptId& id) {
    try {
      store_.Update([&](Catalogue& catalogue) {
        catalogue.logs().Erase(location);
        std::optional<CatalogueEntry> entry = catalogue.Find(id);
        if (!entry || !catalogue.logs().Of(id).empty()) return;
        entry->summary.source.deleted = true;
        entry->gone_time = Now();
        catalogue.Put(*entry);
      });
    } catch (const StoreError&) {
      return;  // The next scan notes it.
    }
  }

  void Trying(const std::string& location, const std::function<void()>& work) {
    try {
      work();
    } catch (const LogMustStay& why) {
      report_({location, CleanedLog::Outcome::kKept,
               fmt::format("not deleting {}: {}", location, why.what())});
    } catch (const std::runtime_error& error) {
      Fail(location, error.what());
    }
  }

  void Fail(const std::string& location, std::string_view cause) {
    if (cause.starts_with(location + ": ")) cause.remove_prefix(location.size() + 2);
    report_({location, CleanedLog::Outcome::kFailed,
             fmt::format("cannot clean {}: {}", location, cause)});
  }

  void Tell(CleanedLog::Outcome outcome, std::string_view verb, const Copy& copy) {
    const LogSource& log = copy.summary.source;
    report_({log.location, outcome,
             fmt::format("{} {} ({}), which is stored as {}", verb, log.location,
                         FormatBytes(log.size), ToString(IdOf(copy.summary)))});
  }

  Millis Now() const { return store_.options().clock->Now(); }

  StoreWriter& store_;
  SharedArchive* const archive_;
  const CleaningOptions& options_;
  const std::function<void(const CleanedLog&)>& report_;
  std::vector<std::string> chosen_;
  std::vector<Reading> marked_;
};

}  // namespace

void CleanLogs(StoreWriter& store, SharedArchive* archive, const CleaningOptions& options,
               std::span<const std::string> locations,
               const std::function<void(const CleanedLog&)>& report, const std::stop_token& stop) {
  while (!locations.empty() && !stop.stop_requested()) {
    const std::size_t count = std::min(locations.size(), kLogsCleanedAtOnce);
    CleaningBatch batch(store, archive, options, report);
    for (const std::string& location : locations.first(count)) {
      if (stop.stop_requested()) return;
      batch.Consider(location);
    }
    batch.Finish(stop);
    locations = locations.subspan(count);
  }
}

}  // namespace afterglow
