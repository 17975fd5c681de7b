import type { VNode } from "preact";

import { StageList } from "../components/entity_tables";
import { Section } from "../components/layout";
import { statusText } from "../components/status";
import { LocalTable, numberColumn, pagingOf, textColumn } from "../components/table";
import { useResource } from "../lib/resource";
import { param } from "../lib/router";
import { useRun } from "../lib/run";

interface Pool {
  name: string;
  statuses: Record<string, number>;
}

function Pools({ pools, chosen }: { pools: Pool[]; chosen?: string }): VNode {
  const run = useRun();
  const statuses = new Set(pools.flatMap((pool) => Object.keys(pool.statuses)));
  const columns = [
    textColumn<Pool>(
      "Pool",
      ({ name }) => name,
      ({ name }) =>
        name === chosen ? (
          <strong>{name}</strong>
        ) : (
          <a href={run.page("stages/pool/", { poolname: name })}>{name}</a>
        ),
    ),
    numberColumn<Pool>("Stages", (pool) => Object.values(pool.statuses).reduce((a, b) => a + b, 0)),
    ...[...statuses].map((status) =>
      numberColumn<Pool>(statusText(status), (pool) => pool.statuses[status]),
    ),
  ];
  return (
    <Section
      title="Scheduler pools"
      aside={chosen && <a href={run.page("stages/")}>Show the stages of all pools</a>}
    >
      <LocalTable columns={columns} rows={pools} paging={pagingOf("pools.", "", 10)} empty="" />
    </Section>
  );
}

export function StagesPage(): VNode {
  const pools = useResource<Pool[]>(useRun().own("pools")).data ?? [];
  const [pool, failedOn] = [param("poolname"), param("failedOn")];
  if (failedOn)
    return (
      <StageList
        title={`Stages with tasks that failed on executor ${failedOn}`}
        where={{ failedOn }}
      />
    );
  return (
    <>
      {pools.some(({ name }) => name !== "default") && <Pools pools={pools} chosen={pool} />}
      <StageList title={pool ? `Stages in pool ${pool}` : "Stages"} where={{ pool }} />
    </>
  );
}
