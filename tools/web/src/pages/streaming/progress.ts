// What the `streaming` routes answer.

import type { Rows } from "../../lib/rows";
import type { Run } from "../../lib/run";

type Batch = Rows["batches"];
type Input = Pick<Batch, "numInputRows" | "inputRowsPerSecond" | "processedRowsPerSecond">;

export interface StateOperator {
  operatorName: string;
  numRowsTotal: number;
  numRowsUpdated: number;
  numRowsRemoved: number;
  numRowsDroppedByWatermark: number;
  memoryUsedBytes: number;
  allUpdatesTimeMs: number;
  allRemovalsTimeMs: number;
  commitTimeMs: number;
  customMetrics: Record<string, number>;
}

export interface Source extends Input {
  description: string;
  startOffset?: string;
  endOffset?: string;
  latestOffset?: string;
  metrics: Record<string, string>;
}

export interface Report extends Batch {
  durationMs: Record<string, number>;
  eventTime: { watermark?: number };
  stateOperators: StateOperator[];
  sources: Source[];
  sink: { description: string; numOutputRows?: number; metrics: Record<string, string> };
}

export type StreamingRun = Rows["streaming_runs"] & { lastProgress?: Report };

/** A stream whose end was never logged runs only as long as its application does. */
export function statusOf({ attempt: { outcome } }: Run, { status }: StreamingRun): string {
  if (status !== "RUNNING" || outcome === "running") return status;
  return outcome === "vanished" ? "VANISHED" : "UNFINISHED";
}

/** Up to its end or, while it runs, its latest report. */
export function lengthOf({ startTime, endTime, lastProgress }: StreamingRun): number | undefined {
  if (startTime === undefined) return undefined;
  return (endTime ?? lastProgress?.timestamp ?? startTime) - startTime;
}

/** A sink that does not count its rows reports -1. */
export const outputRows = ({ sink: { numOutputRows: rows = -1 } }: Report): number | undefined =>
  rows < 0 ? undefined : rows;

export const watermarkGap = ({
  timestamp,
  eventTime: { watermark },
}: Report): number | undefined => (watermark === undefined ? undefined : timestamp - watermark);

/** A figure of a report, summed over its state operators if it has any. */
export const stateTotal =
  (field: keyof StateOperator & (`num${string}` | "memoryUsedBytes")) =>
  ({ stateOperators: operators }: Report): number | undefined =>
    operators.length === 0 ? undefined : operators.reduce((sum, each) => sum + each[field], 0);
