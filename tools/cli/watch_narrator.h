#pragma once

#include <map>

#include "bus/events/event.h"
#include "listeners/progress/status_tracker.h"

namespace afterglow {

// Tells an application's story, a line at a time. It goes by the log's clock, so a log gives the
// same lines however fast it is read. Use from one thread at a time.
class Narrator {
 public:
  explicit Narrator(StatusTracker tracker, bool tells_progress)
      : tracker_(std::move(tracker)), tells_progress_(tells_progress) {}

  // The printable line for an event that the tracker has just heard, if it is worth one.
  std::optional<std::string> Tell(const Event& any);

 private:
  struct Told {
    Millis time = 0;
    std::int64_t tenths = 0;
    bool failure = false;
  };

  // Each is empty if there is nothing to say.
  std::string LineOfAny(const Event& any);
  std::string LineOf(const JobStart& event) const;
  std::string LineOf(const JobEnd& event) const;
  std::string LineOf(const StageSubmitted& event);
  std::string LineOf(const StageCompleted& event);
  std::string LineOf(const TaskEnd& event);

  const StatusTracker tracker_;
  const bool tells_progress_;
  std::map<StageKey, Told> active_stages_;
};

}  // namespace afterglow
