#include "tools/history/history_service.h"

#include <spdlog/spdlog.h>

#include <thread>

#include "tools/history/archive.h"
#include "tools/history/attempt_loader.h"
#include "tools/history/scan_schedule.h"

namespace afterglow {
namespace {

// How long a request for an unknown id waits for a scan to find it.
constexpr std::chrono::seconds kLookUpPatience(5);

ServiceOptions WithRootsChecked(ServiceOptions options) {
  for (const std::string& root : options.roots) FileSystemFor(root);
  return options;
}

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
  return ending.state == LogTail::State::kGone ? "it is gone" : "it is idle or superseded";
}

}  // namespace

class HistoryService::Impl {
 public:
  explicit Impl(ServiceOptions service_options)
      : options(WithRootsChecked(std::move(service_options))),
        store(options.store),
        registry(listing, clock()),
        open(options.max_open_attempts),
        follower(store, Cancellable(options.ingest, stop.get_token()), options.follow,
                 {.on_flush = [this](const CatalogueEntry& entry) { registry.SetCopy(entry); },
                  .on_sealed = [this](const auto& ending) { OnSealed(ending); },
                  .on_ended = [this](const auto& ending) { OnFollowingEnded(ending); }}),
        scanner(options, registry, store, follower),
        loader(Cancellable(options.ingest, stop.get_token()), registry, store, open, follower,
               stop.get_token()),
        archive(options, registry, store, open, follower),
        schedule(std::chrono::milliseconds(options.scan_interval)),
        last_whole_scan(clock().Now()) {
    for (const std::string& repair : store.repairs()) spdlog::warn("{}", repair);
    store.ForEachEntry([&](const CatalogueEntry& entry) { registry.SetCopy(entry); });
    store.ForEachSeenFile([&](SeenFile seen) { registry.Restore(std::move(seen)); });
    ready = listing.attempt_count() > 0;
    threads.emplace_back([this] { RunScans(); });
    for (int i = 0; i < options.workers; ++i) threads.emplace_back([this] { RunIngests(); });
  }

  ~Impl() { Stop(); }

  void Stop() {
    std::call_once(stopped, [this] {
      stop.request_stop();
      schedule.Stop();
      registry.Stop();
      threads.clear();
      follower.Stop();
      LoggingFailure([&] { SaveSeenFiles(); });
    });
  }

  std::optional<StatusReader> Open(const AttemptId& id) {
    if (std::optional<StatusReader> reader = follower.Read(id)) return reader;
    if (registry.UseIfCurrent(id)) {
      if (std::optional<StatusReader> reader = open.Find(id)) return reader;
    }
    const std::optional<LogRegistry::Claim> claim = registry.ClaimWhenFree(id);
    if (!claim) throw ServiceStopping();
    return loader.Open(*claim);
  }

  std::optional<Attempts> LookUp(std::string_view app_id) {
    const auto is_known = [&] { return !registry.AttemptsOf(app_id).empty(); };
    if (!is_known()) scanner.LookUp(app_id);
    if (!is_known()) schedule.AwaitFreshScan(kLookUpPatience, is_known);
    if (std::optional<Attempts> attempts = listing.Find(app_id)) return attempts;
    // Its head and tail were not enough to list it.
    for (const AttemptId& id : registry.AttemptsOf(app_id)) Open(id);
    return listing.Find(app_id);
  }

  const Clock& clock() const { return *options.ingest.clock; }

  const ServiceOptions options;
  std::stop_source stop;
  StoreWriter store;
  Listing listing;
  LogRegistry registry;
  OpenAttempts open;
  Follower follower;
  LogScanner scanner;
  AttemptLoader loader;
  Archive archive;
  ScanSchedule schedule;

  std::atomic<bool> ready = false;
  std::atomic<std::int64_t> scans = 0;
  std::atomic<std::int64_t> scan_failures = 0;
  std::atomic<Millis> last_whole_scan;
  std::atomic<Millis> last_scan_duration = 0;

  std::once_flag stopped;
  std::vector<std::jthread> threads;

 private:
  // A background thread outlives a failure, such as a disk that is full for a while.
  static void LoggingFailure(const std::function<void()>& work) {
    try {
      work();
    } catch (const ServiceStopping&) {
      return;
    } catch (const std::exception& error) {
      spdlog::error("{}", error.what());
    }
  }

  void OnSealed(const Follower::Ending& ending) {
    if (!ending.result.entry) return;
    open.Erase(IdOf(ending.result.entry->summary));
    registry.SetCopy(*ending.result.entry);
  }

  void OnFollowingEnded(const Follower::Ending& ending) {
    if (stop.stop_requested()) return;
    spdlog::info("stopped following {}: {}", ending.log.location, WhyFollowingEnded(ending));
    // The others can wait for the next scan.
    if (ending.state == LogTail::State::kFinished || ending.state == LogTail::State::kReplaced) {
      LoggingFailure([&] { scanner.Reconsider(ending.log); });
    }
  }

  void RunScans() {
    while (schedule.BeginScan()) {
      LoggingFailure([&] { Scan(); });
      schedule.EndScan();
    }
  }

  void Scan() {
    const Millis start = clock().Now();
    const ScanCoverage coverage = scanner.Scan(stop.get_token());
    if (stop.stop_requested()) return;
    last_scan_duration = clock().Now() - start;
    scan_failures += coverage.failed_roots;
    if (coverage.failed_roots == 0) last_whole_scan = start;
    ready = true;
    if (++scans == 1) {
      spdlog::info("listed {} attempts in {} ms", listing.attempt_count(),
                   last_scan_duration.load());
    }
    archive.Tidy(coverage);
    SaveSeenFiles();
  }

  void SaveSeenFiles() {
    const LogRegistry::Changes changes = registry.TakeChanges();
    store.SaveSeenFiles(changes.settled, changes.forgotten);
  }

  void RunIngests() {
    while (std::optional<LogRegistry::Claim> claim = registry.ClaimNext()) {
      LoggingFailure([&] {
        loader.CatchUp(*claim);
        claim.reset();
        archive.MakeRoom();
      });
    }
  }
};

HistoryService::HistoryService(ServiceOptions options)
    : impl_(std::make_unique<Impl>(std::move(options))) {}

HistoryService::~HistoryService() = default;

void HistoryService::Stop() { impl_->Stop(); }

void HistoryService::ForEachApplication(const std::function<void(const Attempts&)>& visit) {
  impl_->listing.ForEach(visit);
}

std::optional<Attempts> HistoryService::FindApplication(std::string_view app_id) {
  if (std::optional<Attempts> attempts = impl_->listing.Find(app_id)) return attempts;
  return impl_->LookUp(app_id);
}

std::optional<StatusReader> HistoryService::Open(const AttemptSummary& attempt) {
  return impl_->Open(IdOf(attempt));
}

void HistoryService::ForEachLog(const std::function<void(const SeenLog&)>& visit) const {
  impl_->registry.ForEachLog(visit);
}

ServiceStats HistoryService::stats() const {
  const Impl& service = *impl_;
  const AttemptLoader::Counters& ingested = service.loader.counters();
  return {.ready = service.ready,
          .scans = service.scans,
          .scan_failures = service.scan_failures,
          .scan_lag = service.clock().Now() - service.last_whole_scan,
          .last_scan_duration = service.last_scan_duration,
          .logs_by_state = service.registry.CountLogs(),
          .attempts_listed = service.listing.attempt_count(),
          .attempts_open = static_cast<std::int64_t>(service.open.size()),
          .logs_ingested = ingested.logs,
          .ingest_failures = ingested.failures,
          .bytes_ingested = ingested.bytes,
          .events_ingested = ingested.events,
          .store_bytes = service.registry.stored_bytes(),
          .evictions = service.archive.evictions(),
          .over_size_limit = service.archive.over_size_limit(),
          .bus = service.follower.bus_metrics()};
}

void HistoryService::ScanNow() {
  impl_->schedule.AwaitFreshScan(std::chrono::hours(24), [] { return false; });
}

}  // namespace afterglow
