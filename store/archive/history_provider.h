#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "store/model/catalogue.h"
#include "store/model/job_identity.h"
#include "store/model/outcome.h"
#include "store/model/run_totals.h"
#include "store/status/status_reader.h"

namespace afterglow {

// The attempts of one application, newest first. Never empty.
using Attempts = std::vector<AttemptSummary>;

// Who is asking.
struct Viewer {
  std::string user;
  std::vector<std::string> groups;

  // As in Spark, "*" among the users or the groups admits everyone.
  bool IsAmong(const Viewers& viewers) const;
  bool MayView(const AttemptSummary& attempt) const {
    return user == attempt.user || IsAmong(attempt.viewers);
  }
};

// What is empty or absent lets every attempt pass. Parts match whatever their letter case.
struct AttemptFilter {
  std::string text;              // Words of the name, the user, the cause or the id.
  std::string name;              // Part of it.
  std::string id;                // Part of it.
  std::string user;              // All of it.
  std::optional<Millis> since;   // Started at or after.
  std::optional<Millis> before;  // Started before.
  std::vector<AppStatus> statuses;
  std::vector<Outcome> outcomes;
  Millis now = 0;                                  // Outcomes are as of then.
  std::optional<std::pair<Millis, Millis>> ended;  // Within these, both included, or not yet.
  std::optional<std::string> job;                  // A run of this job.
  const Viewer* viewer = nullptr;
  bool stored_only = false;  // Leaves out those that a server has listed but not yet read.
  std::optional<std::string> queue;
};

enum class AttemptField : std::uint8_t {
  kId,
  kName,
  kUser,
  kStatus,
  kStartTime,
  kEndTime,
  kDuration,
  kLastUpdated,
  kSparkVersion,
  kLogSize,
  kOutcome,
  kCause
};
template <>
inline constexpr auto kEnumNames<AttemptField> = std::to_array<std::string_view>(
    {"id", "name", "user", "status", "startTime", "endTime", "duration", "lastUpdated",
     "sparkVersion", "logSize", "outcome", "cause"});

// Attempts that lack the field come last in both directions. Ties go by the ids.
struct AttemptQuery {
  AttemptFilter filter;
  AttemptField sort_by = AttemptField::kId;
  bool descending = false;
  std::size_t offset = 0;
  std::size_t limit = std::numeric_limits<std::int64_t>::max();
  bool count = false;  // Whether to count all that pass the filter.
  // A row is a whole application, placed by its newest attempt. One with several attempts always
  // passes, as only the caller knows which of them matter.
  bool by_application = false;
  bool ties_ascend = false;  // Even if `descending`.
};

// Attempts with their totals, newest first. What is empty or absent lets every one pass.
struct FleetQuery {
  std::optional<Millis> since;   // Started at or after.
  std::optional<Millis> before;  // Started before.
  std::optional<std::string> user;
  std::optional<std::string> job;
  std::optional<std::string> app_id;
  // The columns of tables::Applications() that are needed beside its times and outcome. "*" is all.
  std::vector<std::string> columns;
  bool with_details = false;
  const Viewer* viewer = nullptr;
  bool stored_only = false;  // As in AttemptFilter.
};

// How far a reading of runs has come: the start and the number of the last that was visited.
using RunPosition = std::pair<Millis, std::int64_t>;
inline constexpr RunPosition kBeforeFirstRun = {std::numeric_limits<Millis>::max(),
                                                std::numeric_limits<std::int64_t>::max()};

// Fills in the totals and the details of `run` from its records. Throws StoreError.
using Totaller = void (*)(FleetRun& run, const StatusReader&, const JobRule&);

// A server cannot wait for an answer, because it is shutting down.
class ServiceStopping : public std::runtime_error {
 public:
  ServiceStopping() : std::runtime_error("the server is stopping") {}
};

// Where answers come from: a store on disk, a running server, or logs read on the spot.
// Any thread may use it. Every call throws StoreError on failure.
class HistoryProvider {
 public:
  // Gets one attempt, or else one application, and returns whether it wants another.
  using Visitor = std::function<bool(const Attempts&)>;

  virtual ~HistoryProvider() = default;

  // Reads rows as they are visited, and holds no lock meanwhile: `visit` may be slow, and may call
  // the provider. Returns the count if the query asks for it.
  virtual std::size_t List(const AttemptQuery& query, const Visitor& visit) = 0;
  virtual std::optional<Attempts> FindApplication(std::string_view app_id) = 0;
  // The attempt's records, or nullopt if they are gone. May wait for them to be ready.
  virtual std::optional<StatusReader> Open(const AttemptSummary& attempt) = 0;
  // Visits the runs past `position`, which it sets to each in turn, until `visit` returns false.
  // Unlike a Visitor, that must be quick, and must not call the provider.
  virtual void ReadRuns(const FleetQuery& query, RunPosition& position,
                        const std::function<bool(const FleetRun&)>& visit) = 0;
  // What the catalogue has so far of the totals of an attempt that this has listed.
  virtual RunTotals TotalsOf(const AttemptSummary& attempt) = 0;
  // Totals the runs that lack their totals, as far as its caller can wait for that.
  virtual void Total(Totaller totaller) = 0;
  virtual JobRule job_rule() = 0;
  // Whose view this is; null if it hides nothing.
  virtual const Viewer* viewer() const { return nullptr; }
};

// All the rows of a query, one after another.
Attempts ListAttempts(HistoryProvider& history, const AttemptQuery& query = {});
// The same as ReadRuns(), from the first to the last.
void ForEachRun(HistoryProvider& history, const FleetQuery& query,
                const std::function<void(const FleetRun&)>& visit);
// Why an attempt that is listed cannot be opened.
std::string WhyUnavailable(const AttemptSummary& attempt);
// What ID or ID/ATTEMPT names, newest first; empty if nothing.
Attempts AttemptsNamed(HistoryProvider& history, std::string_view name);

}  // namespace afterglow
