#pragma once

// Jobs, stages and queries as our own routes show them.

#include "tools/api/row_page.h"

namespace afterglow {

// Where the duration of something unfinished ends: now, unless the attempt has ended or vanished.
Millis PresentOf(const AttemptSummary& attempt, Millis now);

// `present` is what PresentOf() gives.
RowFormat<JobData> JobRowFormat(Millis present);
RowFormat<StageData> StageRowFormat(Millis present);
RowFormat<SqlExecution> QueryRowFormat(Millis present);

}  // namespace afterglow
