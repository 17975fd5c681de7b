import type { VNode } from "preact";

import { Facts, Section } from "../components/layout";
import { Empty, Loaded } from "../components/loaded";
import { Progress } from "../components/status";
import { LocalTable, numberColumn, pagingOf, textColumn, type Column } from "../components/table";
import { LongText } from "../components/text";
import { bytes } from "../lib/format";
import { useResource } from "../lib/resource";
import { numberParam } from "../lib/router";
import { useRun, type Run } from "../lib/run";
import type { Executor } from "./executors/executor";

interface Stored {
  memoryUsed: number;
  diskUsed: number;
}

interface Share extends Stored {
  address: string;
  memoryRemaining: number;
  onHeapMemoryUsed?: number;
  offHeapMemoryUsed?: number;
  onHeapMemoryRemaining?: number;
  offHeapMemoryRemaining?: number;
}

interface Partition extends Stored {
  blockName: string;
  storageLevel: string;
  executors: string[];
}

export interface Rdd extends Stored {
  id: number;
  name: string;
  numPartitions: number;
  numCachedPartitions: number;
  storageLevel: string;
  dataDistribution?: Share[];
  partitions: Partition[];
}

const sizeColumns = <Row extends Stored>(): Column<Row>[] => [
  numberColumn("In memory", (row) => row.memoryUsed, bytes),
  numberColumn("On disk", (row) => row.diskUsed, bytes),
];

/** Spark names the executor of a share by its address. */
function shareColumns(run: Run, shares: Share[], executors: Executor[]): Column<Share>[] {
  const hidden = !shares.some((share) => share.offHeapMemoryUsed || share.offHeapMemoryRemaining);
  const byHeap: Column<Share>[] = [
    numberColumn("On heap", (share) => share.onHeapMemoryUsed, bytes),
    numberColumn("On heap, free", (share) => share.onHeapMemoryRemaining, bytes),
    numberColumn("Off heap", (share) => share.offHeapMemoryUsed, bytes),
    numberColumn("Off heap, free", (share) => share.offHeapMemoryRemaining, bytes),
  ];
  const idOf = (share: Share): string | undefined =>
    executors.find(({ hostPort }) => hostPort === share.address)?.id;
  return [
    textColumn("Executor", idOf, (share) => {
      const id = idOf(share);
      return id !== undefined && <a href={run.executorPage(id)}>{id}</a>;
    }),
    textColumn("Address", (share) => share.address),
    ...sizeColumns<Share>(),
    numberColumn("Free memory", (share) => share.memoryRemaining, bytes),
    ...byHeap.map((column) => ({ ...column, hidden })),
  ];
}

function partitionColumns(run: Run): Column<Partition>[] {
  const holders = ({ executors }: Partition): VNode => (
    <span class="links">
      {executors.map((id) => (
        <a key={id} href={run.executorPage(id)}>
          {id}
        </a>
      ))}
    </span>
  );
  return [
    textColumn("Block", (partition) => partition.blockName),
    textColumn("Storage level", (partition) => partition.storageLevel),
    textColumn("Executors", (partition) => partition.executors.join(), holders),
    ...sizeColumns<Partition>(),
  ];
}

function RddDetails({ rdd }: { rdd: Rdd }): VNode {
  const run = useRun();
  const executors = useResource<Executor[]>(run.spark("executors")).data ?? [];
  const shares = rdd.dataDistribution ?? [];
  return (
    <>
      <Section title={`RDD ${rdd.id}`}>
        <LongText text={rdd.name} />
        <Facts
          facts={[
            ["Storage level", rdd.storageLevel],
            [
              "Cached partitions",
              <Progress total={rdd.numPartitions} done={rdd.numCachedPartitions} />,
            ],
            ["In memory", bytes(rdd.memoryUsed)],
            ["On disk", bytes(rdd.diskUsed)],
          ]}
        />
      </Section>
      <Section title="By executor">
        <LocalTable
          columns={shareColumns(run, shares, executors)}
          rows={shares}
          paging={pagingOf("executor-", "-In memory", 20)}
          empty="No executor holds any of it."
        />
      </Section>
      <Section title="Partitions">
        <LocalTable
          columns={partitionColumns(run)}
          rows={rdd.partitions}
          paging={pagingOf("", "Block")}
          empty="No partition is cached."
        />
      </Section>
    </>
  );
}

export function RddPage(): VNode {
  const run = useRun();
  const id = numberParam("id");
  const rdd = useResource<Rdd>(id === undefined ? undefined : run.spark(`storage/rdd/${id}`));
  const absent = (
    <>
      No such RDD is cached. <a href={run.page("storage/")}>Show those that are.</a>
    </>
  );
  if (id === undefined) return <Empty>{absent}</Empty>;
  return (
    <Loaded resource={rdd} what="the RDD" absent={absent}>
      {(data) => <RddDetails rdd={data} />}
    </Loaded>
  );
}
