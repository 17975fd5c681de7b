import type { VNode } from "preact";

import { Facts, Section, type Fact } from "../../components/layout";
import { Status } from "../../components/status";
import { IdLinks, LogLinks, LongText } from "../../components/text";
import { bytes, count, duration, instant, sparkDate } from "../../lib/format";
import { setParams } from "../../lib/router";
import { useRun } from "../../lib/run";
import { resourcesOf, stateOf, type Executor } from "./executor";
import { FIGURES } from "./figures";

function peakFacts({ peakMemoryMetrics: peaks = {} }: Executor): Fact[] {
  return Object.entries(peaks).map(([name, value]) => {
    const format = name.endsWith("Time") ? duration : name.endsWith("Count") ? count : bytes;
    return [name, value > 0 && format(value)];
  });
}

function storageFacts({ memoryMetrics: memory }: Executor): Fact[] {
  if (!memory) return [];
  return (["On", "Off"] as const).map((side) => {
    const [used, total] = [
      memory[`used${side}HeapStorageMemory`],
      memory[`total${side}HeapStorageMemory`],
    ];
    return [`${side}-heap storage`, total > 0 && `${bytes(used)} of ${bytes(total)}`];
  });
}

function FactGroup({ title, facts }: { title: string; facts: Fact[] }): VNode | null {
  if (!facts.some(([, value]) => value)) return null;
  return (
    <div>
      <h3>{title}</h3>
      <Facts facts={facts} />
    </div>
  );
}

export function ExecutorDetails({ executor }: { executor: Executor }): VNode {
  const run = useRun();
  const { id, removeTime, removeReason, excludedInStages, executorLogs } = executor;
  const close = <button onClick={() => setParams({ id: undefined })}>Close</button>;
  const excludedIn = (
    <IdLinks ids={excludedInStages} to={(stage) => run.stagePage(stage)} most={50} />
  );
  return (
    <Section title={id === "driver" ? "Driver" : `Executor ${id}`} aside={close}>
      <Facts
        facts={[
          ["Status", <Status status={stateOf(executor)} />],
          ["Address", executor.hostPort],
          ["Added", instant(sparkDate(executor.addTime))],
          ["Removed", removeTime && instant(sparkDate(removeTime))],
          ["Excluded", executor.isExcluded && "From the application"],
          ["Excluded in stages", excludedInStages.length > 0 && excludedIn],
          ["Task slots", count(executor.maxTasks)],
          ["Resources", resourcesOf(executor)],
          ["Resource profile", executor.resourceProfileId],
          ["Logs", Object.keys(executorLogs).length > 0 && <LogLinks logs={executorLogs} />],
        ]}
      />
      {removeReason && (
        <div>
          <h3>Why it was removed</h3>
          <LongText text={removeReason} />
        </div>
      )}
      <FactGroup
        title="Work and storage"
        facts={[
          ...FIGURES.map(([title, field, format]): Fact => [
            title,
            executor[field] !== 0 && format(executor[field]),
          ]),
          ...storageFacts(executor),
        ]}
      />
      <FactGroup title="Peak memory and GC" facts={peakFacts(executor)} />
      <FactGroup title="Attributes" facts={Object.entries(executor.attributes)} />
    </Section>
  );
}
