// What the `streaming` routes answer.

interface Input {
  numInputRows: number;
  inputRowsPerSecond?: number;
  processedRowsPerSecond?: number;
}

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

export interface Report extends Input {
  batchId: number;
  timestamp: number;
  batchDuration?: number;
  durationMs: Record<string, number>;
  eventTime: { watermark?: number };
  stateOperators: StateOperator[];
  sources: Source[];
  sink: { description: string; numOutputRows?: number; metrics: Record<string, string> };
}

export interface StreamingRun {
  runId: string;
  id: string;
  name?: string;
  status: string;
  startTime: number;
  endTime?: number;
  exception?: string;
  errorClass?: string;
  numReports: number;
  numBatches: number;
  numInputRows: number;
  avgInputRowsPerSecond?: number;
  avgProcessedRowsPerSecond?: number;
  avgBatchDuration?: number;
  lastProgress?: Report;
}

/** Up to its end or, while it runs, its latest report. */
export const lengthOf = (stream: StreamingRun): number =>
  (stream.endTime ?? stream.lastProgress?.timestamp ?? stream.startTime) - stream.startTime;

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
