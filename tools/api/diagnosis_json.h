#pragma once

#include "tools/api/json_writer.h"
#include "tools/diagnosis/diagnose.h"
#include "tools/diagnosis/outcome_report.h"

namespace afterglow {

void WriteDiagnosis(JsonWriter& json, const AttemptSummary& attempt, const OutcomeReport& outcome,
                    const Diagnosis& diagnosis);

}  // namespace afterglow
