import type { VNode } from "preact";

import { SearchBox } from "../components/filters";
import { Section } from "../components/layout";
import { Loaded } from "../components/loaded";
import { Progress } from "../components/status";
import { LocalTable, numberColumn, pagingOf, textColumn, type Column } from "../components/table";
import { bytes } from "../lib/format";
import { useResource } from "../lib/resource";
import { useRun, type Run } from "../lib/run";
import { matching } from "../lib/search";
import type { Rdd } from "./rdd";

const NOTHING_CACHED = (
  <>
    The log shows no cached data. Spark logs blocks only with{" "}
    <code>spark.eventLog.logBlockUpdates.enabled</code>, and what was unpersisted is not listed.
  </>
);

function columns(run: Run): Column<Rdd>[] {
  const name = (rdd: Rdd): VNode => (
    <a class="clip" href={run.page("storage/rdd/", { id: rdd.id })} title={rdd.name}>
      {rdd.name || `RDD ${rdd.id}`}
    </a>
  );
  return [
    numberColumn("ID", (rdd) => rdd.id, String),
    { ...textColumn("Name", (rdd) => rdd.name, name), kind: "wide" },
    textColumn("Storage level", (rdd) => rdd.storageLevel),
    {
      ...numberColumn("Cached partitions", (rdd) => rdd.numCachedPartitions),
      cell: (rdd) => <Progress total={rdd.numPartitions} done={rdd.numCachedPartitions} />,
    },
    numberColumn("In memory", (rdd) => rdd.memoryUsed, bytes),
    numberColumn("On disk", (rdd) => rdd.diskUsed, bytes),
  ];
}

export function StoragePage(): VNode {
  const run = useRun();
  const list = useResource<Rdd[]>(run.spark("storage/rdd"));
  const any = Boolean(list.data?.length);
  return (
    <Section title="Cached RDDs" aside={any && <SearchBox name="q" label="Search RDDs" />}>
      <Loaded resource={list} what="the cached RDDs">
        {(rdds) => (
          <LocalTable
            columns={columns(run)}
            rows={matching(rdds, (rdd) => [String(rdd.id), rdd.name, rdd.storageLevel])}
            id={(rdd) => rdd.id}
            paging={pagingOf("", "-In memory")}
            empty={any ? "No RDD matches." : NOTHING_CACHED}
          />
        )}
      </Loaded>
    </Section>
  );
}
