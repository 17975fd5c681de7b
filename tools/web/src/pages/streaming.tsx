import type { VNode } from "preact";

import { Chips, SearchBox } from "../components/filters";
import { Section } from "../components/layout";
import { Loaded } from "../components/loaded";
import { Status } from "../components/status";
import { LocalTable, numberColumn, pagingOf, textColumn, type Column } from "../components/table";
import { duration, instant } from "../lib/format";
import { useResource } from "../lib/resource";
import { param } from "../lib/router";
import { useRun, type Run } from "../lib/run";
import { matching } from "../lib/search";
import { lengthOf, statusOf, type StreamingRun } from "./streaming/progress";

function columns(run: Run): Column<StreamingRun>[] {
  const name = (stream: StreamingRun): VNode => (
    <>
      <a class="clip" href={run.page("StreamingQuery/statistics/", { id: stream.runId })}>
        {stream.name || "(no name)"}
      </a>
      <small class="clip muted">run {stream.runId}</small>
      {stream.exception && <small class="clip bad">{stream.exception.split("\n", 1)[0]}</small>}
    </>
  );
  return [
    { ...textColumn("Query", (stream) => stream.name, name), kind: "wide" },
    textColumn(
      "Status",
      (stream) => statusOf(run, stream),
      (stream) => <Status status={statusOf(run, stream)} />,
    ),
    numberColumn("Started", (stream) => stream.startTime, instant),
    numberColumn("Duration", lengthOf, duration),
    numberColumn("Batches", (stream) => stream.numBatches),
    numberColumn("Latest batch", (stream) => stream.lastProgress?.batchId),
    numberColumn("Input rows", (stream) => stream.numInputRows),
    numberColumn("Arriving rows/s", (stream) => stream.weightedInputRate),
    numberColumn("Processed rows/s", (stream) => stream.weightedProcessRate),
    numberColumn("Mean batch", (stream) => stream.avgBatchDuration, duration),
  ];
}

export function StreamingPage(): VNode {
  const run = useRun();
  const list = useResource<StreamingRun[]>(run.own("streaming"));
  const any = Boolean(list.data?.length);
  const found = matching(list.data ?? [], (stream) => [
    stream.name,
    stream.id,
    stream.runId,
    stream.exception,
  ]);
  const counts: Record<string, number> = {};
  for (const status of found.map((stream) => statusOf(run, stream)))
    counts[status] = (counts[status] ?? 0) + 1;
  const status = param("status");
  const filters = (
    <>
      <Chips name="status" label="Status" counts={counts} />
      <SearchBox name="q" label="Search streaming queries" />
    </>
  );
  return (
    <Section title="Streaming queries" aside={any && filters}>
      <Loaded resource={list} what="the streaming queries">
        {() => (
          <LocalTable
            columns={columns(run)}
            rows={found.filter((stream) => !status || statusOf(run, stream) === status)}
            id={(stream) => stream.runId}
            paging={pagingOf("", "-Started")}
            empty={
              any ? "No streaming query matches." : "The log shows no Structured Streaming query."
            }
          />
        )}
      </Loaded>
    </Section>
  );
}
