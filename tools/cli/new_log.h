#pragma once

#include <string>

#include "tools/history/follower.h"

namespace afterglow {

// If `name` is a log that was just created and holds no event yet, says so and waits until it does,
// or has been silent for `abandon_after`. Returns the name that it has then: it may have gained or
// lost ".inprogress". Whatever else is wrong is left for the reading to report.
std::string AwaitFirstEvent(const std::string& name, const FollowOptions& options);

}  // namespace afterglow
