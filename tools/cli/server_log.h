#pragma once

#include "tools/cli/arguments.h"

namespace afterglow {

CommandOption LogLevelOption();

// Sends spdlog's messages to standard error, each as one printable line. Call it before any
// thread starts.
void StartServerLog(const Arguments& arguments);

}  // namespace afterglow
