#pragma once

#include <optional>
#include <vector>

#include "store/status/quantiles.h"
#include "tools/api/json_writer.h"

namespace afterglow {

// The quantiles of every task value that Spark summarises, for one stage attempt.
class TaskSummary {
 public:
  // `quantiles` must ascend. Nullopt if no task succeeded. Throws StoreError on failure.
  static std::optional<TaskSummary> Read(const StatusReader& reader, const AttemptSummary& attempt,
                                         StageKey stage, const std::vector<double>& quantiles);

  void Write(JsonWriter& json) const;

 private:
  std::vector<double> quantiles_;
  std::vector<QuantileValues> rows_;
};

// As an array of doubles, which is how Spark gives them.
void WriteQuantileValues(JsonWriter& json, const QuantileValues& values);

}  // namespace afterglow
