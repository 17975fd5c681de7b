// How task metrics are titled, ordered and written.

import { bytes, count, duration } from "../../lib/format";

type Format = (value: number | undefined) => string;

export interface Metric {
  name: string;
  title: string;
  format: Format;
  /** Shown without being asked for. */
  main: boolean;
}

const nanos: Format = (value) => {
  if (value === undefined || value === 0 || value >= 1e6) return duration(value && value / 1e6);
  return `${count(value / 1000)} µs`;
};

const MAIN = true;
const TABLE: [name: string, title: string, format: Format, main?: boolean][] = [
  ["duration", "Duration", duration, MAIN],
  ["executorRunTime", "Run time", duration],
  ["executorCpuTime", "CPU time", nanos],
  ["jvmGcTime", "GC time", duration, MAIN],
  ["schedulerDelay", "Scheduler delay", duration],
  ["executorDeserializeTime", "Deserialization", duration],
  ["executorDeserializeCpuTime", "Deserialization CPU", nanos],
  ["resultSerializationTime", "Result serialization", duration],
  ["gettingResultTime", "Getting result", duration],
  ["inputBytes", "Input", bytes, MAIN],
  ["inputRecords", "Input records", count, MAIN],
  ["outputBytes", "Output", bytes, MAIN],
  ["outputRecords", "Output records", count],
  ["shuffleReadBytes", "Shuffle read", bytes, MAIN],
  ["shuffleReadRecords", "Shuffle records read", count, MAIN],
  ["shuffleFetchWaitTime", "Fetch wait", duration, MAIN],
  ["shuffleWriteBytes", "Shuffle write", bytes, MAIN],
  ["shuffleWriteRecords", "Shuffle records written", count],
  ["shuffleWriteTime", "Shuffle write time", nanos],
  ["memoryBytesSpilled", "Spill (memory)", bytes],
  ["diskBytesSpilled", "Spill (disk)", bytes, MAIN],
  ["peakExecutionMemory", "Peak execution memory", bytes],
  ["resultSize", "Result size", bytes],
  ["shuffleLocalBytesRead", "Local shuffle read", bytes],
  ["shuffleRemoteBytesRead", "Remote shuffle read", bytes],
  ["shuffleRemoteBytesReadToDisk", "Remote read to disk", bytes],
  ["shuffleLocalBlocksFetched", "Local blocks", count],
  ["shuffleRemoteBlocksFetched", "Remote blocks", count],
  ["shuffleRemoteReqsDuration", "Remote requests", duration],
  ["shuffleMergedLocalBytesRead", "Merged local read", bytes],
  ["shuffleMergedRemoteBytesRead", "Merged remote read", bytes],
  ["shuffleMergedLocalBlocksFetched", "Merged local blocks", count],
  ["shuffleMergedRemoteBlocksFetched", "Merged remote blocks", count],
  ["shuffleMergedLocalChunksFetched", "Merged local chunks", count],
  ["shuffleMergedRemoteChunksFetched", "Merged remote chunks", count],
  ["shuffleMergedRemoteReqsDuration", "Merged remote requests", duration],
  ["shuffleMergedFetchFallbackCount", "Merged fetch fallbacks", count],
  ["shuffleCorruptMergedBlockChunks", "Corrupt merged chunks", count],
];

export const METRICS: Metric[] = TABLE.map(([name, title, format, main = false]) => ({
  name,
  title,
  format,
  main,
}));
