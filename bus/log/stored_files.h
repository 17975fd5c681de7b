#pragma once

// A log's files as they are stored, for handing them on. Any thread may call these functions.

#include <functional>
#include <string>
#include <string_view>

#include "bus/log/event_log.h"

namespace afterglow {

// What a copy of a log needs beside its parts. Names have no path, and may hold any bytes.
struct LogLayout {
  std::string folder;  // That holds the parts; empty if the log is one plain file.
  std::string marker;  // The empty file that says whether a rolling log is finished, if it is one.
};

LogLayout LayoutOf(const EventLog& log);
std::string_view FileNameOf(const LogPart& part);

// Gives `take` exactly the listed number of the part's bytes, in pieces, still compressed if the
// file is. Throws LogError if they cannot be read, and whatever `take` throws.
void CopyStoredBytes(const LogPart& part, const std::function<void(std::string_view)>& take);

}  // namespace afterglow
