#pragma once

#include <list>
#include <set>

#include "tools/api/export/export_tables.h"
#include "tools/history/history_provider.h"

namespace afterglow {

// Streams tables to sinks, attempt by attempt. All tables see the same moment of an attempt. What
// a sink throws passes through, and must not be a StoreError. Use from one thread at a time.
class Exporter {
 public:
  Exporter(ExportFormat format, Millis now) : format_(format), now_(now) {}

  // Call before any attempt is exported.
  void AddTable(ExportTable table, Sink sink);

  // Throws StoreError; for a failed checksum, before any row of the attempt is written.
  void Export(const AttemptSummary& attempt, const StatusReader& reader);
  // Every attempt, in order of application id. Tells `report` of each that cannot be read, and
  // goes on. Holds one attempt open at a time, and none for the table of applications.
  void ExportAll(HistoryProvider& history, const std::function<void(const std::string&)>& report);

  // Hands the last rows to the sinks.
  void Finish();

 private:
  struct Output {
    Output(ExportTable table, ExportFormat format, Sink sink)
        : definition(DefinitionOf(table)), rows(format, std::move(sink)) {}
    ExportTableDef definition;
    RowWriter rows;
  };

  void WriteRows(const AttemptSummary& attempt, const StatusReader* reader);

  ExportFormat format_;
  Millis now_;
  std::list<Output> outputs_;
  std::set<char> tags_;  // Of the records that any output reads.
};

}  // namespace afterglow
