#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>

#include "bus/log/event_log.h"
#include "store/model/clock.h"
#include "tools/history/listing.h"

namespace afterglow {

// What the scanner learnt of one log.
struct LogFinding {
  SeenLog status;
  std::shared_ptr<const EventLog> log;   // If it is waiting.
  std::optional<AttemptSummary> listed;  // If its head and tail were conclusive.
};

// A stored attempt, as the archive's rules see it.
struct Holding {
  AttemptId id;
  std::string location;  // Of the log that it was read from.
  std::int64_t bytes = 0;
  Millis modified_time = 0;  // Of that log.
  Millis last_use = 0;
  bool marked_deleted = false;
  bool log_seen = false;     // Some log of it is still there, if only a broken one.
  bool rebuildable = false;  // The very log that it was read from is there, unchanged.
};

// A server's memory of which files it has seen, which attempts they hold, and what is still to be
// read. It keeps the listing in step, and does no I/O. Any thread may use it.
//
// An attempt's stored copy is read, replaced or dropped only by the holder of its Claim.
class LogRegistry {
 public:
  class Claim {
   public:
    Claim(LogRegistry& registry, AttemptId id) : registry_(&registry), id_(std::move(id)) {}
    Claim(Claim&& other) noexcept
        : registry_(std::exchange(other.registry_, nullptr)), id_(std::move(other.id_)) {}
    ~Claim();
    const AttemptId& id() const { return id_; }

   private:
    LogRegistry* registry_;
    AttemptId id_;
  };

  // A log to read.
  struct Job {
    std::string file;
    std::string fingerprint;  // Of the file.
    std::string location;
    std::shared_ptr<const EventLog> log;  // Null if it must be found again.
  };

  // What to write to the catalogue, so that a restart need not open unchanged files.
  struct Changes {
    std::vector<SeenFile> settled;
    std::vector<std::string> forgotten;
  };

  using StateCounts = std::array<std::int64_t, kEnumNames<LogState>.size()>;

  LogRegistry(Listing& listing, const Clock& clock) : listing_(listing), clock_(clock) {}

  // Starting up: first every copy, then every file.
  void SetCopy(const CatalogueEntry& entry);
  void Restore(SeenFile seen);

  // Scanning.
  void BeginScan();
  // Notes that the file is still there. False if it is new, changed, followed, or due for
  // another try.
  bool Confirm(const std::string& location, std::string_view fingerprint);
  void Register(const std::string& location, const std::string& fingerprint,
                std::vector<LogFinding> findings);
  // Forgets the files that this scan did not meet, unless `may_be_hidden` says that it could not.
  void ForgetUnseen(const std::function<bool(std::string_view)>& may_be_hidden);
  void Forget(const std::string& location);
  Changes TakeChanges();
  // While paused, ClaimNext() hands out nothing.
  void SetPaused(bool paused);

  // Claiming. The first two wait, and give nullopt once Stop() was called.
  std::optional<Claim> ClaimNext();
  std::optional<Claim> ClaimWhenFree(const AttemptId& id);
  std::optional<Claim> TryClaim(const AttemptId& id);
  void Stop();

  // For the holder of a claim.
  // The attempt's waiting logs and, if `rebuild`, the others too. Each must then be settled.
  std::vector<Job> TakeJobs(const Claim& claim, bool rebuild);
  void Settle(const Claim& claim, const Job& job, SeenLog status);
  // The copy is gone. If `evicted`, the attempt stays listed and is read again on request.
  void DropCopy(const Claim& claim, bool evicted);
  bool HasCopy(const Claim& claim) const;

  // Notes a request, and returns whether the stored copy holds all that was seen.
  bool UseIfCurrent(const AttemptId& id);
  std::vector<AttemptId> AttemptsOf(std::string_view app_id) const;
  // `visit` must be quick, and must not call the registry.
  void ForEachHolding(const std::function<void(const Holding&)>& visit) const;
  void ForEachLog(const std::function<void(const SeenLog&)>& visit) const;
  StateCounts CountLogs() const;
  std::int64_t stored_bytes() const;

 private:
  struct Log {
    SeenLog status;
    std::shared_ptr<const EventLog> source;
  };
  struct TrackedFile {
    std::string fingerprint;
    std::vector<Log> logs;
    std::uint64_t last_scan = 0;
    int failures = 0;
    std::optional<Millis> retry_time;

    // Following may end with no change to the file, so such a verdict never stands.
    bool IsFollowed() const {
      return !logs.empty() && logs[0].status.state == LogState::kFollowing;
    }
  };
  using Files = std::map<std::string, TrackedFile, std::less<>>;
  struct Copy {
    LogSource source;
    std::int64_t bytes = 0;
    // Its summary, for as long as the listing shows a waiting log's head and tail instead.
    std::unique_ptr<AttemptSummary> unlisted;
  };
  struct Attempt {
    std::optional<Copy> copy;
    std::vector<Files::iterator> files;  // Those that have a log of it.
    Millis last_use = 0;
    bool claimed = false;
  };

  // All of these require mutex_.
  template <class Visitor>
  static void ForEachLogOf(const AttemptId& id, const Attempt& attempt, const Visitor& visit);
  static bool HasLogIn(LogState state, const AttemptId& id, const Attempt& attempt);
  static bool HasUnreadLog(const AttemptId& id, const Attempt& attempt);
  void ListProbed(AttemptSummary probed);
  // Call when a log of it has gone or changed its state.
  void RelistCopy(const AttemptId& id);
  void Link(Files::iterator file);
  // Returns the attempts that it had.
  std::vector<AttemptId> Unlink(Files::iterator file);
  void ReviewUnlinked(const std::vector<AttemptId>& ids);
  void Erase(Files::iterator file);
  void ForgetIfEmpty(const AttemptId& id);
  void NoteFailure(TrackedFile& file);
  std::optional<SeenFile> AsSettled(const std::string& location) const;

  Listing& listing_;
  const Clock& clock_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Files files_;
  std::map<AttemptId, Attempt> attempts_;
  std::multimap<Millis, AttemptId, std::greater<>> queue_;  // By the log's time. May be stale.
  std::set<std::string> unsaved_;
  std::int64_t stored_bytes_ = 0;
  std::uint64_t scan_ = 0;
  bool paused_ = false;
  bool stopped_ = false;
};

}  // namespace afterglow
