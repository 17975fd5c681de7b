#pragma once

// Reads streaming runs and their progress. Every call throws StoreError on failure.

#include "store/status/status_reader.h"

namespace afterglow {

// Each with its parts joined, in the order in which the log first names them.
std::vector<StreamingRun> ListStreamingRuns(const StatusReader& reader);
std::optional<StreamingRun> FindStreamingRun(const StatusReader& reader, std::string_view run_id);

// The run's latest `limit` reports, in time order. The earlier ones cost nothing.
std::vector<StreamingProgress> LastProgress(const StatusReader& reader, std::string_view run_id,
                                            std::size_t limit);

// Calls `visit` with up to `limit` of the run's reports in time order, after skipping `offset`.
void ScanProgress(const StatusReader& reader, std::string_view run_id, std::int64_t offset,
                  std::int64_t limit, const std::function<void(const StreamingProgress&)>& visit);

}  // namespace afterglow
