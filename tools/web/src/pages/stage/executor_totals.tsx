import type { VNode } from "preact";

import { Section } from "../../components/layout";
import { Status } from "../../components/status";
import {
  LocalTable,
  numberColumn,
  pagingOf,
  textColumn,
  type Column,
} from "../../components/table";
import { LogLinks } from "../../components/text";
import { bytes, count, duration } from "../../lib/format";
import { param } from "../../lib/router";
import { useRun, type Run } from "../../lib/run";
import { METRICS } from "./metrics";
import { withTasks, type Stage, type StageExecutor } from "./model";
import { MoreSwitch } from "./more_switch";

const MORE = "executors.columns";

function executorColumns(run: Run, stage: Stage): Column<StageExecutor>[] {
  const { executors } = stage;
  const more = param(MORE) !== undefined;
  const tasks = (
    title: string,
    status: string,
    of: (executor: StageExecutor) => number,
  ): Column<StageExecutor> => ({
    ...numberColumn(title, of),
    cell: (each) =>
      of(each) > 0 ? (
        <a href={withTasks({ executor: each.id, status })}>{count(of(each))}</a>
      ) : (
        count(undefined)
      ),
    hidden: !executors.some(of),
  });
  const peaks = new Set(more ? executors.flatMap((each) => Object.keys(each.peaks)) : []);
  return [
    textColumn<StageExecutor>(
      "Executor",
      ({ id }) => id,
      ({ id, excluded }) => (
        <>
          <a href={run.executorPage(id)}>{id}</a> {excluded && <Status status="excluded" />}
        </>
      ),
    ),
    textColumn("Address", (each) => each.hostPort),
    numberColumn("Task time", (each) => each.taskTime, duration),
    tasks("Succeeded", "SUCCESS", (each) => each.completedTasks),
    tasks("Running", "RUNNING", (each) => each.activeTasks),
    tasks("Failed", "FAILED", (each) => each.failedTasks - each.resubmittedTasks),
    tasks("Resubmitted", "RESUBMITTED", (each) => each.resubmittedTasks),
    tasks("Killed", "KILLED", (each) => each.killedTasks),
    ...METRICS.filter(({ name, main }) => name in stage.metrics && (main || more)).map(
      ({ name, title, format }) =>
        numberColumn<StageExecutor>(title, (each) => each.metrics[name], format),
    ),
    ...[...peaks].map((name) =>
      numberColumn<StageExecutor>(
        `Peak ${name}`,
        (each) => each.peaks[name],
        name.endsWith("Memory") ? bytes : name.endsWith("Time") ? duration : count,
      ),
    ),
    {
      title: "Logs",
      cell: ({ logs }) => <LogLinks logs={logs} />,
      hidden: executors.every(({ logs }) => Object.keys(logs).length === 0),
    },
  ];
}

export function ExecutorTotals({ stage }: { stage: Stage }): VNode {
  return (
    <Section title="Totals by executor" aside={<MoreSwitch name={MORE} label="All columns" />}>
      <LocalTable
        columns={executorColumns(useRun(), stage)}
        rows={stage.executors}
        paging={pagingOf("executors.", "-Task time", 10)}
        empty="No executor has run a task of this stage."
      />
    </Section>
  );
}
