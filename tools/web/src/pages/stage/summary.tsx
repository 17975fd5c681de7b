// What a stage is, what it belongs to, and how it went.

import type { VNode } from "preact";

import { TaskProgress } from "../../components/entity_tables";
import { Facts, Section, type Fact } from "../../components/layout";
import { Status } from "../../components/status";
import { IdLinks, LongText } from "../../components/text";
import { count, counted, duration, instant } from "../../lib/format";
import { useRun, type Run } from "../../lib/run";
import { METRICS } from "./metrics";
import { localityText, withTasks, type Stage } from "./model";

const countsText = (
  counts: Record<string, number>,
  text = (name: string): string => name,
): string =>
  Object.entries(counts)
    .map(([name, n]) => `${text(name)}: ${count(n)}`)
    .join(", ");

function progressFacts(stage: Stage): Fact[] {
  const { submissionTime: submitted, firstTaskLaunchTime: launched } = stage;
  const wait = submitted !== undefined && launched !== undefined ? launched - submitted : 0;
  return [
    ["Duration", stage.duration !== undefined && duration(stage.duration)],
    ["Tasks", <TaskProgress key="tasks" of={stage} />],
    ["Submitted", submitted !== undefined && instant(submitted)],
    ["First task after", wait > 0 && duration(wait)],
    ...METRICS.filter(({ name, main }) => main || name === "executorRunTime").map(
      ({ name, title, format }): Fact => [
        name === "executorRunTime" ? "Run time of all tasks" : title,
        name in stage.metrics && format(stage.metrics[name]),
      ],
    ),
  ];
}

function contextFacts(run: Run, stage: Stage): Fact[] {
  const { jobIds, parents, executionId: query, operators = [] } = stage;
  return [
    [
      jobIds.length > 1 ? "Jobs" : "Job",
      jobIds.length > 0 && <IdLinks ids={jobIds} to={(id) => run.jobPage(id)} />,
    ],
    [
      "Parent stages",
      parents.length > 0 && (
        <IdLinks
          ids={parents.map(({ id }) => id)}
          to={(id) => run.stagePage(id, parents.find((each) => each.id === id)?.attempt)}
        />
      ),
    ],
    ["Query", query !== undefined && <a href={run.queryPage(query)}>{query}</a>],
    [
      "Operators",
      query !== undefined && operators.length > 0 && (
        <span class="links stage-operators">
          {[...operators].reverse().map(({ nodeId, name }) => (
            <a key={nodeId} href={run.queryPage(query, nodeId)}>
              {name}
            </a>
          ))}
        </span>
      ),
    ],
    [
      "Pool",
      stage.pool !== "default" && (
        <a href={run.page("stages/pool/", { poolname: stage.pool })}>{stage.pool}</a>
      ),
    ],
    ["Locality", countsText(stage.localities, localityText)],
    ["Speculative tasks", stage.speculativeTasks],
    ["Killed", countsText(stage.killReasons)],
    ["Resource profile", stage.resourceProfileId > 0 && stage.resourceProfileId],
  ];
}

function Attempts({ stage }: { stage: Stage }): VNode {
  const run = useRun();
  if (stage.attempts.length === 1) return <Status status={stage.status} />;
  return (
    <nav class="stage-attempts" aria-label="Attempts of this stage">
      {stage.attempts.map(({ attempt, status }) => (
        <a
          key={attempt}
          href={run.stagePage(stage.id, attempt)}
          aria-current={attempt === stage.attempt ? "page" : undefined}
        >
          Attempt {attempt} <Status status={status} />
        </a>
      ))}
    </nav>
  );
}

export function Summary({ stage }: { stage: Stage }): VNode {
  const run = useRun();
  const { retriedAfter } = stage;
  const attempt = stage.attempts.length > 1 ? `, attempt ${stage.attempt}` : "";
  return (
    <Section title={`Stage ${stage.id}${attempt}`} aside={<Attempts stage={stage} />}>
      <div>
        {stage.description && <LongText text={stage.description} />}
        <p class={stage.description ? "wrap muted" : "wrap"}>{stage.name}</p>
      </div>
      {stage.failureReason && (
        <div class="problem stage-failure">
          <LongText text={stage.failureReason} headline={stage.cause} />
        </div>
      )}
      {retriedAfter && (
        <div>
          <p>
            This attempt runs only the partitions that were missing after{" "}
            <a href={run.stagePage(retriedAfter.id, retriedAfter.attempt)}>
              stage {retriedAfter.id}.{retriedAfter.attempt}
            </a>{" "}
            failed:
          </p>
          <LongText text={retriedAfter.failureReason ?? ""} />
        </div>
      )}
      {stage.resubmittedTasks > 0 && (
        <p>
          <a href={withTasks({ status: "RESUBMITTED" })}>
            {counted(stage.resubmittedTasks, "task")}
          </a>{" "}
          had succeeded on an executor that was then lost, and had to run again. Spark counts such
          tasks as failed.
        </p>
      )}
      <Facts facts={progressFacts(stage)} />
      <Facts facts={contextFacts(run, stage)} />
    </Section>
  );
}
