#pragma once

// The options of commands that follow running applications.

#include "tools/cli/arguments.h"
#include "tools/history/follower.h"

namespace afterglow {

std::vector<CommandOption> FollowingOptions();
FollowOptions FollowOptionsOf(const Arguments& arguments);
// What --live-update-period says, if it is given.
std::optional<Millis> LiveUpdatePeriodOf(const Arguments& arguments);

}  // namespace afterglow
