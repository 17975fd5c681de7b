import type { VNode } from "preact";

import { Section } from "../components/layout";
import { Empty, Loaded } from "../components/loaded";
import { LocalTable, numberColumn, pagingOf, textColumn, type Column } from "../components/table";
import { LogLinks } from "../components/text";
import { instant, sparkDate } from "../lib/format";
import { useResource } from "../lib/resource";
import { param } from "../lib/router";
import { useRun } from "../lib/run";
import { ExecutorDetails } from "./executors/details";
import type { Executor } from "./executors/executor";
import { ExecutorSummary, ExecutorTable } from "./executors/tables";

interface Process extends Pick<Executor, "id" | "hostPort" | "totalCores" | "addTime"> {
  processLogs: Record<string, string>;
}

const PROCESS_COLUMNS: Column<Process>[] = [
  textColumn("Process", (process) => process.id),
  textColumn("Address", (process) => process.hostPort),
  numberColumn("Cores", (process) => process.totalCores),
  numberColumn("Added", (process) => sparkDate(process.addTime), instant),
  { title: "Logs", cell: (process) => <LogLinks logs={process.processLogs} /> },
];

/** Such as YARN's application master. Most applications have none. */
function Processes(): VNode | null {
  const processes = useResource<Process[]>(useRun().spark("allmiscellaneousprocess"));
  if (!processes.error && !processes.data?.length) return null;
  return (
    <Section title="Miscellaneous processes">
      <Loaded resource={processes} what="the processes">
        {(rows) => (
          <LocalTable
            columns={PROCESS_COLUMNS}
            rows={rows}
            paging={pagingOf("process-")}
            empty=""
          />
        )}
      </Loaded>
    </Section>
  );
}

export function ExecutorsPage(): VNode {
  const list = useResource<Executor[]>(useRun().spark("allexecutors"));
  const id = param("id");
  const chosen = list.data?.find((executor) => executor.id === id);
  return (
    <>
      <Loaded resource={list} what="the executors">
        {(executors) => (
          <>
            {chosen ? (
              <ExecutorDetails executor={chosen} />
            ) : (
              id && <Empty>There is no executor {id}.</Empty>
            )}
            {executors.length > 0 && <ExecutorSummary executors={executors} />}
            <ExecutorTable executors={executors} />
          </>
        )}
      </Loaded>
      <Processes />
    </>
  );
}
