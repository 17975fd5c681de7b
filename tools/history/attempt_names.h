#pragma once

#include "tools/history/history_provider.h"

namespace afterglow {

// What ID or ID/ATTEMPT names, newest first; empty if nothing.
Attempts AttemptsNamed(HistoryProvider& history, std::string_view name);

}  // namespace afterglow
