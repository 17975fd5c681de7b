#pragma once

#include "tools/api/json_writer.h"
#include "tools/diagnosis/outcome_report.h"

namespace afterglow {

// Writes "outcome", "evidence", "cause" and "failures" into the open object.
void WriteOutcomeFields(JsonWriter& json, const OutcomeReport& report);

}  // namespace afterglow
