#include "tools/history/attempt_loader.h"

#include <spdlog/spdlog.h>

#include "store/model/format.h"
#include "tools/history/attempt_database.h"

namespace afterglow {
namespace {

// How often to follow a log that is renamed or replaced while it is being read.
constexpr int kMostRereads = 3;

}  // namespace

// Not std::counting_semaphore, which can lose a wake-up in GCC 12's library.
class AttemptLoader::UrgentSlot {
 public:
  explicit UrgentSlot(AttemptLoader& loader) : loader_(loader) {
    std::unique_lock lock(loader_.slots_mutex_);
    loader_.slot_freed_.wait(lock, [&] { return loader_.free_slots_ > 0; });
    --loader_.free_slots_;
  }
  ~UrgentSlot() {
    const std::lock_guard lock(loader_.slots_mutex_);
    ++loader_.free_slots_;
    loader_.slot_freed_.notify_one();
  }

 private:
  AttemptLoader& loader_;
};

AttemptLoader::AttemptLoader(IngestOptions options, LogRegistry& registry, StoreWriter& store,
                             OpenAttempts& open, Follower& follower, std::stop_token stop)
    : options_(std::move(options)),
      registry_(registry),
      store_(store),
      open_(open),
      follower_(follower),
      stop_(std::move(stop)) {}

void AttemptLoader::CatchUp(const LogRegistry::Claim& claim) {
  Read(claim, registry_.TakeJobs(claim, false));
}

std::optional<StatusReader> AttemptLoader::Open(const LogRegistry::Claim& claim) {
  const AttemptId& id = claim.id();
  for (bool may_rebuild = true;; may_rebuild = false) {
    ReadUrgently(claim);
    if (std::optional<StatusReader> reader = follower_.Read(id)) return reader;
    if (std::optional<StatusReader> reader = open_.Find(id)) return reader;
    try {
      const std::optional<StatusReader> reader = store_.Open(id);
      if (!reader) return std::nullopt;
      // Now rather than midway through an answer, when it would be too late to rebuild.
      CheckAttempt(*reader, CheckDepth::kChecksums);
      return open_.Put(id, *reader);
    } catch (const StoreDamaged& damage) {
      if (!may_rebuild) throw;
      spdlog::error("setting the copy of {} aside: {}", ToString(id), damage.what());
      open_.Erase(id);
      store_.Drop(id, StoreWriter::Disposal::kSetAside);
      registry_.DropCopy(claim, true);
    }
  }
}

void AttemptLoader::ReadUrgently(const LogRegistry::Claim& claim) {
  const std::vector<LogRegistry::Job> jobs = registry_.TakeJobs(claim, !registry_.HasCopy(claim));
  if (jobs.empty()) return;
  const UrgentSlot slot(*this);
  Read(claim, jobs);
}

void AttemptLoader::Read(const LogRegistry::Claim& claim,
                         const std::vector<LogRegistry::Job>& jobs) {
  for (const LogRegistry::Job& job : jobs) {
    const Millis start = options_.clock->Now();
    const Follower::Start reading = IngestOrFollow(claim, job);
    if (!reading.result) {
      open_.Erase(reading.id.value());
      registry_.Settle(claim, job, {job.location, LogState::kFollowing, "", reading.id});
      continue;
    }
    const IngestResult& result = *reading.result;
    if (stop_.stop_requested() && !result.stored) throw ServiceStopping();
    if (result.entry) {
      if (result.stored) open_.Erase(IdOf(result.entry->summary));
      registry_.SetCopy(*result.entry);
    }
    SeenLog status = Report(job, result, options_.clock->Now() - start);
    if (status.state == LogState::kFailed && !status.attempt) status.attempt = claim.id();
    registry_.Settle(claim, job, std::move(status));
  }
}

Follower::Start AttemptLoader::IngestOrFollow(const LogRegistry::Claim& claim,
                                              const LogRegistry::Job& job) {
  const std::optional<EventLog> log = job.log ? *job.log : FindLogAgain(job.location);
  if (!log) return {.result = IngestResult{.error = job.location + ": it is gone"}};
  if (std::optional<AttemptId> id = follower_.AttemptOf(*log)) return {.id = std::move(id)};
  follower_.Release(claim.id());  // This is another log of the same attempt.
  if (!follower_.IsLively(*log) || !follower_.HasRoom()) return {.result = Ingest(*log)};
  Follower::Start start = follower_.Follow(*log, /*must_enter_store=*/true);
  if (start.id) spdlog::info("following {} in {}", ToString(*start.id), job.location);
  return start;
}

IngestResult AttemptLoader::Ingest(EventLog log) {
  for (int rereads = 0;; ++rereads) {
    IngestResult result = store_.Ingest(log, options_);
    if (result.outcome != IngestResult::Outcome::kFailed || rereads == kMostRereads ||
        stop_.stop_requested()) {
      return result;
    }
    std::optional<EventLog> newer = FindLogAgain(log.location);
    if (!newer || newer->fingerprint == log.fingerprint) return result;
    log = std::move(*newer);
  }
}

SeenLog AttemptLoader::Report(const LogRegistry::Job& job, const IngestResult& result,
                              Millis took) {
  SeenLog status{job.location, LogState::kReady, result.notice};
  if (result.summary) status.attempt = IdOf(*result.summary);
  if (!result.notice.empty()) spdlog::warn("{}", result.notice);
  switch (result.outcome) {
    case IngestResult::Outcome::kIngested:
      ++counters_.logs;
      counters_.bytes += result.summary->source.size;
      counters_.events += result.events;
      spdlog::info("ingested {} from {} ({}, {} events) in {} ms", ToString(*status.attempt),
                   job.location, FormatBytes(result.summary->source.size), result.events, took);
      for (const AnomalyCount& anomaly : result.anomalies.counts) {
        if (anomaly.kind != AnomalyKind::kSkippedLine) continue;
        spdlog::warn("skipped {} damaged lines, such as {}", anomaly.count, anomaly.examples.at(0));
      }
      break;
    case IngestResult::Outcome::kUnchanged:
      break;
    case IngestResult::Outcome::kNotAnEventLog:
      status = {job.location, LogState::kSkipped, "holds no Spark event"};
      break;
    case IngestResult::Outcome::kFailed:
      ++counters_.failures;
      status.state = LogState::kFailed;
      status.reason = result.error;
      spdlog::error("{}", result.error);
      break;
  }
  return status;
}

}  // namespace afterglow
