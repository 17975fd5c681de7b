// Runs with their totals, for the pages about many runs.

import type { VNode } from "preact";

import { jobPage } from "../lib/fleet";
import { briefError, decimal, duration, instant, percent } from "../lib/format";
import { pageOf, type Attempt } from "../lib/run";
import { Status } from "./status";
import { LocalTable, numberColumn, pagingOf, textColumn, type Column } from "./table";

/** A link to the run, above what it failed on and what the store lacks of it. */
export function RunName({ row, withId }: { row: Attempt; withId?: boolean }): VNode {
  return (
    <>
      <a class="clip" href={pageOf(row)} title={row.name}>
        {row.name || row.id}
      </a>
      {withId && <small class="clip muted">{row.id}</small>}
      {row.cause && (
        <small class="clip bad" title={row.cause}>
          {briefError(row.cause)}
        </small>
      )}
      {row.missing && (
        <small class="clip bad" title={row.missing}>
          {row.missing}
        </small>
      )}
    </>
  );
}

const COLUMNS: Column<Attempt>[] = [
  {
    ...textColumn<Attempt>("Run", (row) => row.name),
    kind: "wide",
    cell: (row) => <RunName row={row} />,
  },
  textColumn(
    "Job",
    (row) => row.job,
    (row) => row.job && <a href={jobPage(row.job)}>{row.job}</a>,
  ),
  textColumn(
    "Outcome",
    (row) => row.outcome,
    (row) => <Status status={row.outcome} />,
  ),
  textColumn("User", (row) => row.user),
  { ...numberColumn<Attempt>("Started", (row) => row.startTime, instant), kind: undefined },
  numberColumn("Duration", (row) => row.duration, duration),
  numberColumn("Core-hours", (row) => row.coreHours, decimal),
  {
    title: "Busy",
    kind: "number",
    cell: (row) => percent(row.busyCoreHours ?? 0, row.coreHours ?? 0),
  },
  numberColumn("GB-hours", (row) => row.memoryGbHours, decimal),
];

export function RunTable({ runs, ofOneJob }: { runs: Attempt[]; ofOneJob?: boolean }): VNode {
  const columns = COLUMNS.filter(({ title }) => !ofOneJob || title !== "Job");
  return (
    <LocalTable
      columns={columns}
      rows={runs}
      paging={pagingOf("run-")}
      empty="There is no such run."
    />
  );
}
