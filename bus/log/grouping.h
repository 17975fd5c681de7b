#pragma once

#include <vector>

#include "bus/log/event_log.h"

namespace afterglow {

// Sorts the files of a folder or an archive into would-be logs by name, in order of location.
// Private to bus/log.
FoundLogs GroupIntoLogs(std::vector<LogPart> files);

}  // namespace afterglow
