#include "tools/discovery/history_service.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <set>

#include "store/base/free_memory.h"
#include "tools/analysis/totals.h"
#include "tools/discovery/log_sweeper.h"
#include "tools/discovery/root_scanner.h"

namespace afterglow {
namespace {

// How long a request for an unknown id, and readiness, wait for the roots' first scans.
constexpr std::chrono::seconds kPatienceWithFirstScans(5);
constexpr Millis kLeastSealingInterval = 5'000;
constexpr Millis kTotallingInterval = 1'000;
// Looking for old logs reads every log's row.
constexpr int kScansBetweenSweeps = 6;

IngestOptions Cancellable(IngestOptions options, std::stop_token stop) {
  options.on_progress = [stop = std::move(stop)](const ReadProgress&) {
    if (stop.stop_requested()) throw ServiceStopping();
  };
  return options;
}

std::string_view WhyFollowingEnded(const Follower::Ending& ending) {
  if (!ending.result.error.empty()) return ending.result.error;
  if (ending.state == LogTail::State::kFinished) return "it is finished";
  if (ending.state == LogTail::State::kReplaced) return "it was replaced, so it is read again";
  return ending.state == LogTail::State::kGone ? "it is gone" : "it is idle";
}

}  // namespace

// The threads that keep the store up to date: one for each root, the workers, the follower's, one
// that applies the limits, one that seals leftovers, one that totals runs, perhaps one that
// cleans logs, one for each webhook, and a replica's.
class HistoryService::Keeper final : private Follower::Observer, private LogWitness {
 public:
  Keeper(const ServiceOptions& options, StoreWriter& store)
      : options_(options),
        store_(store),
        follower_(store, Cancellable(options.ingest, stop_.get_token()), options.follow, *this),
        queue_(store, follower_, Cancellable(options.ingest, stop_.get_token()), options.shard,
               stop_.get_token()),
        registry_(store, queue_, follower_, options.limits.max_age),
        limits_(options.limits, store, *this),
        sweeper_(store, options.cleaning, options.limits.max_age),
        had_listing_(store.Ask([](Catalogue& catalogue) { return catalogue.Totals().attempts; }) >
                     0) {
    for (const std::string& root : options.roots)
      scanners_.emplace_back(root, store, registry_, queue_);
    if (!options.alerts.webhooks.empty()) {
      const auto holding = [this](const std::string& location) { return RootHolding(location); };
      store.Observe(alerter_.emplace(
          options.alerts, store,
          Alerter::Watch{options.roots, holding, options.scan_interval, options.shard},
          *options.ingest.clock));
    }
    failures_.Try([&] { NumberRoots(); });
    if (options.archive)
      replica_.emplace(store, *options.archive, options.read_only, options.shard,
                       options.scan_interval, stop_.get_token());
    upkeep_.emplace(options.scan_interval,
                    [this](const std::stop_token&) { failures_.Try([&] { Tidy(); }); });
    sealer_.emplace(std::max(options.scan_interval, kLeastSealingInterval),
                    [this](const std::stop_token& stop) {
                      failures_.Try([&] { store_.SealLeftovers(stop); });
                    });
    // An alert waits for the totals, and must not wait as long as another scan.
    const Millis rest = alerter_
                            ? std::clamp<Millis>(options.scan_interval / 4, 1, kTotallingInterval)
                            : kTotallingInterval;
    totaller_.emplace(rest, [this](const std::stop_token& stop) {
      failures_.Try([&] {
        while (!stop.stop_requested() && store_.TotalSome(MakeTotals)) ReleaseFreeMemory();
      });
    });
    if (options.cleaning.age) {
      sweeps_.emplace(options.scan_interval * kScansBetweenSweeps,
                      [this](const std::stop_token& stop) { failures_.Try([&] { Sweep(stop); }); });
    }
    for (RootScanner& scanner : scanners_) {
      scans_.emplace_back(options.scan_interval,
                          [this, &scanner](const std::stop_token&) { Scan(scanner); });
    }
    for (int i = 0; i < options.workers; ++i) workers_.emplace_back([this] { Work(); });
  }

  ~Keeper() override { Stop(); }

  void Stop() {
    std::call_once(stopped_, [this] {
      stop_.request_stop();
      for (PeriodicThread& scan : scans_) scan.Stop();
      workers_.clear();
      upkeep_->Stop();
      sealer_->Stop();
      totaller_->Stop();
      if (sweeps_) sweeps_->Stop();
      if (replica_) replica_->Stop();
      if (alerter_) alerter_->Stop();
      follower_.Stop();
    });
  }

  std::optional<Attempts> FindApplication(std::string_view app_id) {
    std::optional<Attempts> attempts = store_.FindApplication(app_id);
    if (attempts) return CatchUp(*attempts) ? store_.FindApplication(app_id) : attempts;

    failures_.Try([&] {
      for (RootScanner& scanner : scanners_) scanner.LookUp(app_id);
    });
    const auto logs = [&] {
      return store_.Ask(
          [&](Catalogue& catalogue) { return catalogue.logs().OfApplication(app_id); });
    };
    for (const auto deadline = Stopwatch::now() + kPatienceWithFirstScans;
         !AllHaveScanned() && logs().empty() && Stopwatch::now() < deadline;) {
      if (stop_.stop_requested()) throw ServiceStopping();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    if (replica_ && logs().empty()) replica_->Hurry();
    if ((attempts = store_.FindApplication(app_id))) return attempts;
    // Its head and tail were not enough to list it.
    for (const LogRow& log : logs()) queue_.CatchUp(*log.attempt);
    return store_.FindApplication(app_id);
  }

  std::optional<StatusReader> Open(const AttemptId& id) {
    std::optional<CatalogueEntry> entry = store_.FindEntry(id);
    if (!entry) return std::nullopt;
    const bool is_stored = entry->IsStoredOrArchived();
    if (is_stored) {
      try {
        const std::optional<Copy> copy = store_.OpenCopy(*entry);
        if (!copy && !store_.FindEntry(id)) return std::nullopt;
        if (copy) NoteUse(*entry);
        if (copy && !copy->salvaged) return StatusReader(copy->records);
      } catch (const StoreDamaged&) {
        store_.ChangeFiles([](FileChange&) {});  // It takes notice of a file that is lost.
      }
      if (!entry->archived.empty()) failures_.Try([&] { FetchAgain(id); });
    }
    // Beside a worker that makes room, a copy can be evicted as soon as it has been read.
    const Limits::Reprieve reprieve(limits_, id);
    is_stored ? static_cast<void>(failures_.Try([&] { queue_.CatchUp(id); })) : queue_.CatchUp(id);
    entry = store_.FindEntry(id);
    const std::optional<Copy> copy = entry ? store_.OpenCopy(*entry) : std::nullopt;
    if (copy) NoteUse(*entry);
    return copy ? std::optional(StatusReader(copy->records)) : std::nullopt;
  }

  bool IsReady() const {
    if (replica_ && !replica_->has_pulled() && !(replica_->has_tried() && had_listing_))
      return false;
    if (had_listing_ || scanners_.empty()) return true;
    const bool any_answered = std::ranges::any_of(
        scanners_, [](const RootScanner& each) { return each.status().has_answered; });
    // A replica has a listing even if its logs are gone.
    return (any_answered || replica_) &&
           (AllHaveScanned() || Stopwatch::now() > scans_began_.load() + kPatienceWithFirstScans);
  }

  void AddStats(ServiceStats& stats) {
    const Millis now = options_.ingest.clock->Now();
    stats.scans = scanners_.empty() ? tidyings_.load() : std::numeric_limits<std::int64_t>::max();
    for (const RootScanner& scanner : scanners_) {
      const RootScanner::Status status = scanner.status();
      stats.scans = std::min(stats.scans, status.scans);
      stats.scan_failures += status.failures;
      stats.scan_lag = std::max(stats.scan_lag, now - status.last_success);
      stats.last_scan_duration = std::max(stats.last_scan_duration, status.last_duration);
    }
    const IngestQueue::Counters& ingested = queue_.counters();
    stats.logs_ingested = ingested.logs;
    stats.ingest_failures = ingested.failures;
    stats.bytes_ingested = ingested.bytes;
    stats.events_ingested = ingested.events;
    stats.attempts_to_seal = std::max<std::int64_t>(
        0, stats.attempts_to_seal - static_cast<std::int64_t>(follower_.size()));
    stats.store_bytes = limits_.StoreBytes();
    stats.evictions = limits_.evictions();
    stats.logs_cleaned = sweeper_.deletions();
    stats.cleaning_failures = sweeper_.failures();
    stats.over_size_limit = limits_.over_size_limit();
    stats.bus = follower_.bus_metrics();
    if (replica_) stats.replica = replica_->stats();
    if (alerter_) stats.alerts = alerter_->stats();
  }

  void PutMark(const Mark& mark) {
    store_.PutMarks({&mark, 1});
    totaller_->Wake();
    if (replica_) replica_->archive().PushDecisions();
  }

  void ScanNow() {
    for (PeriodicThread& scan : scans_) scan.RunNow();
    if (replica_) replica_->RunNow();
    upkeep_->RunNow();
    if (sweeps_) sweeps_->RunNow();
  }

 private:
  // At the start, and again if the catalogue was rebuilt or could not be written.
  void NumberRoots() {
    const MutexLock lock(roots_mutex_);
    if (numbered_in_ == store_.epoch()) return;
    std::vector<LogTable::Root> roots;
    store_.Update([&](Catalogue& catalogue) { roots = catalogue.logs().Restart(options_.roots); });
    for (std::size_t i = 0; i < roots.size(); ++i) scanners_[i].SetRoot(roots[i]);
    numbered_in_ = store_.epoch();
    queue_.OnWaiting();
  }

  void Scan(RootScanner& scanner) {
    // The archive's index spares it a look at every log that is there.
    while (replica_ && !replica_->has_tried() && !stop_.stop_requested()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      scans_began_ = Stopwatch::now();
    }
    failures_.Try([&] { NumberRoots(); });
    failures_.Try([&] { scanner.Scan(stop_.get_token()); });
    if (AllHaveScanned() && !has_told_.exchange(true) && !stop_.stop_requested()) {
      failures_.Try([&] {
        spdlog::info("listed {} attempts in {} ms",
                     store_.Ask([](Catalogue& catalogue) { return catalogue.Totals().attempts; }),
                     (Stopwatch::now() - started_) / std::chrono::milliseconds(1));
      });
    }
    upkeep_->Wake();
  }

  void Work() {
    for (bool goes_on = true; goes_on && !stop_.stop_requested();) {
      const bool worked = failures_.Try([&] {
        goes_on = queue_.ReadNext();
        // An attempt cannot be totalled once it is evicted.
        if (goes_on && options_.limits.max_store_bytes) store_.TotalSome(MakeTotals);
        if (goes_on) limits_.MakeRoom();
      });
      if (!worked) std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
  }

  void Tidy() {
    store_.CloseRemoved();
    store_.ChangeFiles([](FileChange&) {});
    // Until every root was tried, a newer log may be waiting to be found.
    if (AllHaveScanned()) limits_.Tidy();
    ++tidyings_;
    // A repair, or another process, may have made logs wait.
    const LogCounts logs =
        store_.Ask([](Catalogue& catalogue) { return catalogue.logs().Counts(); });
    if (logs[static_cast<std::size_t>(LogState::kWaiting)] > 0) queue_.OnWaiting();
  }

  // Never a root itself, nor what a link leads to outside the roots.
  void Sweep(const std::stop_token& stop) {
    const auto may_delete = [this](const LogRow& log) {
      return options_.shard.Owns(log.attempt.value_or(AttemptId()).app_id) &&
             CanSee(log.location) && std::ranges::none_of(scanners_, [&](const RootScanner& each) {
               return each.status().canonical == log.location;
             });
    };
    sweeper_.Sweep(may_delete, replica_ ? &replica_->archive() : nullptr, stop);
  }

  // The archive's file may be sound though ours is not. If it is lost, the log is read again.
  void FetchAgain(const AttemptId& id) {
    if (replica_) replica_->Hurry();
    const std::optional<CatalogueEntry> entry = store_.FindEntry(id);
    try {
      if (entry && entry->IsArchived()) store_.Fetch(*entry);
    } catch (const StoreDamaged&) {
      store_.Update([&](Catalogue& catalogue) { catalogue.logs().Unread(id, LogState::kWaiting); });
    }
  }

  // Returns whether a stored attempt had a newer log to be read. What is stored still answers if
  // that fails.
  bool CatchUp(const Attempts& attempts) {
    if (!queue_.MayHaveWork()) return false;
    std::set<AttemptId> behind;
    store_.Ask([&](Catalogue& catalogue) {
      for (const LogRow& log : catalogue.logs().OfApplication(attempts.front().app_id)) {
        if (log.state != LogState::kWaiting && log.state != LogState::kReading) continue;
        const std::optional<CatalogueEntry> entry = catalogue.Find(*log.attempt);
        if (entry && entry->IsStoredOrArchived()) behind.insert(*log.attempt);
      }
      return true;
    });
    for (const AttemptId& id : behind) failures_.Try([&] { queue_.CatchUp(id); });
    return !behind.empty();
  }

  // So that what was used lately is evicted last.
  void NoteUse(const CatalogueEntry& entry) {
    constexpr Millis kCloseEnough = 60'000;
    const Millis now = options_.ingest.clock->Now();
    if (!options_.limits.max_store_bytes || now - entry.used_time < kCloseEnough) return;
    failures_.Try([&] {
      store_.Update([&](Catalogue& catalogue) {
        std::optional<CatalogueEntry> current = catalogue.Find(IdOf(entry.summary));
        if (!current) return;
        current->used_time = now;
        catalogue.Put(*current);
      });
    });
  }

  std::string RootHolding(const std::string& location) const {
    const auto root = std::ranges::find_if(scanners_, [&](const RootScanner& each) {
      const std::string canonical = each.status().canonical;
      return !canonical.empty() && IsUnder(location, canonical);
    });
    return root == scanners_.end() ? "" : root->status().canonical;
  }

  bool AllHaveScanned() const {
    return std::ranges::all_of(scanners_,
                               [](const RootScanner& each) { return each.status().scans > 0; });
  }

  void OnEnded(const Follower::Ending& ending) override {
    if (stop_.stop_requested()) return;
    spdlog::info("stopped following {}: {}", ending.log.location, WhyFollowingEnded(ending));
    failures_.Try([&] { registry_.Reconsider(ending); });
  }

  bool CanGiveAgain(const CatalogueEntry& entry) override {
    const LogSource& source = entry.summary.source;
    if (options_.ingest.retention.LimitsAnything() && !entry.contents.trimmed) return false;
    const std::optional<LogRow> row =
        store_.Ask([&](Catalogue& catalogue) { return catalogue.logs().Find(source.location); });
    if (!row || row->root == 0 ||
        (row->state != LogState::kReady && row->state != LogState::kEvicted))
      return false;
    // The last scan may be old, and a log deleted since has made this an only copy.
    const std::optional<EventLog> log = FindLogAgain(source.location);
    return log && log->fingerprint == source.fingerprint;
  }

  bool CanSee(const std::string& location) override {
    return std::ranges::any_of(scanners_, [&](const RootScanner& scanner) {
      const RootScanner::Status status = scanner.status();
      const auto holds = [&](const std::string& folder) { return IsUnder(location, folder); };
      return status.has_answered && !status.is_failing && holds(status.canonical) &&
             std::ranges::none_of(status.blind, holds);
    });
  }

  const ServiceOptions& options_;
  StoreWriter& store_;
  std::stop_source stop_;
  FailureLog failures_;
  Follower follower_;
  IngestQueue queue_;
  LogRegistry registry_;
  Limits limits_;
  LogSweeper sweeper_;
  std::deque<RootScanner> scanners_;
  std::optional<Alerter> alerter_;
  std::optional<Replica> replica_;

  const bool had_listing_;
  const Stopwatch::time_point started_ = Stopwatch::now();
  std::atomic<Stopwatch::time_point> scans_began_ = started_;
  std::atomic<std::int64_t> tidyings_ = 0;
  std::atomic<bool> has_told_ = false;
  Mutex roots_mutex_;
  std::optional<std::uint64_t> numbered_in_ GUARDED_BY(roots_mutex_);

  std::once_flag stopped_;
  std::optional<PeriodicThread> upkeep_;
  std::optional<PeriodicThread> sealer_;
  std::optional<PeriodicThread> totaller_;
  std::optional<PeriodicThread> sweeps_;
  std::deque<PeriodicThread> scans_;
  std::vector<std::jthread> workers_;
};

HistoryService::HistoryService(ServiceOptions options) : options_(std::move(options)) {
  for (const std::string& root : options_.roots) FileSystemFor(root);
  const StoreOptions store_options{
      .notify = [](const std::string& notice) { spdlog::warn("{}", notice); },
      .clock = options_.ingest.clock,
      .max_open_copies = options_.max_open_attempts};
  if (options_.read_only && !options_.archive) {
    store_ = std::make_unique<Store>(options_.store, store_options);
    if (options_.job_rule) store_->ChooseJobRule(*options_.job_rule);
    refresher_ = std::make_unique<PeriodicThread>(
        options_.scan_interval,
        [this, failures = std::make_shared<FailureLog>()](const std::stop_token&) {
          failures->Try([&] {
            store_->Refresh();
            store_->CloseRemoved();
          });
        });
    return;
  }
  auto writer = std::make_unique<StoreWriter>(options_.store, store_options);
  if (options_.job_rule) writer->ChooseJobRule(*options_.job_rule);
  keeper_ = std::make_unique<Keeper>(options_, *writer);
  store_ = std::move(writer);
}

HistoryService::~HistoryService() = default;

void HistoryService::Stop() { keeper_ ? keeper_->Stop() : refresher_->Stop(); }

std::size_t HistoryService::List(const AttemptQuery& query, const Visitor& visit) {
  return store_->List(query, visit);
}

std::optional<Attempts> HistoryService::FindApplication(std::string_view app_id) {
  return keeper_ ? keeper_->FindApplication(app_id) : store_->FindApplication(app_id);
}

std::optional<StatusReader> HistoryService::Open(const AttemptSummary& attempt) {
  return keeper_ ? keeper_->Open(IdOf(attempt)) : store_->Open(attempt);
}

void HistoryService::Total(Totaller totaller) {
  const auto deadline = Stopwatch::now() + std::chrono::milliseconds(500);
  try {
    while (Stopwatch::now() < deadline && store_->TotalSome(totaller)) {
    }
  } catch (const StoreError&) {
    return;  // On a full disk, the totals that there are still answer.
  }
}

void HistoryService::PutMark(const Mark& mark) {
  if (options_.read_only) throw StoreError("this server only reads its store");
  keeper_->PutMark(mark);
}

LogPage HistoryService::FindLogs(const LogQuery& query) const {
  return store_->Ask([&](Catalogue& catalogue) {
    LogPage page = catalogue.logs().Search(query);
    for (SeenLog& log : page.logs) {
      if (log.state != LogState::kReady || !log.attempt || !log.reason.empty()) continue;
      const std::optional<CatalogueEntry> entry = catalogue.Find(*log.attempt);
      const std::string used = entry ? entry->summary.source.location : log.location;
      if (WithoutInProgress(used) != WithoutInProgress(log.location))
        log.reason =
            "a duplicate: the application is shown from " + (used == "-" ? "a pipe" : used);
    }
    return page;
  });
}

bool HistoryService::IsReady() const { return !keeper_ || keeper_->IsReady(); }

ServiceStats HistoryService::stats() const {
  ServiceStats stats = store_->Ask([](Catalogue& catalogue) {
    const CatalogueTotals totals = catalogue.Totals();
    return ServiceStats{.logs_by_state = catalogue.logs().Counts(),
                        .attempts_listed = totals.attempts,
                        .attempts_damaged = totals.damaged,
                        .attempts_to_seal = totals.unsealed,
                        .store_bytes = totals.bytes};
  });
  stats.ready = IsReady();
  stats.attempts_open = static_cast<std::int64_t>(store_->open_copies());
  if (keeper_) keeper_->AddStats(stats);
  return stats;
}

void HistoryService::ScanNow() { keeper_ ? keeper_->ScanNow() : refresher_->RunNow(); }

}  // namespace afterglow
