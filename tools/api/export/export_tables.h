#pragma once

// The exported tables: their columns, and where their rows come from.

#include "store/status/status_reader.h"
#include "tools/api/export/row_writer.h"

namespace afterglow {

enum class ExportTable : std::uint8_t {
  kApplications,
  kJobs,
  kStages,
  kTasks,
  kExecutors,
  kQueries,
  kOperators
};
template <>
inline constexpr auto kEnumNames<ExportTable> = std::to_array<std::string_view>(
    {"applications", "jobs", "stages", "tasks", "executors", "queries", "operators"});

struct ExportSource {
  const AttemptSummary& attempt;
  const StatusReader* reader = nullptr;  // May be null for a table with no `tags`.
  Millis now = 0;
};

struct ExportTableDef {
  std::string tags;  // Of the records that its rows are made from.
  void (*write_header)(RowWriter&) = nullptr;
  void (*write_rows)(RowWriter&, const ExportSource&) = nullptr;  // Throws StoreError.
};

ExportTableDef DefinitionOf(ExportTable table);

}  // namespace afterglow
