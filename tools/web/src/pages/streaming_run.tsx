import type { VNode } from "preact";
import { useEffect } from "preact/hooks";

import { Facts, Section } from "../components/layout";
import { Empty, Loaded } from "../components/loaded";
import { Status } from "../components/status";
import { pagingOf, Table, type Column } from "../components/table";
import { LongText } from "../components/text";
import { bytes, count, duration, instant } from "../lib/format";
import { useResource, type Resource } from "../lib/resource";
import { numberParam, param, setParams } from "../lib/router";
import { useRun } from "../lib/run";
import { ReportCharts } from "./streaming/charts";
import {
  lengthOf,
  outputRows,
  stateTotal,
  statusOf,
  watermarkGap,
  type Report,
  type StreamingRun,
} from "./streaming/progress";
import { ReportParts } from "./streaming/report";

const CHARTED_REPORTS = 1000;

interface StreamProps {
  stream: StreamingRun;
}

/** Up to `limit` reports that end before the one numbered `end`, oldest first. */
function useReports(
  stream: StreamingRun,
  end: number,
  limit: number,
): Resource<{ offset: number; progress: Report[] }> {
  const offset = Math.max(end - limit, 0);
  // The latest need no offset, so their address stays the same as the run grows.
  const range = end >= stream.numReports ? { limit } : { offset, limit: Math.max(end - offset, 0) };
  return useResource(useRun().own(`streaming/${encodeURIComponent(stream.runId)}/progress`, range));
}

function Summary({ stream }: StreamProps): VNode {
  return (
    <Section
      title={stream.name || "Streaming query"}
      aside={<Status status={statusOf(useRun(), stream)} />}
    >
      {stream.exception && (
        <div class="bad">
          <LongText text={stream.exception} />
        </div>
      )}
      <Facts
        facts={[
          ["Started", instant(stream.startTime)],
          ["Duration", duration(lengthOf(stream))],
          ["Batches", count(stream.numBatches)],
          ["Input rows", count(stream.numInputRows)],
          ["Arriving rows/s", count(stream.weightedInputRate)],
          ["Processed rows/s", count(stream.weightedProcessRate)],
          ["Mean batch", duration(stream.avgBatchDuration)],
          ["Error class", stream.errorClass],
          ["Query ID", stream.id],
          ["Run ID", stream.runId],
        ]}
      />
    </Section>
  );
}

function Charts({ stream }: StreamProps): VNode {
  const total = stream.numReports;
  // A zoom holds on to the reports that it was made in, however many more come.
  const isZoomed = param("zoom") !== undefined;
  const held = isZoomed ? numberParam("held") : undefined;
  const grows = statusOf(useRun(), stream) === "RUNNING";
  useEffect(() => {
    if (grows && isZoomed && held === undefined) setParams({ held: total }, true);
  }, [grows, isZoomed, held, total]);
  const end = Math.min(numberParam("until") || held || total, total);
  const reports = useReports(stream, end, CHARTED_REPORTS);
  const move = (to: number): void =>
    setParams({ until: to < total ? to : undefined, zoom: undefined, held: undefined });
  const controls = (
    <>
      {isZoomed ? (
        <button onClick={() => setParams({ zoom: undefined, held: undefined })}>Reset zoom</button>
      ) : (
        <span class="muted">Drag to zoom</span>
      )}
      {(total > CHARTED_REPORTS || end < total) && (
        <>
          <span class="muted">
            Reports {count(Math.max(end - CHARTED_REPORTS, 0) + 1)}–{count(end)} of {count(total)}
          </span>
          <button disabled={end <= CHARTED_REPORTS} onClick={() => move(end - CHARTED_REPORTS)}>
            Earlier
          </button>
          <button disabled={end === total} onClick={() => move(end + CHARTED_REPORTS)}>
            Later
          </button>
        </>
      )}
    </>
  );
  return (
    <Section title="Progress" aside={controls}>
      <Loaded resource={reports} what="the progress">
        {({ progress }) => <ReportCharts reports={progress} zoom="zoom" />}
      </Loaded>
    </Section>
  );
}

function batchColumns(reports: Report[]): Column<Report>[] {
  const figure = (
    title: string,
    value: (report: Report) => number | undefined,
    format = count,
  ): Column<Report> => ({
    title,
    kind: "number",
    cell: (report) => format(value(report)),
    hidden: reports.every((report) => value(report) === undefined),
  });
  return [
    { title: "Batch", cell: (report) => report.batchId },
    { title: "Started", cell: (report) => instant(report.timestamp) },
    figure("Duration", (report) => report.batchDuration, duration),
    figure("Input rows", (report) => report.numInputRows),
    figure("Output rows", outputRows),
    figure("Arriving rows/s", (report) => report.inputRowsPerSecond),
    figure("Processed rows/s", (report) => report.processedRowsPerSecond),
    figure("State rows", stateTotal("numRowsTotal")),
    figure("State memory", stateTotal("memoryUsedBytes"), bytes),
    figure("Watermark gap", watermarkGap, duration),
  ];
}

function Batches({ stream }: StreamProps): VNode {
  const paging = pagingOf("");
  const reports = useReports(stream, stream.numReports - paging.offset, paging.limit);
  return (
    <Section title="Batches">
      <Loaded resource={reports} what="the batches">
        {({ progress }) => (
          <Table
            columns={batchColumns(progress)}
            rows={[...progress].reverse()}
            total={stream.numReports}
            paging={paging}
            empty=""
          />
        )}
      </Loaded>
    </Section>
  );
}

function StreamDetails({ stream }: StreamProps): VNode {
  return (
    <>
      <Summary stream={stream} />
      {stream.lastProgress ? (
        <>
          <Charts stream={stream} />
          <ReportParts report={stream.lastProgress} />
          <Batches stream={stream} />
        </>
      ) : (
        <Empty>This run has reported no progress.</Empty>
      )}
    </>
  );
}

export function StreamingRunPage(): VNode {
  const run = useRun();
  const list = useResource<StreamingRun[]>(run.own("streaming"));
  const stream = list.data?.find(({ runId }) => runId === param("id"));
  return (
    <Loaded resource={list} what="the streaming query">
      {() =>
        stream ? (
          <StreamDetails stream={stream} />
        ) : (
          <Empty>
            There is no such run.{" "}
            <a href={run.page("StreamingQuery/")}>Show all streaming queries.</a>
          </Empty>
        )
      }
    </Loaded>
  );
}
