// What the parts of a stage's page share.

import type { StageRow } from "../../components/entity_tables";
import { withParams, type Params } from "../../lib/router";
import type { Run } from "../../lib/run";

/** By name. Those that are 0 are left out. */
export type Metrics = Record<string, number | undefined>;

export interface Accumulator {
  id: number;
  name?: string;
  update?: string;
  value?: string;
}

export interface StageExecutor {
  id: string;
  hostPort: string;
  logs: Record<string, string>;
  excluded: boolean;
  taskTime: number;
  completedTasks: number;
  failedTasks: number;
  killedTasks: number;
  activeTasks: number;
  /** They count among both the completed and the failed. */
  resubmittedTasks: number;
  metrics: Metrics;
  peaks: Metrics;
}

export interface Stage extends StageRow {
  attempts: { attempt: number; status: string }[];
  details: string;
  failureReason?: string;
  firstTaskLaunchTime?: number;
  resourceProfileId: number;
  speculativeTasks?: number;
  jobIds: number[];
  parents: { id: number; attempt: number }[];
  /** The stage attempt whose failure made Spark run this one. */
  retriedAfter?: { id: number; attempt: number; failureReason?: string };
  /** The job that failed before this skipped stage could run. */
  failedJobId?: number;
  resubmittedTasks: number;
  executionId?: number;
  operators?: { nodeId: number; name: string }[];
  localities: Record<string, number>;
  killReasons: Record<string, number>;
  metrics: Metrics;
  accumulatorUpdates: Accumulator[];
  executors: StageExecutor[];
}

export const stageRoute = (run: Run, stage: Stage, path: string, params?: Params): string =>
  run.own(`stages/${stage.id}/${stage.attempt}/${path}`, params);

/** The address of this page as it is now, but with these filters on its tasks. */
export const withTasks = (filters: Params): string =>
  withParams({ task: "", executor: "", status: "", q: "", page: "", ...filters });

/** "PROCESS_LOCAL" becomes "process local". */
export const localityText = (locality: string): string => locality.toLowerCase().replace("_", " ");
