#include "tools/history/log_registry.h"

#include <algorithm>

namespace afterglow {
namespace {

// A failure may pass, as a full disk does, or be for good. So each retry waits four times longer.
constexpr Millis kFirstRetryDelay = 15'000;
constexpr int kMostDelayIncreases = 8;

}  // namespace

template <class Visitor>
void LogRegistry::ForEachLogOf(const AttemptId& id, const Attempt& attempt, const Visitor& visit) {
  for (const auto file : attempt.files) {
    for (Log& log : file->second.logs) {
      if (log.status.attempt == id) visit(file, log);
    }
  }
}

bool LogRegistry::HasLogIn(LogState state, const AttemptId& id, const Attempt& attempt) {
  bool found = false;
  ForEachLogOf(id, attempt, [&](auto, const Log& log) { found |= log.status.state == state; });
  return found;
}

bool LogRegistry::HasUnreadLog(const AttemptId& id, const Attempt& attempt) {
  return HasLogIn(LogState::kWaiting, id, attempt) || HasLogIn(LogState::kReading, id, attempt);
}

LogRegistry::Claim::~Claim() {
  if (registry_ == nullptr) return;
  const std::lock_guard lock(registry_->mutex_);
  registry_->attempts_.at(id_).claimed = false;
  registry_->ForgetIfEmpty(id_);
  registry_->changed_.notify_all();
}

void LogRegistry::SetCopy(const CatalogueEntry& entry) {
  const std::lock_guard lock(mutex_);
  const AttemptId id = IdOf(entry.summary);
  Attempt& attempt = attempts_[id];
  stored_bytes_ += entry.bytes - (attempt.copy ? attempt.copy->bytes : 0);
  attempt.copy = {entry.summary.source, entry.bytes};
  // A waiting log has been listed from its head and tail, which are usually newer.
  if (HasLogIn(LogState::kWaiting, id, attempt) && listing_.Find(id)) {
    attempt.copy->unlisted = std::make_unique<AttemptSummary>(entry.summary);
  } else {
    listing_.Put(entry.summary);
  }
}

void LogRegistry::Restore(SeenFile seen) {
  const std::lock_guard lock(mutex_);
  const auto has_copy = [&](const AttemptId& id) {
    const auto found = attempts_.find(id);
    return found != attempts_.end() && found->second.copy;
  };
  TrackedFile file{.fingerprint = std::move(seen.fingerprint)};
  for (SeenLog& status : seen.logs) {
    if (status.attempt) {
      const bool stored = has_copy(*status.attempt);
      if (!stored && status.state == LogState::kReady) {  // Removed or set aside since.
        unsaved_.insert(seen.location);
        return;
      }
      if (stored) status.state = LogState::kReady;
    }
    file.logs.push_back({std::move(status)});
  }
  for (AttemptSummary& attempt : seen.evicted) {
    if (!has_copy(IdOf(attempt))) listing_.Put(std::move(attempt));
  }
  Link(files_.emplace_hint(files_.end(), std::move(seen.location), std::move(file)));
}

void LogRegistry::BeginScan() {
  const std::lock_guard lock(mutex_);
  ++scan_;
}

bool LogRegistry::Confirm(const std::string& location, std::string_view fingerprint) {
  const std::lock_guard lock(mutex_);
  const auto found = files_.find(location);
  if (found == files_.end()) return false;
  TrackedFile& file = found->second;
  file.last_scan = scan_;
  return file.fingerprint == fingerprint && !file.IsFollowed() &&
         !(file.retry_time && *file.retry_time <= clock_.Now());
}

void LogRegistry::Register(const std::string& location, const std::string& fingerprint,
                           std::vector<LogFinding> findings) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = files_.try_emplace(location);
  TrackedFile& file = entry->second;
  const bool is_retry = !is_new && file.fingerprint == fingerprint && !file.IsFollowed();
  if (is_retry && !file.retry_time) return;  // A scan and a look-up found it at the same time.
  const std::vector<AttemptId> former = Unlink(entry);
  file = {.fingerprint = fingerprint, .last_scan = scan_, .failures = is_retry ? file.failures : 0};
  for (LogFinding& finding : findings) {
    if (finding.listed && !is_retry) ListProbed(std::move(*finding.listed));
    if (finding.log) queue_.emplace(finding.log->modified_ms, finding.status.attempt.value());
    if (finding.status.state == LogState::kFailed) NoteFailure(file);
    file.logs.push_back({std::move(finding.status), std::move(finding.log)});
  }
  Link(entry);
  ReviewUnlinked(former);
  unsaved_.insert(location);
  if (!paused_) changed_.notify_all();
}

void LogRegistry::ForgetUnseen(const std::function<bool(std::string_view)>& may_be_hidden) {
  const std::lock_guard lock(mutex_);
  for (auto next = files_.begin(); next != files_.end();) {
    const auto file = next++;
    if (file->second.last_scan != scan_ && !may_be_hidden(file->first)) Erase(file);
  }
}

void LogRegistry::Forget(const std::string& location) {
  const std::lock_guard lock(mutex_);
  if (const auto file = files_.find(location); file != files_.end()) Erase(file);
}

LogRegistry::Changes LogRegistry::TakeChanges() {
  const std::lock_guard lock(mutex_);
  Changes changes;
  for (const std::string& location : std::exchange(unsaved_, {})) {
    if (std::optional<SeenFile> settled = AsSettled(location)) {
      changes.settled.push_back(std::move(*settled));
    } else {
      changes.forgotten.push_back(location);
    }
  }
  return changes;
}

void LogRegistry::SetPaused(bool paused) {
  const std::lock_guard lock(mutex_);
  paused_ = paused;
  changed_.notify_all();
}

std::optional<LogRegistry::Claim> LogRegistry::ClaimNext() {
  std::unique_lock lock(mutex_);
  for (; !stopped_; changed_.wait(lock)) {
    for (auto next = queue_.begin(); !paused_ && next != queue_.end();) {
      const auto found = attempts_.find(next->second);
      if (found != attempts_.end() && found->second.claimed) {
        ++next;
        continue;
      }
      next = queue_.erase(next);
      if (found != attempts_.end() && HasLogIn(LogState::kWaiting, found->first, found->second)) {
        found->second.claimed = true;
        return std::optional<Claim>(std::in_place, *this, found->first);
      }
    }
  }
  return std::nullopt;
}

std::optional<LogRegistry::Claim> LogRegistry::ClaimWhenFree(const AttemptId& id) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return stopped_ || !attempts_[id].claimed; });
  if (stopped_) return std::nullopt;
  attempts_[id].claimed = true;
  return std::optional<Claim>(std::in_place, *this, id);
}

std::optional<LogRegistry::Claim> LogRegistry::TryClaim(const AttemptId& id) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(attempts_[id].claimed, true)) return std::nullopt;
  return std::optional<Claim>(std::in_place, *this, id);
}

void LogRegistry::Stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  changed_.notify_all();
}

std::vector<LogRegistry::Job> LogRegistry::TakeJobs(const Claim& claim, bool rebuild) {
  const std::lock_guard lock(mutex_);
  std::vector<Job> jobs;
  ForEachLogOf(claim.id(), attempts_.at(claim.id()), [&](auto file, Log& log) {
    const LogState state = log.status.state;
    if (state != LogState::kWaiting && !(rebuild && state != LogState::kFailed)) return;
    log.status.state = LogState::kReading;
    jobs.push_back(
        {file->first, file->second.fingerprint, log.status.location, std::move(log.source)});
  });
  return jobs;
}

void LogRegistry::Settle(const Claim& claim, const Job& job, SeenLog status) {
  const std::lock_guard lock(mutex_);
  const auto file = files_.find(job.file);
  if (file == files_.end() || file->second.fingerprint != job.fingerprint) return;  // Outdated.
  for (Log& log : file->second.logs) {
    if (log.status.location != job.location || log.status.state != LogState::kReading) continue;
    if (status.state == LogState::kFailed) NoteFailure(file->second);
    // The whole log may name another attempt than its head did, or none.
    const bool moves = status.attempt != claim.id();
    if (moves) Unlink(file);
    log.status = std::move(status);
    if (moves) Link(file);
    RelistCopy(claim.id());
    unsaved_.insert(job.file);
    return;
  }
}

void LogRegistry::DropCopy(const Claim& claim, bool evicted) {
  const std::lock_guard lock(mutex_);
  Attempt& attempt = attempts_.at(claim.id());
  if (attempt.copy) stored_bytes_ -= attempt.copy->bytes;
  attempt.copy.reset();
  ForEachLogOf(claim.id(), attempt, [&](auto file, Log& log) {
    if (evicted && log.status.state == LogState::kReady) log.status.state = LogState::kEvicted;
    unsaved_.insert(file->first);
  });
}

bool LogRegistry::HasCopy(const Claim& claim) const {
  const std::lock_guard lock(mutex_);
  return attempts_.at(claim.id()).copy.has_value();
}

bool LogRegistry::UseIfCurrent(const AttemptId& id) {
  const std::lock_guard lock(mutex_);
  const auto found = attempts_.find(id);
  if (found == attempts_.end()) return false;
  Attempt& attempt = found->second;
  attempt.last_use = clock_.Now();
  return attempt.copy && !HasUnreadLog(id, attempt);
}

std::vector<AttemptId> LogRegistry::AttemptsOf(std::string_view app_id) const {
  const std::lock_guard lock(mutex_);
  std::vector<AttemptId> ids;
  auto next = attempts_.lower_bound({std::string(app_id)});
  for (; next != attempts_.end() && next->first.app_id == app_id; ++next)
    ids.push_back(next->first);
  return ids;
}

void LogRegistry::ForEachHolding(const std::function<void(const Holding&)>& visit) const {
  const std::lock_guard lock(mutex_);
  Holding holding;  // Reused, so that a scan of many allocates nothing.
  for (const auto& [id, attempt] : attempts_) {
    if (!attempt.copy) continue;
    const LogSource& source = attempt.copy->source;
    holding.id = id;
    holding.location = source.location;
    holding.bytes = attempt.copy->bytes;
    holding.modified_time = source.modified_time;
    holding.last_use = attempt.last_use;
    holding.marked_deleted = source.deleted;
    holding.rebuildable = false;
    ForEachLogOf(id, attempt, [&](auto, const Log& log) {
      holding.rebuildable |=
          log.status.state == LogState::kReady && log.status.location == source.location;
    });
    holding.log_seen = !attempt.files.empty();
    if (!holding.log_seen) {
      const auto file = files_.find(source.location.substr(0, source.location.find("!/")));
      holding.log_seen = file != files_.end() && file->second.failures > 0;
    }
    visit(holding);
  }
}

void LogRegistry::ForEachLog(const std::function<void(const SeenLog&)>& visit) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [location, file] : files_) {
    for (const Log& log : file.logs) visit(log.status);
  }
}

LogRegistry::StateCounts LogRegistry::CountLogs() const {
  StateCounts counts = {};
  ForEachLog([&](const SeenLog& log) { ++counts.at(static_cast<std::size_t>(log.state)); });
  return counts;
}

std::int64_t LogRegistry::stored_bytes() const {
  const std::lock_guard lock(mutex_);
  return stored_bytes_;
}

void LogRegistry::ListProbed(AttemptSummary probed) {
  const AttemptId id = IdOf(probed);
  std::optional<AttemptSummary> shown = listing_.Find(id);
  if (shown && shown->end_time && !probed.end_time) return;
  std::optional<Copy>& copy = attempts_[id].copy;
  if (shown && copy && !copy->unlisted) {
    copy->unlisted = std::make_unique<AttemptSummary>(std::move(*shown));
  }
  listing_.Put(std::move(probed));
}

void LogRegistry::RelistCopy(const AttemptId& id) {
  const auto found = attempts_.find(id);
  if (found == attempts_.end()) return;
  std::optional<Copy>& copy = found->second.copy;
  if (!copy || !copy->unlisted || HasUnreadLog(id, found->second)) return;
  listing_.Put(std::move(*copy->unlisted));
  copy->unlisted.reset();
}

void LogRegistry::Link(Files::iterator file) {
  for (const Log& log : file->second.logs) {
    if (!log.status.attempt) continue;
    std::vector<Files::iterator>& files = attempts_[*log.status.attempt].files;
    if (std::ranges::find(files, file) == files.end()) files.push_back(file);
  }
}

std::vector<AttemptId> LogRegistry::Unlink(Files::iterator file) {
  std::vector<AttemptId> ids;
  for (const Log& log : file->second.logs) {
    if (!log.status.attempt) continue;
    std::erase(attempts_.at(*log.status.attempt).files, file);
    ids.push_back(*log.status.attempt);
  }
  return ids;
}

void LogRegistry::ReviewUnlinked(const std::vector<AttemptId>& ids) {
  for (const AttemptId& id : ids) {
    RelistCopy(id);
    ForgetIfEmpty(id);
  }
}

void LogRegistry::Erase(Files::iterator file) {
  ReviewUnlinked(Unlink(file));
  unsaved_.insert(file->first);
  files_.erase(file);
}

void LogRegistry::ForgetIfEmpty(const AttemptId& id) {
  const auto found = attempts_.find(id);
  if (found == attempts_.end() || found->second.copy || found->second.claimed) return;
  if (!HasLogIn(LogState::kWaiting, id, found->second) &&
      !HasLogIn(LogState::kEvicted, id, found->second)) {
    listing_.Erase(id);
  }
  if (found->second.files.empty()) attempts_.erase(found);
}

void LogRegistry::NoteFailure(TrackedFile& file) {
  if (file.retry_time) return;
  const int increases = std::min(file.failures++, kMostDelayIncreases);
  file.retry_time = clock_.Now() + (kFirstRetryDelay << (2 * increases));
}

std::optional<SeenFile> LogRegistry::AsSettled(const std::string& location) const {
  const auto file = files_.find(location);
  if (file == files_.end()) return std::nullopt;
  SeenFile seen{location, file->second.fingerprint};
  for (const Log& log : file->second.logs) {
    const LogState state = log.status.state;
    if (state == LogState::kEvicted) {
      std::optional<AttemptSummary> summary = listing_.Find(log.status.attempt.value());
      if (!summary) return std::nullopt;
      seen.evicted.push_back(std::move(*summary));
    } else if (state != LogState::kReady && state != LogState::kSkipped) {
      return std::nullopt;
    }
    seen.logs.push_back(log.status);
  }
  return seen;
}

}  // namespace afterglow
