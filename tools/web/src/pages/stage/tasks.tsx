// The table of a stage's tasks, which the server filters, sorts and pages.

import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";

import { Chips, SearchBox } from "../../components/filters";
import { Section } from "../../components/layout";
import { Loaded } from "../../components/loaded";
import { Status } from "../../components/status";
import { pagingOf, pagingParams, Table, type Column } from "../../components/table";
import { LogLinks, LongText } from "../../components/text";
import { counted, instant } from "../../lib/format";
import { useResource } from "../../lib/resource";
import { numberParam, param, setParams } from "../../lib/router";
import type { Rows } from "../../lib/rows";
import { useRun, type Run } from "../../lib/run";
import { METRICS } from "./metrics";
import {
  localityText,
  stageRoute,
  withTasks,
  type Accumulator,
  type Metrics,
  type Stage,
} from "./model";
import { MoreSwitch } from "./more_switch";

type Task = Rows["tasks"] & {
  metrics: Metrics;
  accumulatorUpdates: Accumulator[];
  partitionId?: number;
  resubmitted?: boolean;
};

interface TaskPage {
  total: number;
  statuses: Record<string, number>;
  resubmitted: number;
  rows: Task[];
}

const MORE = "columns";

function Updates({ of }: { of: Accumulator[] }): VNode {
  const text = of.map(({ id, name, update }) => `${name ?? id}: ${update ?? ""}`).join("\n");
  const isShort = of.length <= 1 && text.length <= 40;
  return <LongText text={text} headline={isShort ? undefined : counted(of.length, "update")} />;
}

function taskColumns(run: Run, stage: Stage, rows: Task[], sort: string): Column<Task>[] {
  const logs = new Map(stage.executors.map((each) => [each.id, each.logs]));
  const more = param(MORE) !== undefined;
  const any = (test: (task: Task) => unknown): boolean => rows.some(test);
  const columns: Column<Task>[] = [
    {
      title: "Task",
      sort: "id",
      kind: "number",
      cell: ({ id }) => <a href={withTasks({ task: id })}>{id}</a>,
    },
    { title: "Index", sort: "index", kind: "number", cell: (task) => task.index },
    {
      title: "Partition",
      sort: "partitionId",
      kind: "number",
      cell: (task) => task.partitionId,
      hidden: !any(
        ({ index, partitionId }) => partitionId !== undefined && (more || partitionId !== index),
      ),
    },
    {
      title: "Attempt",
      sort: "attempt",
      kind: "number",
      cell: (task) => `${task.attempt}${task.speculative ? " (speculative)" : ""}`,
      hidden: !more && !any((task) => task.attempt > 0),
    },
    {
      title: "Status",
      sort: "status",
      cell: (task) => <Status status={task.resubmitted ? "resubmitted" : task.status} />,
    },
    {
      title: "Executor",
      sort: "executorId",
      cell: ({ executorId }) => <a href={run.executorPage(executorId)}>{executorId}</a>,
    },
    { title: "Host", sort: "host", cell: (task) => task.host },
    {
      title: "Locality",
      sort: "locality",
      cell: (task) => localityText(task.locality),
      hidden: !more && Object.keys(stage.localities).length < 2,
    },
    { title: "Launched", sort: "launchTime", cell: (task) => instant(task.launchTime) },
    ...METRICS.map(({ name, title, format, main }): Column<Task> => ({
      title,
      sort: name,
      kind: "number",
      cell: (task) =>
        format(
          task.metrics[name] ?? (name === "duration" && task.status !== "RUNNING" ? 0 : undefined),
        ),
      hidden: !(main || more) || !(name in stage.metrics || any((task) => task.metrics[name])),
    })),
    {
      title: "Accumulators",
      cell: (task) => <Updates of={task.accumulatorUpdates} />,
      hidden: !any((task) => task.accumulatorUpdates.length > 0),
    },
    {
      title: "Logs",
      cell: (task) => <LogLinks logs={logs.get(task.executorId)} />,
      hidden: !any((task) => Object.keys(logs.get(task.executorId) ?? {}).length > 0),
    },
  ];
  const sorted = sort.replace(/^-/, "");
  return columns.map((column) => (column.sort === sorted ? { ...column, hidden: false } : column));
}

function ExecutorChoice({ stage }: { stage: Stage }): VNode | null {
  const chosen = param("executor") ?? "";
  if (stage.executors.length < 2 && !chosen) return null;
  const ids = stage.executors.map(({ id }) => id);
  return (
    <select
      aria-label="Executor"
      value={chosen}
      onChange={(event) => setParams({ executor: event.currentTarget.value, page: undefined })}
    >
      <option value="">All executors</option>
      {ids
        .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
        .map((id) => (
          <option key={id} value={id}>
            Executor {id}
          </option>
        ))}
    </select>
  );
}

export function Tasks({ stage }: { stage: Stage }): VNode {
  const run = useRun();
  const paging = pagingOf("", "id", 25);
  const task = numberParam("task");
  const status = param("status");
  const filters = {
    ...(status === "RESUBMITTED" ? { resubmitted: "true" } : { status }),
    executor: param("executor"),
    q: param("q"),
  };
  const list = useResource<TaskPage>(
    stageRoute(run, stage, "tasks", { ...pagingParams(paging), ...filters, task }),
  );
  const place = useRef<HTMLDivElement>(null);
  const shown = useRef("");
  // These are chosen by links from elsewhere on the page.
  const chosen = [task, filters.executor, status].join("");
  useEffect(() => {
    if (list.loading || chosen === shown.current) return;
    shown.current = chosen;
    place.current?.scrollIntoView({ block: "nearest" });
  }, [list.loading, chosen]);

  const controls = (
    <>
      {task === undefined ? (
        <>
          <Chips
            name="status"
            label="Status"
            counts={{ ...list.data?.statuses, RESUBMITTED: list.data?.resubmitted ?? 0 }}
          />
          <ExecutorChoice stage={stage} />
          <SearchBox name="q" label="Search id, host or error" />
        </>
      ) : (
        <button onClick={() => setParams({ task: undefined })}>Show all tasks</button>
      )}
      <MoreSwitch name={MORE} label="All columns" />
    </>
  );
  return (
    <div ref={place} class="stage-tasks">
      <Section title={task === undefined ? "Tasks" : `Task ${task}`} aside={controls}>
        <Loaded resource={list} what="the tasks">
          {({ rows, total }) => (
            <>
              <Table
                columns={taskColumns(run, stage, rows, paging.sort)}
                rows={rows}
                total={total}
                paging={paging}
                empty="No task of this stage attempt matches."
                below={({ error, cause }) =>
                  rows.length > 1 &&
                  error && (
                    <div class="bad">
                      <LongText text={error} headline={cause} />
                    </div>
                  )
                }
              />
              {rows.length === 1 && rows[0]?.error && (
                <pre class="wrap" tabIndex={0}>
                  {rows[0].error}
                </pre>
              )}
            </>
          )}
        </Loaded>
      </Section>
    </div>
  );
}
