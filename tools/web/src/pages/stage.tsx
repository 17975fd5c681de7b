import "./stage/stage.css";

import type { VNode } from "preact";
import { useRef } from "preact/hooks";

import { Fold, Section } from "../components/layout";
import { Empty, Loaded } from "../components/loaded";
import { OperationGraph } from "../components/operation_graph";
import { LocalTable, pagingOf, textColumn, type Column } from "../components/table";
import { LongText } from "../components/text";
import { useResource } from "../lib/resource";
import { numberParam } from "../lib/router";
import { useRun } from "../lib/run";
import { Distributions } from "./stage/distributions";
import { ExecutorTotals } from "./stage/executor_totals";
import { StageFindings } from "./stage/findings";
import type { Accumulator, Stage } from "./stage/model";
import { Summary } from "./stage/summary";
import { TaskTimeline } from "./stage/task_timeline";
import { Tasks } from "./stage/tasks";

const ACCUMULATOR_COLUMNS: Column<Accumulator>[] = [
  textColumn("Name", ({ id, name }) => name ?? `#${id}`),
  { title: "Value", kind: "wide", cell: ({ value }) => <LongText text={value ?? ""} /> },
];

const WHY_NO_TASKS: Record<string, string> = {
  SKIPPED: "This stage was skipped: its job did not need it to run.",
  PENDING: "This stage has not been submitted.",
};

function NoTasks({ stage: { status, failedJobId: job } }: { stage: Stage }): VNode {
  const run = useRun();
  if (job === undefined)
    return <Empty>{WHY_NO_TASKS[status] ?? "No task of this stage has started."}</Empty>;
  return (
    <Empty>
      This stage never ran, because <a href={run.jobPage(job)}>job {job}</a> failed first.
    </Empty>
  );
}

function StageView({ stage }: { stage: Stage }): VNode {
  const hasTasks = stage.executors.length > 0 || stage.firstTaskLaunchTime !== undefined;
  const oneTask = numberParam("task") !== undefined;
  return (
    <>
      <Summary stage={stage} />
      {hasTasks ? (
        <>
          {oneTask && <Tasks key="tasks" stage={stage} />}
          <StageFindings stage={stage} />
          <Distributions stage={stage} />
          <TaskTimeline stage={stage} />
          <ExecutorTotals stage={stage} />
          {!oneTask && <Tasks key="tasks" stage={stage} />}
        </>
      ) : (
        <NoTasks stage={stage} />
      )}
      {stage.accumulatorUpdates.length > 0 && (
        <Section title="Accumulators">
          <LocalTable
            columns={ACCUMULATOR_COLUMNS}
            rows={stage.accumulatorUpdates}
            paging={pagingOf("accumulators.", "Name", 20)}
            empty=""
          />
        </Section>
      )}
      <Fold title="Operation graph" name="graph">
        <OperationGraph stage={stage.id} />
      </Fold>
      {stage.details && (
        <Fold title="Call stack" name="stack">
          <pre tabIndex={0}>{stage.details}</pre>
        </Fold>
      )}
    </>
  );
}

export function StagePage(): VNode {
  const run = useRun();
  const id = numberParam("id");
  // The page stays on its attempt when a newer one begins.
  const shown = useRef<number>();
  const found = useResource<Stage>(
    id === undefined
      ? undefined
      : run.own(`stages/${id}`, { attempt: numberParam("attempt") ?? shown.current }),
  );
  if (run.attempt.outcome === "running") shown.current ??= found.data?.attempt;
  const absent = (
    <>
      This application has no such stage or attempt.{" "}
      <a href={run.page("stages/")}>Show all stages.</a>
    </>
  );
  if (id === undefined) return <Empty>{absent}</Empty>;
  return (
    <Loaded resource={found} what="the stage" absent={absent}>
      {(stage) => <StageView key={stage.attempt} stage={stage} />}
    </Loaded>
  );
}
