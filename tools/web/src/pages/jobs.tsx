import type { VNode } from "preact";

import { JobList } from "../components/entity_tables";
import { Facts, Fold } from "../components/layout";
import { RunTimeline } from "../components/run_timeline";
import { useResource } from "../lib/resource";
import { useRun } from "../lib/run";

function Scheduling(): VNode | null {
  const run = useRun();
  const { data } = useResource<{ sparkProperties: [string, string][] }>(run.spark("environment"));
  if (!data) return null;
  const settings = new Map(data.sparkProperties);
  const mode = settings.get("spark.scheduler.mode")?.toUpperCase();
  return (
    <Facts
      facts={[
        ["Scheduling mode", mode === "FAIR" ? <a href={run.page("stages/")}>FAIR</a> : mode],
        ["Master", settings.get("spark.master")],
        ["Deploy mode", settings.get("spark.submit.deployMode")],
        ["Queue", settings.get("spark.yarn.queue")],
      ]}
    />
  );
}

export function JobsPage(): VNode {
  return (
    <>
      <Scheduling />
      <Fold title="Timeline" name="timeline">
        <RunTimeline />
      </Fold>
      <JobList />
    </>
  );
}
