import type { VNode } from "preact";

import { StageList, StageProgress, TaskProgress, type JobRow } from "../components/entity_tables";
import { Facts, Fold, Section } from "../components/layout";
import { Empty, Loaded } from "../components/loaded";
import { OperationGraph } from "../components/operation_graph";
import { RunTimeline } from "../components/run_timeline";
import { Status } from "../components/status";
import { LongText } from "../components/text";
import { duration, instant } from "../lib/format";
import { useResource } from "../lib/resource";
import { numberParam } from "../lib/router";
import { useRun } from "../lib/run";

interface Job extends JobRow {
  failureReason?: string;
  tags: string[];
}

function Summary({ job }: { job: Job }): VNode {
  const run = useRun();
  const query = job.executionId;
  return (
    <Section title={`Job ${job.id}`} aside={<Status status={job.status} />}>
      {job.description && <LongText text={job.description} />}
      {job.failureReason && (
        <div class="bad">
          <LongText text={job.failureReason} headline={job.cause} />
        </div>
      )}
      <Facts
        facts={[
          ["Submitted", instant(job.submissionTime)],
          ["Duration", duration(job.duration)],
          ["Stages", <StageProgress key="stages" of={job} />],
          ["Tasks", <TaskProgress key="tasks" of={job} />],
          ["Query", query !== undefined && <a href={run.queryPage(query)}>Query {query}</a>],
          ["Call site", job.name],
          ["Group", job.group],
          ["Tags", job.tags.length > 0 && <LongText text={job.tags.join(", ")} />],
        ]}
      />
    </Section>
  );
}

export function JobPage(): VNode {
  const run = useRun();
  const id = numberParam("id");
  const found = useResource<Job>(id === undefined ? undefined : run.own(`jobs/${id}`));
  const list = <a href={run.page("jobs/")}>Show all jobs.</a>;
  if (id === undefined) return <Empty>The address names no job. {list}</Empty>;
  return (
    <Loaded
      resource={found}
      what="the job"
      absent={
        <>
          This application has no job {id}. {list}
        </>
      }
    >
      {(job) => (
        <>
          <Summary job={job} />
          <Section title="Timeline">
            <RunTimeline job={id} />
          </Section>
          <StageList where={{ job: id }} />
          <Fold title="Operations" name="graph">
            <OperationGraph job={id} />
          </Fold>
        </>
      )}
    </Loaded>
  );
}
