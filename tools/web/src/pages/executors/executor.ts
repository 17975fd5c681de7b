// Executors as Spark's routes describe them.

export interface Executor {
  id: string;
  hostPort: string;
  isActive: boolean;
  isExcluded: boolean;
  excludedInStages: number[];
  addTime: string;
  removeTime?: string;
  removeReason?: string;
  totalCores: number;
  maxTasks: number;
  activeTasks: number;
  failedTasks: number;
  completedTasks: number;
  totalTasks: number;
  totalDuration: number;
  totalGCTime: number;
  totalInputBytes: number;
  totalShuffleRead: number;
  totalShuffleWrite: number;
  rddBlocks: number;
  memoryUsed: number;
  maxMemory: number;
  diskUsed: number;
  memoryMetrics?: Record<`${"used" | "total"}${"On" | "Off"}HeapStorageMemory`, number>;
  peakMemoryMetrics?: Record<string, number>;
  executorLogs: Record<string, string>;
  attributes: Record<string, string>;
  resources: Record<string, { name: string; addresses: string[] }>;
  resourceProfileId: number;
}

export const stateOf = (executor: Executor): "active" | "excluded" | "dead" =>
  !executor.isActive ? "dead" : executor.isExcluded ? "excluded" : "active";

export const resourcesOf = (executor: Executor): string =>
  Object.values(executor.resources)
    .map(({ name, addresses }) => `${name}: ${addresses.join(", ")}`)
    .join("; ");
