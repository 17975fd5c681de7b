#pragma once

#include <map>

#include "bus/events/event.h"
#include "store/model/error_text.h"

namespace afterglow {

// Follows jobs, queries and streams to tell whether an application ended on a failure, by the
// rules in docs/diagnosis.md. It holds only what is open, and bears with missing events.
class VerdictBuilder {
 public:
  void On(const ApplicationStart& event) { start_time_ = event.time; }
  void On(const ApplicationEnd& event);
  void On(const JobStart& event);
  void On(const JobEnd& event);
  void On(const TaskEnd& event) {
    if (event.reason == TaskEndReason::kExceptionFailure) NoteTaskError(event);
  }
  void On(const SqlExecutionStart& event);
  void On(const SqlExecutionEnd& event);
  void On(const StreamingQueryTerminated& event);
  template <class Other>
  void On(const Other&) {}

  // All but its `last_growth_time`.
  Verdict Build() const;

 private:
  // A job or a query.
  struct Work {
    std::int64_t failures_before = -1;  // How many there had been when it, or its query, began.
    std::optional<std::int64_t> job_id;
    std::optional<std::int64_t> query_id;
    std::string stream_run;  // Empty unless it is part of a stream.
    std::vector<std::int32_t> stage_ids;
    std::optional<RootError> task_error;  // The latest.
  };
  // A failure that the application has not gone on from.
  struct Standing {
    Work work;
    std::string cause;
    std::optional<Millis> time;
  };

  void NoteTaskError(const TaskEnd& event);
  void NoteFailure(Work work, std::string cause, std::optional<Millis> time);
  // Whether this job, ending now, is new work since the standing failure, and more than clean-up.
  bool ShowsGoingOn(const Work& job, std::optional<Millis> now) const;

  std::map<std::int64_t, Work> jobs_;
  std::map<std::int64_t, Work> queries_;
  std::optional<Standing> standing_;
  std::int64_t failures_ = 0;
  Millis start_time_ = 0;
  std::optional<ApplicationEnd> end_;
};

}  // namespace afterglow
