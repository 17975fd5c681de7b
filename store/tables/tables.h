#pragma once

// Every entity as a table. The command line, our REST rows, export, the pages' types and
// docs/reference/columns.md are loops over these. A table is built on first use, lives as long as
// the program and never changes, so any thread may use it.

#include "store/model/outcome.h"
#include "store/tables/column.h"

namespace afterglow {

// Where the duration of something unfinished ends: now, unless the attempt has ended or vanished.
Millis PresentOf(const AttemptSummary& attempt, Millis now);

// The executors that Spark lists, by ascending id. The driver's task time is the attempt's
// duration (up to `now` if unfinished), and its GC time is that of its whole JVM, if known.
std::vector<ExecutorData> ListExecutors(const StatusReader& reader, const AttemptSummary& attempt,
                                        Millis now);

// Spark logs a query's error only since 3.4. One that lacks it gets that of its first job to fail.
void TakeErrorFromJobs(const StatusReader& reader, SqlExecution& query);

namespace tables {

// The row lives until it returns. It returns whether it wants another.
using RowVisitor = std::function<bool(const Row&)>;

struct Table {
  std::string_view name;
  std::string_view meaning;  // Of one row.
  Columns columns;           // All of them, by their own names.

  // The views: the columns that each front shows, in its order and under its labels. A view is
  // empty if that front lacks the table.
  Columns command;
  Columns rest;
  Columns exported;

  // Visits one attempt's rows. Throws StoreError on failure.
  void (*scan)(const Source&, const RowVisitor&) = nullptr;
  std::string tags;          // Of the records that `scan` reads.
  bool is_totalled = false;  // It reads the catalogue's totals, and no records.
};

struct TaskRow {
  StageKey stage;
  const TaskData& task;
};

// Beside each is the type of its rows, if a caller may make them.
const Table& Applications();  // AttemptSummary
const Table& Jobs();          // JobData
const Table& Stages();        // StageData
const Table& Tasks();         // TaskRow
const Table& Executors();     // ExecutorData
const Table& Queries();       // SqlExecution
const Table& Operators();
const Table& StreamingRuns();  // StreamingRun
const Table& Batches();        // StreamingProgress
const Table& Settings();
const Table& AnomalyCounts();  // AnomalyCount
const Table& Findings();
const Table& Datasets();

std::vector<const Table*> AllTables();

// What each view shows of the columns that were released, as words with spaces between them:
//   name   alias=name   first..last (as they are declared)   word? (only on request)
// A column that no list names is new. Each view that exists shows it after the released ones, and
// the command line only on request. REST spells a name that has no alias in camel case.
struct Released {
  std::string command;
  std::string rest;
  std::string exported;
};

// The columns under the names that REST gives them.
Columns InCamelCase(Columns columns);

// Puts app_id and attempt_id before the columns, and fills the views.
Table MakeTable(Table table, const Released& released);

}  // namespace tables
}  // namespace afterglow
