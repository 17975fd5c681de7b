#include "listeners/progress/job_progress_listener.h"

#include "listeners/progress/progress_state.h"

namespace afterglow {

JobProgressListener::JobProgressListener(const ProgressLimits& limits)
    : state_(std::make_shared<ProgressState>(limits)) {}

void JobProgressListener::OnEvent(const Event& event) { state_->OnEvent(event); }

}  // namespace afterglow
