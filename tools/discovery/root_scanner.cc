#include "tools/discovery/root_scanner.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <unordered_set>

#include "store/base/scope_exit.h"
#include "store/base/text.h"

namespace afterglow {
namespace {

// Reading a name is ten times cheaper than asking for the file's size and time. So a scan asks
// only of files that are new or may still change, and of this many others, in turn.
constexpr std::size_t kSettledFilesPerScan = 20'000;
constexpr std::size_t kSightingsAtOnce = 512;
constexpr std::chrono::seconds kListingHeadStart(2);
// Logs that go all at once are more likely hidden than deleted, and are given this long to return.
constexpr Millis kGraceForMassLoss = 86'400'000;
constexpr std::size_t kMassLoss = 10;

// These must be unpacked to be listed, so they go last and hold no other log up.
bool IsNamedAsArchive(const EventLog& log) {
  constexpr std::string_view kEndings[] = {".zip", ".tar", ".tgz", ".tar.gz", ".tar.zst"};
  return std::ranges::any_of(kEndings, [&](auto ending) { return log.location.ends_with(ending); });
}

// As Spark spells an id in a file name. It leaves no way out of the folder.
std::string FileNameOf(std::string_view app_id) {
  std::string name;
  for (const char c : app_id) {
    if (c == ' ' || c == ':' || c == '/') {
      name += '-';
    } else if (c == '\0' || std::string_view(".${}'\"").find(c) != std::string_view::npos) {
      name += '_';
    } else {
      name += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    }
  }
  return name;
}

// It may have been renamed or skipped while the scan ran.
bool IsStillThere(const LogRow& log, Millis scan_start) {
  constexpr Millis kLately = 3'600'000;
  const std::string file = log.location.substr(0, log.location.find("!/"));
  const std::string final_name(WithoutInProgress(file));
  if ((log.root != 0 || log.modified_time < scan_start - kLately) && IsRemote(file) &&
      final_name == file)
    return false;
  try {
    const std::optional<FileInfo> info = FileSystemFor(file).Stat(file);
    if (info && info->kind == FileInfo::Kind::kFolder)
      return FindLogAgain(log.location).has_value();
    return info.has_value();
  } catch (const FileError&) {
    return true;
  }
}

}  // namespace

// One scan. It holds 24 bytes for each file that is known, and only for as long as it runs.
class RootScanner::Pass final : public CandidateVisitor {
 public:
  Pass(RootScanner& scanner, std::int64_t root, std::int64_t number, const std::stop_token& stop)
      : scanner_(scanner),
        root_(root),
        stop_(stop),
        now_(scanner.store_.options().clock->Now()),
        known_(scanner.store_.Ask(
            [&](Catalogue& catalogue) { return catalogue.logs().FilesOf(root, now_); })),
        turns_(known_.size() / kSettledFilesPerScan + 1),
        turn_(static_cast<std::size_t>(number) % turns_) {}

  bool Wants(const std::string& location) override {
    KnownFile* file = Find(KeyOfLocation(location));
    if (file == nullptr || file->may_change ||
        static_cast<std::size_t>(file - known_.data()) % turns_ == turn_)
      return true;
    See(*file, location);
    return false;
  }

  void OnFound(FoundLogs found) override {
    if (stop_.stop_requested()) throw ServiceStopping();
    for (Sighting& sighting : scanner_.registry_.SightingsIn(std::move(found))) {
      const FileVersion version = sighting.Version();
      KnownFile* file = Find(version.key);
      KnownFile fresh;
      See(file != nullptr ? *file : fresh, sighting.location());
      if (!sighting.candidate && sighting.passed.kind == PassedOver::Kind::kBroken)
        blind_.push_back(sighting.location());
      if (file != nullptr && file->version == version.version && !file->is_due) continue;
      (sighting.candidate && IsNamedAsArchive(*sighting.candidate) ? archives_ : changed_)
          .push_back(std::move(sighting));
    }
    if (changed_.size() >= kSightingsAtOnce) Admit(changed_);
  }

  // It is no sign that its folder is there and holds logs.
  void OnHidden(const std::string& location) override {
    if (KnownFile* file = Find(KeyOfLocation(location))) {
      file->seen = true;
    } else {
      changed_.push_back({{}, {location, PassedOver::Kind::kStray, "its name starts with a dot"}});
    }
  }

  void AdmitTheRest() {
    Admit(changed_);
    if (has_paused_) scanner_.queue_.PauseUntil({});
    for (const Sighting& archive : archives_) scanner_.registry_.Admit(root_, {&archive, 1}, stop_);
    if (stop_.stop_requested()) throw ServiceStopping();
  }

  // `is_replaced` says that the root is another folder than the one that last held logs.
  void ForgetUnseen(const std::string& canonical, bool is_replaced) {
    const auto unseen =
        static_cast<std::size_t>(std::ranges::count(known_, false, &KnownFile::seen));
    std::vector<LogRow> gone = scanner_.store_.Ask(
        [&](Catalogue& catalogue) { return catalogue.logs().Unowned(canonical); });
    const std::size_t lost = unseen + gone.size();
    const bool most_went = lost >= kMassLoss && lost > known_.size() - unseen;
    const auto forget = [&] {
      std::erase_if(gone, [&](const LogRow& log) {
        const auto hides = [&](const std::string& folder) { return IsUnder(log.location, folder); };
        return std::ranges::any_of(blind_, hides) || (log.attempt && IsStillThere(log, now_));
      });
      const auto split = std::stable_partition(gone.begin(), gone.end(), [&](const LogRow& log) {
        const std::string_view file =
            std::string_view(log.location).substr(0, log.location.find("!/"));
        return !most_went && ((lost == 1 && !is_replaced) ||
                              filled_folders_.contains(KeyOfLocation(FolderName(file))));
      });
      const std::span<const LogRow> doubtful(split, gone.end());
      doubted_ += std::ranges::count_if(doubtful,
                                        [](const LogRow& log) { return log.attempt.has_value(); });
      scanner_.registry_.Forget({gone.begin(), split}, now_);
      scanner_.registry_.Forget(doubtful, now_ + kGraceForMassLoss);
      gone.clear();
    };
    for (const KnownFile& file : known_) {
      if (file.seen || stop_.stop_requested()) continue;
      std::ranges::move(scanner_.store_.Ask([&](Catalogue& catalogue) {
        return catalogue.logs().InFile(root_, file.key);
      }),
                        std::back_inserter(gone));
      if (gone.size() >= kSightingsAtOnce) forget();
    }
    forget();
    if (doubted_ > 0)
      spdlog::warn(
          "{} logs under {} went at once, as when a mount is missing; their applications stay for "
          "at least a day",
          doubted_, canonical);
  }

  bool found_any() const { return !filled_folders_.empty(); }
  std::vector<std::string> TakeBlind() { return std::move(blind_); }

 private:
  KnownFile* Find(std::int64_t key) {
    // Keys are spread evenly, so this one is near where its value suggests. That saves cache
    // misses.
    const double share = static_cast<double>(key) / 0x1p64 + 0.5;
    const auto guess = static_cast<std::size_t>(share * static_cast<double>(known_.size()));
    for (std::size_t reach = 1024;; reach *= 8) {
      const auto first =
          known_.begin() + static_cast<std::ptrdiff_t>(guess - std::min(guess, reach));
      const auto last =
          known_.begin() + static_cast<std::ptrdiff_t>(std::min(known_.size(), guess + reach));
      const auto found = std::ranges::lower_bound(first, last, key, {}, &KnownFile::key);
      if (found != last && found->key == key) return &*found;
      if ((found != first || first == known_.begin()) && (found != last || last == known_.end()))
        return nullptr;
    }
  }

  void See(KnownFile& file, const std::string& location) {
    file.seen = true;
    if (FolderName(location) == last_folder_) return;
    last_folder_ = FolderName(location);
    filled_folders_.insert(KeyOfLocation(last_folder_));
  }

  void Admit(std::vector<Sighting>& sightings) {
    if (sightings.size() >= kSightingsAtOnce && known_.empty() &&
        !std::exchange(has_paused_, true)) {
      scanner_.queue_.PauseUntil(std::chrono::steady_clock::now() + kListingHeadStart);
    }
    scanner_.registry_.Admit(root_, sightings, stop_);
    sightings.clear();
  }

  RootScanner& scanner_;
  const std::int64_t root_;
  const std::stop_token& stop_;
  const Millis now_;
  std::vector<KnownFile> known_;
  const std::size_t turns_;
  const std::size_t turn_;
  std::vector<Sighting> changed_;
  std::vector<Sighting> archives_;
  std::vector<std::string> blind_;
  std::string last_folder_;
  std::unordered_set<std::int64_t> filled_folders_;
  std::int64_t doubted_ = 0;
  bool has_paused_ = false;
};

RootScanner::RootScanner(std::string location, StoreWriter& store, LogRegistry& registry,
                         IngestQueue& queue)
    : location_(std::move(location)),
      store_(store),
      registry_(registry),
      queue_(queue),
      status_{.last_success = store.options().clock->Now()} {}

void RootScanner::SetRoot(LogTable::Root root) {
  const MutexLock lock(mutex_);
  root_ = std::move(root);
}

RootScanner::Status RootScanner::status() const {
  const MutexLock lock(mutex_);
  return status_;
}

void RootScanner::Scan(const std::stop_token& stop) {
  const Clock& clock = *store_.options().clock;
  const Millis start = clock.Now();
  MutexLock lock(mutex_);
  LogTable::Root root = root_;
  Status status = status_;
  lock.Unlock();
  const bool was_failing = std::exchange(status.is_failing, true);
  const ScopeExit publish([&] {
    ++status.scans;
    status.failures += status.is_failing ? 1 : 0;
    status.last_duration = clock.Now() - start;
    const MutexLock again(mutex_);
    status_ = std::move(status);
    if (root_.id == root.id) root_ = root;
  });

  if (root.id == 0) return;  // The catalogue cannot be written.
  try {
    Pass pass(*this, root.id, status.scans, stop);
    const std::optional<FileInfo> info = FileSystemFor(location_).Stat(location_);
    if (info) status.canonical = info->path;
    WalkCandidates(location_, pass);
    pass.AdmitTheRest();
    const std::string identity = info ? info->identity : "";
    pass.ForgetUnseen(status.canonical, !root.identity.empty() && identity != root.identity);
    if (pass.found_any() && identity != root.identity) {
      root.identity = identity;
      store_.Update([&](Catalogue& catalogue) { catalogue.logs().SetIdentity(root); });
    }
    status.blind = pass.TakeBlind();
  } catch (const FileError& error) {
    if (stop.stop_requested()) return;
    std::string_view reason = error.what();
    if (reason.starts_with(location_ + ": ")) reason.remove_prefix(location_.size() + 2);
    const Sighting failure{
        {}, {location_, PassedOver::Kind::kBroken, "cannot scan: " + std::string(reason)}};
    return registry_.Admit(root.id, {&failure, 1});
  }
  if (was_failing) spdlog::info("{} is back", location_);
  status.is_failing = false;
  status.has_answered = true;
  status.last_success = start;
}

void RootScanner::LookUp(std::string_view app_id) {
  const std::string base = FileNameOf(app_id);
  // Across a network, so many requests would let any client run up the bill.
  if (base.empty() || IsRemote(location_)) return;
  std::vector<std::string> names;
  for (const std::string& attempt : {base, base + "_1"}) {
    names.push_back("eventlog_v2_" + attempt);
    for (const char* codec : {"", ".zstd", ".lz4", ".snappy", ".lzf"}) {
      names.push_back(attempt + codec);
      names.push_back(attempt + codec + std::string(kInProgressSuffix));
    }
  }
  MutexLock lock(mutex_);
  const std::int64_t root = root_.id;
  lock.Unlock();
  if (root == 0) return;
  try {
    for (const std::string& name : names) {
      const std::string path = location_ + (location_.ends_with('/') ? "" : "/") + name;
      const std::optional<FileInfo> info = FileSystemFor(path).Stat(path);
      // Any other folder may hold a whole fleet's logs.
      if (!info || (info->kind == FileInfo::Kind::kFolder && !name.starts_with("eventlog_v2_")))
        continue;
      registry_.Admit(root, registry_.SightingsIn(ListCandidates(path)));
    }
  } catch (const FileError&) {
    return;  // The next scan reports it.
  }
}

}  // namespace afterglow
