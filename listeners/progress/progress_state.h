#pragma once

// Private to listeners/progress.

#include <mutex>

#include "listeners/app/application_tracker.h"
#include "listeners/app/executor_tracker.h"
#include "listeners/app/stage_tracker.h"
#include "listeners/progress/progress_view.h"

namespace afterglow {

// The store's trackers, publishing to a view instead. An open entity is copied there only when
// somebody reads, so an event costs no more than its counting. Any thread may use it.
class ProgressState {
 public:
  explicit ProgressState(const ProgressLimits& limits);

  void OnEvent(const Event& any);

  AttemptSummary Application();

  template <class Reader>
  auto Read(Reader reader) {
    const std::lock_guard lock(mutex_);
    publisher_.PublishAll();
    return reader(view_);
  }

 private:
  template <class Other>
  void On(const Other&) {}
  void On(const JobStart& event);
  void On(const JobEnd& event);
  void On(const StageSubmitted& event);
  void On(const StageCompleted& event);
  void On(const TaskStart& event);
  void On(const TaskEnd& event);
  void On(const ExecutorAdded& event) { executors_.Add(event); }
  void On(const BlockManagerAdded& event) { executors_.AddBlockManager(event); }
  void On(const ExecutorRemoved& event);

  void CopyToView(const LiveEntity& entity);

  std::mutex mutex_;  // Guards all that follows.
  ProgressView view_;
  Publisher publisher_;
  Retention no_retention_;
  SummaryBuilder application_;
  JobTracker jobs_;
  StageTracker stages_;
  ExecutorTracker executors_;
};

}  // namespace afterglow
