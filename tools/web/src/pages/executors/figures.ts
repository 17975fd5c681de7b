// The figures of an executor that can be added up over several.

import { bytes, count, duration } from "../../lib/format";

export const FIGURES = [
  ["Cores", "totalCores", count],
  ["Tasks", "totalTasks", count],
  ["Running", "activeTasks", count],
  ["Completed", "completedTasks", count],
  ["Failed", "failedTasks", count],
  ["Task time", "totalDuration", duration],
  ["GC time", "totalGCTime", duration],
  ["Input", "totalInputBytes", bytes],
  ["Shuffle read", "totalShuffleRead", bytes],
  ["Shuffle write", "totalShuffleWrite", bytes],
  ["RDD blocks", "rddBlocks", count],
  ["Storage used", "memoryUsed", bytes],
  ["Storage limit", "maxMemory", bytes],
  ["Disk used", "diskUsed", bytes],
] as const;
