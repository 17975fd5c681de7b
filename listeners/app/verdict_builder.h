#pragma once

#include <map>

#include "bus/events/event.h"
#include "store/model/error_text.h"

namespace afterglow {

// Follows jobs, queries and streams to tell whether an application failed, and on what, by the
// rules in docs/reference/rules.md. It holds only what is open, and bears with missing events.
class VerdictBuilder {
 public:
  void On(const LogStart& event) { logs_no_end_ |= event.databricks_part.has_value(); }
  void On(const EnvironmentUpdate& event);
  void On(const ApplicationStart& event) { start_time_ = event.time; }
  void On(const ApplicationEnd& event) { end_ = event; }
  void On(const JobStart& event);
  void On(const JobEnd& event);
  void On(const TaskEnd& event) {
    if (event.error || !task_errors_.empty()) NoteTask(event);
  }
  void On(const SqlExecutionStart& event);
  void On(const SqlExecutionEnd& event);
  void On(const StreamingQueryStarted& event);
  void On(const StreamingQueryTerminated& event);
  template <class Other>
  void On(const Other&) {}

  // All but what depends on the reader: `last_growth_time` and `silence_limit`.
  Verdict Build() const;

 private:
  // A job or a query.
  struct Work {
    std::int64_t failures_before = -1;  // How many there had been when it, or its query, began.
    std::optional<std::int64_t> job_id;
    std::optional<std::int64_t> query_id;
    std::string stream_run;  // Empty unless it is part of a stream.
    std::vector<std::int32_t> stage_ids;
    std::string write_target;
    bool is_clean_up = false;
    bool has_jobs = false;
    bool has_failed_job = false;
  };
  struct Failure {
    Work work;
    std::string cause;
    std::optional<Millis> time;
  };
  // A write or a stream that failed. Other work does not make up for it.
  struct Undone {
    std::string what;
    std::string stream_id;
    Failure failure;
  };
  struct TaskError {
    std::int32_t stage_id = 0;
    std::int32_t index = 0;
    RootError error;
    // Once the task has succeeded, until when its error may yet be why the job fails.
    std::optional<Millis> blamed_until;
  };

  void NoteTask(const TaskEnd& event);
  // The error that a job died of.
  RootError CauseOf(const Work& job, const JobEnd& end) const;
  void NoteFailure(Failure failure);
  void NoteUndone(Undone undone);
  void NoteSuccess(const Work& query, std::optional<Millis> time);
  // Whether this work, ending now, began after the standing failure, and too late for clean-up.
  bool ShowsGoingOn(const Work& work, std::optional<Millis> now) const;

  std::map<std::int64_t, Work> jobs_;
  std::map<std::int64_t, Work> queries_;
  std::map<std::string, std::string> stream_names_;  // By run.
  std::vector<TaskError> task_errors_;
  std::optional<Failure> standing_;  // The application has not gone on from it.
  std::vector<Undone> undone_;       // The earliest first.
  std::int64_t failures_ = 0;
  Millis start_time_ = 0;
  bool has_finished_job_ = false;
  bool logs_no_end_ = false;
  std::optional<ApplicationEnd> end_;
};

}  // namespace afterglow
