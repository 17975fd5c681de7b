import type { VNode } from "preact";

import { Chips, SearchBox } from "../../components/filters";
import { Section } from "../../components/layout";
import { Status } from "../../components/status";
import {
  LocalTable,
  numberColumn,
  pagingOf,
  textColumn,
  type Column,
} from "../../components/table";
import { IdLinks, LogLinks } from "../../components/text";
import { bytes, count, instant, sparkDate, unlessZero } from "../../lib/format";
import { param, setParams } from "../../lib/router";
import { useRun, type Run } from "../../lib/run";
import { matching } from "../../lib/search";
import { resourcesOf, stateOf, type Executor } from "./executor";
import { FIGURES } from "./figures";

const STORAGE_FIELDS: string[] = ["rddBlocks", "memoryUsed", "maxMemory", "diskUsed"];
const PEAKS = {
  "Peak heap": "JVMHeapMemory",
  "Peak off-heap": "JVMOffHeapMemory",
  "Peak execution": "OnHeapExecutionMemory",
  "Peak storage": "OnHeapStorageMemory",
  "Peak direct": "DirectPoolMemory",
  "Peak Python": "ProcessTreePythonRSSMemory",
};

/** Hidden if it would be empty in all of `rows`. */
function unlessEmpty<Row>(rows: Row[], column: Column<Row>): Column<Row> {
  return { ...column, hidden: !rows.some((row) => column.value?.(row)) };
}

function figureColumn<Row>(
  title: string,
  value: (row: Row) => number | undefined,
  format = count,
): Column<Row> {
  const cell = (row: Row): VNode => (
    <span class={title === "Failed" && value(row) ? "bad" : undefined}>
      {unlessZero(format, value(row))}
    </span>
  );
  return { ...numberColumn(title, value), cell };
}

export function ExecutorSummary({ executors }: { executors: Executor[] }): VNode {
  type Group = [name: string, members: Executor[]];
  const groups: Group[] = [
    ["Active", executors.filter((each) => each.isActive)],
    ["Dead", executors.filter((each) => !each.isActive)],
    ["All", executors],
  ];
  const total = (
    title: string,
    value: (each: Executor) => number,
    format = count,
  ): Column<Group> => ({
    ...unlessEmpty(
      groups,
      figureColumn<Group>(
        title,
        ([, members]) => members.reduce((sum, each) => sum + value(each), 0),
        format,
      ),
    ),
    sort: undefined,
  });
  const columns: Column<Group>[] = [
    {
      title: "Executors",
      cell: ([name, members]) => (
        <strong>
          {name} ({count(members.length)})
        </strong>
      ),
    },
    total("Excluded", (each) => Number(each.isExcluded)),
    ...FIGURES.map(([title, field, format]) => total(title, (each) => each[field], format)),
  ];
  return (
    <Section
      title="Summary"
      aside={<small class="muted">The driver's task time is its uptime</small>}
    >
      <LocalTable columns={columns} rows={groups} paging={pagingOf("summary-")} empty="" />
    </Section>
  );
}

function nameColumn(run: Run): Column<Executor> {
  const cell = ({ id, hostPort, removeReason, excludedInStages }: Executor): VNode => (
    <>
      <span class="clip" title={hostPort}>
        <a href={run.executorPage(id)}>{id === "driver" ? "Driver" : `Executor ${id}`}</a>{" "}
        <span class="muted">{hostPort}</span>
      </span>
      {removeReason && (
        <small class="clip warn" title={removeReason}>
          {removeReason}
        </small>
      )}
      {excludedInStages.length > 0 && (
        <small class="clip warn">
          Excluded in stages{" "}
          <IdLinks ids={excludedInStages} to={(stage) => run.stagePage(stage)} most={5} />
        </small>
      )}
    </>
  );
  // The driver sorts first.
  return { ...textColumn("Executor", ({ id }) => (id === "driver" ? "" : id), cell), kind: "wide" };
}

function FailedTasks({ of: { id, failedTasks } }: { of: Executor }): VNode {
  const run = useRun();
  if (failedTasks === 0) return <>{count(undefined)}</>;
  return (
    <a class="bad" href={run.page("stages/", { failedOn: id })}>
      {count(failedTasks)}
    </a>
  );
}

function figureColumns(storage: boolean): Column<Executor>[] {
  return FIGURES.filter(([, field]) => STORAGE_FIELDS.includes(field) === storage).map(
    ([title, field, format]) => ({
      ...figureColumn<Executor>(title, (each) => each[field], format),
      ...(field === "failedTasks" && { cell: (each: Executor) => <FailedTasks of={each} /> }),
    }),
  );
}

function timeColumn(title: string, field: "addTime" | "removeTime"): Column<Executor> {
  return numberColumn(title, (each) => sparkDate(each[field]), instant);
}

/** All the columns would not fit on a screen, so they come in sets. */
const COLUMN_SETS: Record<string, Column<Executor>[]> = {
  Work: figureColumns(false),
  Memory: [
    ...figureColumns(true),
    ...Object.entries(PEAKS).map(([title, name]) =>
      figureColumn<Executor>(title, (each) => each.peakMemoryMetrics?.[name], bytes),
    ),
  ],
  Lifetime: [
    timeColumn("Added", "addTime"),
    timeColumn("Removed", "removeTime"),
    textColumn("Resources", resourcesOf),
    numberColumn("Resource profile", (each) => each.resourceProfileId),
  ],
};

export function ExecutorTable({ executors }: { executors: Executor[] }): VNode {
  const run = useRun();
  const found = matching(executors, (each) => [
    each.id,
    each.hostPort,
    each.removeReason,
    resourcesOf(each),
  ]);
  const counts = { active: 0, excluded: 0, dead: 0 };
  for (const each of found) counts[stateOf(each)] += 1;
  const status = param("status");
  const set = Object.keys(COLUMN_SETS).find((name) => name === param("columns")) ?? "Work";
  const columns: Column<Executor>[] = [
    nameColumn(run),
    textColumn("Status", stateOf, (each) => <Status status={stateOf(each)} />),
    ...(COLUMN_SETS[set] ?? []).map((column) => unlessEmpty(executors, column)),
    {
      title: "Logs",
      cell: (each) => <LogLinks logs={each.executorLogs} />,
      hidden: executors.every((each) => Object.keys(each.executorLogs).length === 0),
    },
  ];
  const controls = (
    <>
      <label class="muted">
        Columns{" "}
        <select value={set} onChange={(event) => setParams({ columns: event.currentTarget.value })}>
          {Object.keys(COLUMN_SETS).map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      </label>
      <Chips name="status" label="Status" counts={counts} />
      <SearchBox name="q" label="Search executors" />
    </>
  );
  return (
    <Section title="Executors" aside={controls}>
      <LocalTable
        columns={columns}
        rows={found.filter((each) => !status || stateOf(each) === status)}
        id={(each) => each.id}
        paging={pagingOf("", "Executor")}
        empty={executors.length > 0 ? "No executor matches." : "The log names no executor."}
      />
    </Section>
  );
}
