#include "tools/discovery/ingest_queue.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "store/base/format.h"
#include "store/base/free_memory.h"
#include "store/base/scope_exit.h"
#include "store/base/side_by_side.h"
#include "store/files/remote/read_ahead.h"

namespace afterglow {
namespace {

// A failure may pass, as a full disk does, or be for good. So each retry waits four times longer.
constexpr Millis kFirstRetryDelay = 15'000;
constexpr std::int64_t kMostDelayIncreases = 8;
// How often to follow a log that is renamed or replaced while it is being read.
constexpr int kMostRereads = 3;
constexpr std::size_t kMostLogsAtHand = 20'000;
// A request for one of a worker's logs waits for them all, so they must be quick to read.
constexpr std::size_t kMostLogsAtOnce = 128;
constexpr std::uint64_t kMostBytesAtOnce = std::uint64_t{4} << 20;
// What the request for a remote log counts as. Several are under way at once.
constexpr std::uint64_t kRemoteLogBytes = kMostBytesAtOnce / (4 * remote::kRequestsAtOnce);
// A log that the server has died of this often in a row is tried only once a day.
constexpr std::int64_t kMostDeaths = 3;
constexpr Millis kRestAfterDeaths = 86'400'000;

bool IsResting(const LogRow& log, Millis now) {
  return log.unfinished_readings >= kMostDeaths && now - log.last_begun < kRestAfterDeaths;
}

}  // namespace

Millis RetryTimeOf(const LogRow& log, Millis now) {
  // Following may end with no change to the file.
  if (log.state == LogState::kFollowing) return 1;
  if (log.state != LogState::kFailed) return 0;
  return now + (kFirstRetryDelay << (2 * std::clamp<std::int64_t>(log.failures - 1, 0,
                                                                  kMostDelayIncreases)));
}

IngestQueue::IngestQueue(StoreWriter& store, Follower& follower, IngestOptions options, Shard shard,
                         std::stop_token stop)
    : store_(store),
      follower_(follower),
      options_(std::move(options)),
      shard_(shard),
      stop_(std::move(stop)) {}

void IngestQueue::OnWaiting(std::vector<EventLog> logs) {
  const MutexLock lock(mutex_);
  for (EventLog& log : logs) {
    if (at_hand_.size() < kMostLogsAtHand || at_hand_.contains(log.location))
      at_hand_[log.location] = std::move(log);
  }
  ++changes_;
  may_have_work_ = true;
  changed_.NotifyAll();
}

void IngestQueue::PauseUntil(CondVar::Deadline deadline) {
  const MutexLock lock(mutex_);
  paused_until_ = deadline;
  changed_.NotifyAll();
}

IngestQueue::Job IngestQueue::Claim(LogRow row) {
  claimed_.insert(row.location);
  auto known = at_hand_.extract(row.location);
  return {std::move(row), known ? std::optional(std::move(known.mapped())) : std::nullopt};
}

bool IngestQueue::ReadNext() {
  MutexLock lock(mutex_);
  std::vector<Job> jobs;
  while (jobs.empty()) {
    while (!stop_.stop_requested() && changed_.WaitUntil(mutex_, paused_until_)) continue;
    if (stop_.stop_requested()) return false;
    const std::uint64_t seen = changes_;
    const std::size_t wanted = kMostLogsAtOnce + claimed_.size();
    lock.Unlock();
    RequeueStranded();
    std::vector<LogRow> waiting = store_.Ask([&](Catalogue& catalogue) {
      return catalogue.logs().Waiting(wanted, shard_, options_.clock->Now());
    });
    lock.Lock();
    std::uint64_t bytes = 0;
    for (LogRow& row : waiting) {
      // Read alone, it cannot put the blame for a death on others.
      const bool is_suspect = row.unfinished_readings > 0;
      if (claimed_.contains(row.location) || (is_suspect && !claimed_.empty())) continue;
      bytes += row.size + (IsRemote(row.location) ? kRemoteLogBytes : 0);
      if (jobs.size() == kMostLogsAtOnce || (!jobs.empty() && bytes > kMostBytesAtOnce)) break;
      jobs.push_back(Claim(std::move(row)));
      if (is_suspect) break;
    }
    if (waiting.empty() && claimed_.empty() && changes_ == seen) {
      may_have_work_ = shard_.count > 1;
      at_hand_.clear();
    }
    while (jobs.empty() && changes_ == seen) changed_.Wait(mutex_);
  }
  lock.Unlock();
  Read(std::move(jobs));
  ReleaseFreeMemory();
  return true;
}

void IngestQueue::CatchUp(const AttemptId& id) {
  MutexLock lock(mutex_);
  while (true) {
    if (stop_.stop_requested()) throw ServiceStopping();
    const std::uint64_t seen = changes_;
    lock.Unlock();
    std::vector<LogRow> logs =
        store_.Ask([&](Catalogue& catalogue) { return catalogue.logs().Of(id); });
    lock.Lock();
    std::erase_if(logs, [](const LogRow& log) {
      return log.root == 0 || (log.state != LogState::kWaiting && log.state != LogState::kReading &&
                               log.state != LogState::kEvicted);
    });
    if (logs.empty()) return;
    bool is_taken = free_slots_ == 0;
    for (const LogRow& log : logs) is_taken |= claimed_.contains(log.location);
    if (is_taken) {
      if (changes_ == seen) changed_.Wait(mutex_);
      continue;
    }
    std::vector<Job> jobs;
    jobs.reserve(logs.size());
    for (LogRow& log : logs) jobs.push_back(Claim(std::move(log)));
    --free_slots_;
    lock.Unlock();
    const ScopeExit free_slot([this] {
      const MutexLock again(mutex_);
      ++free_slots_;
      ++changes_;
      changed_.NotifyAll();
    });
    Read(std::move(jobs));
    ReleaseFreeMemory();
    if (stop_.stop_requested()) throw ServiceStopping();
    return;
  }
}

void IngestQueue::Read(std::vector<Job> jobs) {
  std::vector<Job*> mine;
  const ScopeExit release([&] {
    const MutexLock lock(mutex_);
    for (const Job* job : mine) stranded_.push_back(job->row.location);
    for (const Job& job : jobs) claimed_.erase(job.row.location);
    ++changes_;
    changed_.NotifyAll();
  });
  // Another may have read one of them since it was seen waiting.
  store_.Update([&](Catalogue& catalogue) {
    mine.clear();
    for (Job& job : jobs) {
      std::optional<LogRow> row = catalogue.logs().Find(job.row.location);
      if (!row || (row->state != job.row.state && row->state != LogState::kWaiting)) continue;
      job.row = std::move(*row);
      // A scan may have seen it grow since it was put at hand, and will not tell of that again.
      if (job.log && (job.log->modified_ms != job.row.modified_time ||
                      static_cast<std::int64_t>(job.log->size) != job.row.size))
        job.log.reset();
      const Millis now = options_.clock->Now();
      if (IsResting(job.row, now)) {
        job.row.state = LogState::kFailed;
        job.row.reason = fmt::format(
            "{}: the server died {} times in a row while it read this log, perhaps for lack of "
            "memory; it is tried once a day",
            job.row.location, job.row.unfinished_readings);
        spdlog::error("{}", job.row.reason);
        catalogue.logs().SetState(job.row, job.row.failures, job.row.last_begun + kRestAfterDeaths);
        continue;
      }
      job.row.state = LogState::kReading;
      catalogue.logs().SetState(job.row, job.row.failures);
      catalogue.logs().BeginReading(job.row.location, now);
      mine.push_back(&job);
    }
  });

  const bool finds_far = std::ranges::any_of(
      mine, [](const Job* job) { return !job->log && IsRemote(job->row.location); });
  SideBySide(mine.size(), finds_far ? remote::kRequestsAtOnce : 1, [&](std::size_t i) {
    if (!mine[i]->log) mine[i]->log = FindAgain(mine[i]->row.location);
  });
  std::vector<EventLog> logs;
  std::vector<Job*> ingested;
  for (Job* job : mine) {
    if (!job->log) {
      Report(*job, IngestResult::Failure(job->row.location, "it is gone"));
    } else if (!Follow(*job)) {
      logs.push_back(*job->log);
      ingested.push_back(job);
    }
  }
  IngestOptions options = options_;
  if (logs.size() > 1) options.threads = 1;  // The workers are side by side already.
  std::vector<IngestResult> results;
  IngestAll(store_, logs, options,
            [&](const EventLog&, const IngestResult& result) { results.push_back(result); });
  if (stop_.stop_requested()) {
    // The next start finds them being read, and reads them again.
    return store_.Update([&](Catalogue& catalogue) {
      for (const Job* job : mine) catalogue.logs().EndReading(job->row.location);
    });
  }
  for (std::size_t i = 0; i < ingested.size(); ++i) Report(*ingested[i], std::move(results[i]));

  store_.Update([&](Catalogue& catalogue) {
    for (const Job* job : mine) {
      catalogue.logs().EndReading(job->row.location);
      const std::optional<LogRow> row = catalogue.logs().Find(job->row.location);
      if (!row || row->state != LogState::kReading) continue;  // A scan has seen it change.
      catalogue.logs().SetState(job->row, job->row.failures,
                                RetryTimeOf(job->row, options_.clock->Now()));
      // Its head and tail may have promised an attempt that it did not give.
      const std::optional<CatalogueEntry> promised =
          row->attempt && (job->row.state != LogState::kReady || job->row.attempt != row->attempt)
              ? catalogue.Find(*row->attempt)
              : std::nullopt;
      if (!promised || !promised->IsUnread()) continue;
      if (std::ranges::count(catalogue.logs().Of(*row->attempt), LogState::kWaiting,
                             &LogRow::state) > 0)
        continue;
      catalogue.Erase(*row->attempt, "");
      catalogue.logs().SetState(job->row, job->row.failures,
                                RetryTimeOf(job->row, options_.clock->Now()));
    }
  });
  mine.clear();
}

void IngestQueue::RequeueStranded() {
  MutexLock lock(mutex_);
  std::vector<std::string> locations = std::exchange(stranded_, {});
  lock.Unlock();
  if (locations.empty()) return;
  const ScopeExit keep_on_failure([&] {
    const MutexLock again(mutex_);
    std::ranges::move(locations, std::back_inserter(stranded_));
  });
  store_.Update([&](Catalogue& catalogue) {
    for (const std::string& location : locations) {
      catalogue.logs().EndReading(location);
      std::optional<LogRow> row = catalogue.logs().Find(location);
      if (!row || row->state != LogState::kReading) continue;
      row->state = LogState::kWaiting;
      catalogue.logs().SetState(*row, row->failures);
    }
  });
  locations.clear();
}

std::optional<EventLog> IngestQueue::FindAgain(const std::string& location) {
  const std::string file = location.substr(0, location.find("!/"));
  try {
    const std::optional<FileInfo> place = FileSystemFor(file).Stat(file);
    if (!place) return FindLogAgain(location);
    FoundLogs found = ExamineAll(ListCandidates(*place));
    for (PassedOver& passed : found.passed_over) {
      if (passed.remains) found.logs.push_back(std::move(*passed.remains));
    }
    const auto own = std::ranges::find(found.logs, location, &EventLog::location);
    if (own == found.logs.end()) return std::nullopt;
    EventLog log = std::move(*own);
    found.logs.erase(own);
    // An archive is unpacked to be listed, so that is done once for all its logs.
    if (!found.logs.empty()) OnWaiting(std::move(found.logs));
    return log;
  } catch (const FileError&) {
    return std::nullopt;
  }
}

bool IngestQueue::Follow(Job& job) {
  const EventLog& log = *job.log;
  Follower::Start start{follower_.AttemptOf(log)};
  if (!start.id) {
    if (!follower_.IsLively(log) || !follower_.HasRoom()) return false;
    start = follower_.Follow(log, /*must_enter_store=*/true);
    if (start.id) spdlog::info("following {} in {}", ToString(*start.id), log.location);
  }
  if (start.result) {
    Report(job, std::move(*start.result));
  } else {
    job.row.state = LogState::kFollowing;
    job.row.attempt = start.id;
  }
  return true;
}

void IngestQueue::Report(Job& job, IngestResult result) {
  using enum IngestResult::Outcome;
  for (int i = 0;
       i < kMostRereads && result.outcome == kFailed && job.log && !stop_.stop_requested(); ++i) {
    std::optional<EventLog> newer = FindAgain(job.row.location);
    if (!newer || newer->fingerprint == job.log->fingerprint) break;
    job.log = std::move(newer);
    result = Ingest(store_, *job.log, options_);
  }

  LogRow& row = job.row;
  row.state = LogState::kReady;
  row.reason = result.notice;
  if (result.entry) row.attempt = IdOf(result.entry->summary);
  if (!result.notice.empty()) spdlog::warn("{}", result.notice);
  for (const IngestResult& other : result.others) {
    row.reason = "it holds several applications";
    if (other.outcome == kFailed) spdlog::error("{}", other.error);
    if (other.outcome == kIngested)
      spdlog::info("ingested {} from {} too", ToString(IdOf(*other.summary)), row.location);
  }
  if (result.outcome == kNotAnEventLog) {
    static_cast<SeenLog&>(row) = {row.location, LogState::kSkipped, "holds no Spark event"};
  } else if (result.outcome == kFailed) {
    ++counters_.failures;
    ++row.failures;
    row.state = LogState::kFailed;
    row.reason = result.error;
    spdlog::error("{}", result.error);
  } else if (result.outcome == kIngested) {
    const std::int64_t bytes = result.summary->source.size;
    ++counters_.logs;
    counters_.bytes += bytes;
    counters_.events += result.events;
    spdlog::info("ingested {} from {} ({}, {} events)", ToString(*row.attempt), row.location,
                 FormatBytes(bytes), result.events);
    for (const AnomalyCount& anomaly : result.anomalies.counts) {
      if (anomaly.kind == AnomalyKind::kSkippedLine)
        spdlog::warn("skipped {} damaged lines, such as {}", anomaly.count, anomaly.examples.at(0));
    }
  }
}

}  // namespace afterglow
