// Answers "why is my application missing?".

import type { VNode } from "preact";

import { Chips, SearchBox } from "../components/filters";
import { Section } from "../components/layout";
import { Loaded } from "../components/loaded";
import { Status } from "../components/status";
import { pagingOf, Table, type Column } from "../components/table";
import { LIST_REFRESH_PERIOD, ownApi, RefreshPeriod, useResource } from "../lib/resource";
import { param } from "../lib/router";
import { pageOf } from "../lib/run";
import { usePageTitle } from "../lib/site";

interface Log {
  location: string;
  state: string;
  reason?: string;
  appId?: string;
  attemptId?: string;
}

export interface LogPage {
  total: number;
  states: Record<string, number>;
  logs: Log[];
}

const COLUMNS: Column<Log>[] = [
  {
    title: "Location",
    kind: "wide",
    cell: (log) => (
      <>
        <span class="wrap">{log.location}</span>
        {log.reason && <p class="wrap muted">{log.reason}</p>}
      </>
    ),
  },
  { title: "State", cell: (log) => <Status status={log.state} /> },
  {
    title: "Application",
    cell: ({ appId: id, attemptId }) =>
      id !== undefined && <a href={pageOf({ id, attemptId })}>{id}</a>,
  },
];

function Logs(): VNode {
  const paging = pagingOf("");
  const page = useResource<LogPage>(
    ownApi("logs", {
      offset: paging.offset,
      limit: paging.limit,
      q: param("q"),
      state: param("state"),
    }),
  );
  const filters = (
    <>
      <Chips name="state" label="State" counts={page.data?.states ?? {}} />
      <SearchBox name="q" label="Search logs" />
    </>
  );
  return (
    <Section title="Logs" aside={filters}>
      <Loaded resource={page} what="the logs">
        {({ logs, total }) => (
          <Table
            columns={COLUMNS}
            rows={logs}
            total={total}
            paging={paging}
            empty="The server has seen no such log."
          />
        )}
      </Loaded>
    </Section>
  );
}

export function LogsPage(): VNode {
  usePageTitle("Logs");
  return (
    <RefreshPeriod.Provider value={LIST_REFRESH_PERIOD}>
      <Logs />
    </RefreshPeriod.Provider>
  );
}
