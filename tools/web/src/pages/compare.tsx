import "./compare/compare.css";

import type { VNode } from "preact";

import { Empty, Loaded } from "../components/loaded";
import { useResource } from "../lib/resource";
import { param } from "../lib/router";
import { useRun } from "../lib/run";
import { Changes } from "./compare/changes";
import { baselineOf, nameOf, type Comparison, type JobRun } from "./compare/comparison";
import { JobRuns } from "./compare/job_runs";
import { Causes, Verdict } from "./compare/verdict";

const NO_BASELINE =
  "This job has no earlier successful run to compare with. Choose any other run below.";

function Compared({ runs }: { runs: JobRun[] }): VNode {
  const run = useRun();
  const baseline = param("baseline");
  const comparable =
    Boolean(baseline) ||
    runs.some((each) => each.outcome === "succeeded" && each.startTime < run.attempt.startTime);
  const resource = useResource<Comparison>(
    comparable ? run.own("compare", { baseline }) : undefined,
  );
  const comparison = resource.data;
  const absent = baseline
    ? `There is no application ${baseline} here, or none that you may see.`
    : NO_BASELINE;
  return (
    <>
      {comparable ? (
        <Loaded resource={resource} what="the comparison" absent={absent}>
          {(data) => (
            <div class="stack">
              <Verdict comparison={data} />
              <Causes causes={data.causes} />
            </div>
          )}
        </Loaded>
      ) : (
        <Empty>{NO_BASELINE}</Empty>
      )}
      <JobRuns runs={runs} baseline={comparison && nameOf(baselineOf(comparison))} />
      {comparison && <Changes comparison={comparison} />}
    </>
  );
}

export function ComparePage(): VNode {
  const runs = useResource<JobRun[]>(useRun().own("runs"));
  return (
    <Loaded resource={runs} what="the runs of this job">
      {(data) => <Compared runs={data} />}
    </Loaded>
  );
}
