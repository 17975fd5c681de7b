import type { VNode } from "preact";

import { Chips, Chosen, Days, periodParams, SearchBox } from "../components/filters";
import { Section } from "../components/layout";
import { Loaded } from "../components/loaded";
import { RunName } from "../components/run_table";
import { Status } from "../components/status";
import { pagingOf, pagingParams, Table, type Column } from "../components/table";
import { bytes, count, counted, duration, instant } from "../lib/format";
import { LIST_REFRESH_PERIOD, ownApi, RefreshPeriod, useResource } from "../lib/resource";
import { address, param, withParams } from "../lib/router";
import type { Attempt } from "../lib/run";
import { SITE, usePageTitle } from "../lib/site";
import type { LogPage } from "./logs";

const OUTCOMES = {
  succeeded: undefined,
  failed: undefined,
  running: undefined,
  vanished: undefined,
};

/** Each is a column whose cells narrow the list, and a parameter. */
const FACETS = { user: "User", job: "Job", queue: "Queue" };
const FACET_NAMES = Object.keys(FACETS) as (keyof typeof FACETS)[];

const columnsFor = (rows: Attempt[]): Column<Attempt>[] => [
  { title: "Application", sort: "name", kind: "wide", cell: (row) => <RunName row={row} withId /> },
  { title: "Outcome", sort: "outcome", cell: (row) => <Status status={row.outcome} /> },
  {
    title: "Attempt",
    kind: "number",
    cell: (row) => row.attemptId,
    hidden: !rows.some((row) => row.attemptId),
  },
  ...FACET_NAMES.map((name): Column<Attempt> => ({
    title: FACETS[name],
    sort: name === "user" ? name : undefined,
    cell: ({ [name]: value }) =>
      value && (
        <a class="clip facet" href={withParams({ [name]: value, page: undefined })} title={value}>
          {value}
        </a>
      ),
    hidden: !rows.some((row) => row[name]),
  })),
  { title: "Started", sort: "startTime", cell: (row) => instant(row.startTime) },
  { title: "Duration", sort: "duration", kind: "number", cell: (row) => duration(row.duration) },
  {
    title: "Spark",
    sort: "sparkVersion",
    cell: (row) => (
      <span class="clip facet" title={row.sparkVersion}>
        {row.sparkVersion}
      </span>
    ),
  },
  {
    title: "Log",
    sort: "logSize",
    kind: "number",
    cell: (row) => (row.logDeleted ? "deleted" : bytes(row.logSize)),
  },
];

function LogNotes(): VNode | null {
  const states = useResource<LogPage>(ownApi("logs", { limit: 0 })).data?.states ?? {};
  const notes = Object.entries({
    failed: "could not be read",
    skipped: "skipped",
    waiting: "still to be read",
  }).filter(([state]) => states[state]);
  if (notes.length === 0) return null;
  return (
    <p class="links">
      {notes.map(([state, words]) => (
        <a
          key={state}
          class={state === "failed" ? "bad" : undefined}
          href={address("logs", { state })}
        >
          {counted(states[state] ?? 0, "file")} {words}
        </a>
      ))}
    </p>
  );
}

function Applications(): VNode {
  const paging = pagingOf("", "-startTime");
  const chosen = {
    ...Object.fromEntries([...FACET_NAMES, "q", "outcome"].map((name) => [name, param(name)])),
    ...periodParams(),
    // As Spark's page is asked for unfinished applications.
    status: param("showIncomplete") === "true" && !param("outcome") ? "running" : undefined,
  };
  const list = useResource<{ total: number; attempts: Attempt[] }>(
    ownApi("applications", { ...pagingParams(paging), ...chosen }),
  );
  const filters = (
    <>
      {FACET_NAMES.map((name) => (
        <Chosen key={name} name={name} label={`${FACETS[name]}: ${param(name)}`} />
      ))}
      {chosen.status && <Chosen name="showIncomplete" label="Unfinished" />}
      <Chips name="outcome" label="Outcome" counts={OUTCOMES} />
      <Days />
      <SearchBox name="q" label="Search name, user, ID or error" />
    </>
  );
  const empty = Object.values(chosen).some(Boolean)
    ? "No application matches."
    : "There are no applications yet. They show here as their event logs are found.";
  return (
    <Section title="Applications" aside={filters}>
      <LogNotes />
      <Loaded resource={list} what="the applications">
        {({ attempts, total }) => (
          <>
            <Table
              columns={columnsFor(attempts)}
              rows={attempts.slice(0, Math.max(SITE.maxListedApps - paging.offset, 0))}
              total={Math.min(total, SITE.maxListedApps)}
              paging={paging}
              empty={total > 0 ? "" : empty}
            />
            {total > SITE.maxListedApps && (
              <p class="muted">
                This server lists only {count(SITE.maxListedApps)} of these {count(total)}. A search
                finds the others.
              </p>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

export function ApplicationsPage(): VNode {
  usePageTitle("Applications");
  return (
    <RefreshPeriod.Provider value={LIST_REFRESH_PERIOD}>
      <Applications />
    </RefreshPeriod.Provider>
  );
}
