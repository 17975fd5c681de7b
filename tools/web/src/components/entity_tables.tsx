// The tables of jobs, stages and queries, which several pages show. The server sorts and pages them.

import type { VNode } from "preact";

import { briefError, bytes, duration, instant, unlessZero } from "../lib/format";
import { useResource } from "../lib/resource";
import { param, type Params } from "../lib/router";
import type { Rows } from "../lib/rows";
import { useRun, type Run } from "../lib/run";
import { Chips, SearchBox } from "./filters";
import { Section } from "./layout";
import { Loaded } from "./loaded";
import { Progress, Status } from "./status";
import { pagingOf, pagingParams, Table, type Column } from "./table";
import { IdLinks } from "./text";

export type JobRow = Rows["jobs"];
export type StageRow = Rows["stages"];
export type QueryRow = Rows["queries"];

type EntityRow = (JobRow | StageRow | QueryRow) & { description?: string };
type TaskCounts = (JobRow | StageRow) & { skippedTasks?: number; resubmittedTasks?: number };

export function TaskProgress({ of }: { of: TaskCounts }): VNode {
  return (
    <Progress
      total={of.numTasks - (of.skippedTasks ?? 0)}
      done={of.completedTasks}
      running={of.activeTasks}
      failed={of.failedTasks - (of.resubmittedTasks ?? 0)}
      resubmitted={of.resubmittedTasks}
      killed={of.killedTasks}
      skipped={of.skippedTasks}
    />
  );
}

export function StageProgress({ of }: { of: JobRow }): VNode {
  return (
    <Progress
      total={of.numStages - of.skippedStages}
      done={of.completedStages}
      failed={of.failedStages}
      skipped={of.skippedStages}
    />
  );
}

function commonColumns<Row extends EntityRow>(
  to: (row: Row) => string,
  notes: (row: Row) => (string | false | undefined)[],
  id: (row: Row) => string | number = (row) => row.id,
): Column<Row>[] {
  const name = (row: Row): VNode => (
    <>
      <a href={to(row)} class="clip" title={row.description ?? row.name}>
        {row.description || row.name || "(no description)"}
      </a>
      <small class="clip muted">
        {[row.description && row.name, ...notes(row)].filter(Boolean).join(" · ")}
      </small>
      {row.cause && (
        <small class="clip bad" title={row.cause}>
          {briefError(row.cause)}
        </small>
      )}
    </>
  );
  return [
    { title: "ID", sort: "id", kind: "number", cell: (row) => <a href={to(row)}>{id(row)}</a> },
    { title: "Description", sort: "name", kind: "wide", cell: name },
    { title: "Status", sort: "status", cell: (row) => <Status status={row.status} /> },
    { title: "Submitted", sort: "submissionTime", cell: (row) => instant(row.submissionTime) },
    { title: "Duration", sort: "duration", kind: "number", cell: (row) => duration(row.duration) },
  ];
}

function jobColumns(run: Run): Column<JobRow>[] {
  return [
    ...commonColumns<JobRow>(
      (job) => run.jobPage(job.id),
      (job) => [job.group && `group ${job.group}`],
    ),
    {
      title: "Query",
      sort: "executionId",
      kind: "number",
      cell: ({ executionId: id }) => id !== undefined && <a href={run.queryPage(id)}>{id}</a>,
    },
    { title: "Stages", sort: "numStages", cell: (job) => <StageProgress of={job} /> },
    { title: "Tasks", sort: "numTasks", cell: (job) => <TaskProgress of={job} /> },
  ];
}

function stageColumns(run: Run, rows: StageRow[]): Column<StageRow>[] {
  const size = (
    title: string,
    field: keyof StageRow & `${string}Bytes${string}`,
  ): Column<StageRow> => ({
    title,
    sort: field,
    kind: "number",
    cell: (stage) => unlessZero(bytes, stage[field]),
    hidden: field !== "inputBytes" && rows.length < 50 && rows.every((stage) => stage[field] === 0),
  });
  return [
    ...commonColumns<StageRow>(
      (stage) => run.stagePage(stage.id, stage.attempt, { executor: param("failedOn") }),
      (stage) => [
        stage.attempt > 0 && `retry ${stage.attempt}`,
        stage.pool !== "default" && `pool ${stage.pool}`,
      ],
      (stage) => (stage.attempt > 0 ? `${stage.id}.${stage.attempt}` : stage.id),
    ),
    { title: "Tasks", sort: "numTasks", cell: (stage) => <TaskProgress of={stage} /> },
    size("Input", "inputBytes"),
    size("Output", "outputBytes"),
    size("Shuffle read", "shuffleReadBytes"),
    size("Shuffle write", "shuffleWriteBytes"),
    size("Spill", "diskBytesSpilled"),
  ];
}

function queryColumns(run: Run): Column<QueryRow>[] {
  return [
    ...commonColumns<QueryRow>(
      (query) => run.queryPage(query.id),
      (query) => [query.rootId !== query.id && `part of query ${query.rootId}`],
    ),
    {
      title: "Jobs",
      cell: (query) => <IdLinks ids={query.jobIds} to={(id) => run.jobPage(id)} most={5} />,
    },
  ];
}

interface ListProps {
  title?: string;
  /** Parameters of the route that narrow the list. */
  where?: Params;
  /** Of its parameters in the address. */
  prefix?: string;
}

interface ListOf<Row> extends ListProps {
  route: string;
  noun: string;
  title: string;
  columns: (run: Run, rows: Row[]) => Column<Row>[];
}

function EntityList<Row>({ route, noun, title, columns, where, prefix = "" }: ListOf<Row>): VNode {
  const run = useRun();
  const paging = pagingOf(prefix, "-id");
  const [q, status, page] = [`${prefix}q`, `${prefix}status`, `${prefix}page`];
  const list = useResource<{ total: number; statuses: Record<string, number>; rows: Row[] }>(
    run.own(route, { ...where, ...pagingParams(paging), q: param(q), status: param(status) }),
  );
  const filters = (
    <>
      <Chips name={status} page={page} label="Status" counts={list.data?.statuses ?? {}} />
      <SearchBox name={q} page={page} label={`Search ${noun}`} />
    </>
  );
  const empty = param(q) || param(status) ? `No ${noun} match.` : `There are no ${noun} here.`;
  return (
    <Section title={title} aside={filters}>
      <Loaded resource={list} what={`the ${noun}`}>
        {({ rows, total }) => (
          <Table
            columns={columns(run, rows)}
            rows={rows}
            total={total}
            paging={paging}
            empty={empty}
          />
        )}
      </Loaded>
    </Section>
  );
}

export const JobList = (props: ListProps): VNode => (
  <EntityList title="Jobs" route="jobs" noun="jobs" columns={jobColumns} {...props} />
);
export const StageList = (props: ListProps): VNode => (
  <EntityList title="Stages" route="stages" noun="stages" columns={stageColumns} {...props} />
);
export const QueryList = (props: ListProps): VNode => (
  <EntityList title="Queries" route="sql" noun="queries" columns={queryColumns} {...props} />
);
