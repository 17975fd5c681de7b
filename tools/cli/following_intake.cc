#include "tools/cli/following_intake.h"

#include "bus/log/remote.h"
#include "tools/cli/terminal.h"

namespace afterglow {

FollowingIntake::FollowingIntake(StoreWriter& store, const IngestOptions& ingest,
                                 const FollowOptions& options)
    : store_(store), follower_(store, ingest, options, {.on_ended = [this](const auto& ending) {
                                 const std::lock_guard lock(endings_mutex_);
                                 endings_.push_back(ending);
                               }}) {}

std::optional<IngestResult> FollowingIntake::Take(const EventLog& log,
                                                  const IngestOptions& options) {
  if (!follower_.IsLively(log)) return store_.Ingest(log, options);
  if (follower_.HasRoom()) return Follow(log);
  Warn(log.location + ": too many logs are being followed, so it is read only once");
  return store_.Ingest(log, options);
}

void FollowingIntake::AwaitEndings(const Report& report) {
  constexpr Millis kPatience = 20;
  while (open_ > 0) {
    if (signals_.Wait(kPatience)) {
      const RemoteInterruption interruption;
      follower_.Stop();
    }
    ReportEndings(report);
  }
}

std::optional<IngestResult> FollowingIntake::Follow(const EventLog& log) {
  Follower::Start start = follower_.Follow(log, /*must_enter_store=*/false);
  if (!start.result) {
    ++open_;
    PrintNews("following  " + log.location);
  }
  return std::move(start.result);
}

void FollowingIntake::ReportEndings(const Report& report) {
  std::unique_lock lock(endings_mutex_);
  const std::vector<Follower::Ending> endings = std::exchange(endings_, {});
  lock.unlock();
  for (const Follower::Ending& ending : endings) {
    --open_;
    if (ending.state == LogTail::State::kGone) Warn(ending.log.location + ": it is gone");
    if (ending.state != LogTail::State::kReplaced) {
      report(ending.log, ending.result);
      continue;
    }
    Warn(ending.log.location + ": it shrank or was replaced, so it is read again");
    if (const std::optional<IngestResult> result = Follow(ending.log)) report(ending.log, *result);
  }
}

}  // namespace afterglow
