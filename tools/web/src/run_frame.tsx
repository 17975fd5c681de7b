// What every page of an application shares: finding the attempt, its heading and the tabs.

import type { FunctionComponent, VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";

import { Empty, Loaded } from "./components/loaded";
import { Status } from "./components/status";
import { duration, instant } from "./lib/format";
import { LIST_REFRESH_PERIOD, ownApi, RefreshPeriod, useResource } from "./lib/resource";
import { address, param } from "./lib/router";
import { CurrentRun, pageOf, Run, type Attempt } from "./lib/run";
import { SITE } from "./lib/site";
import { ComparePage } from "./pages/compare";
import { DriverLogPage } from "./pages/driver_log";
import { EnvironmentPage } from "./pages/environment";
import { ExecutorsPage } from "./pages/executors";
import { JobPage } from "./pages/job";
import { JobsPage } from "./pages/jobs";
import { OverviewPage } from "./pages/overview";
import { QueriesPage } from "./pages/queries";
import { QueryPage } from "./pages/query";
import { RddPage } from "./pages/rdd";
import { StagePage } from "./pages/stage";
import { StagesPage } from "./pages/stages";
import { StoragePage } from "./pages/storage";
import { StreamingPage } from "./pages/streaming";
import { StreamingRunPage } from "./pages/streaming_run";

// But for Overview, Compare and Driver log, these are Spark's addresses.
const TABS: { title: string; path: string; pages: Record<string, FunctionComponent> }[] = [
  { title: "Overview", path: "", pages: { "": OverviewPage } },
  { title: "Jobs", path: "jobs", pages: { "": JobsPage, job: JobPage } },
  {
    title: "Stages",
    path: "stages",
    pages: { "": StagesPage, stage: StagePage, pool: StagesPage },
  },
  { title: "SQL", path: "SQL", pages: { "": QueriesPage, execution: QueryPage } },
  { title: "Executors", path: "executors", pages: { "": ExecutorsPage } },
  { title: "Storage", path: "storage", pages: { "": StoragePage, rdd: RddPage } },
  {
    title: "Streaming",
    path: "StreamingQuery",
    pages: { "": StreamingPage, statistics: StreamingRunPage },
  },
  { title: "Environment", path: "environment", pages: { "": EnvironmentPage } },
  { title: "Compare", path: "compare", pages: { "": ComparePage } },
  ...(SITE.hasDriverLogs
    ? [{ title: "Driver log", path: "driverLog", pages: { "": DriverLogPage } }]
    : []),
];

/** A run that is not here may be a log that the server has yet to find. */
function refreshPeriodOf(attempt: Attempt | undefined): number {
  if (!attempt) return LIST_REFRESH_PERIOD;
  if (attempt.outcome === "running") return 2000;
  if (attempt.outcome === "vanished") return 30_000; // It may only be idle.
  // An outcome can be known a moment before the log is closed.
  return attempt.endTime === undefined ? LIST_REFRESH_PERIOD : 0;
}

/** `attempts` are newest first. YARN asks for attempt 1 even if the log has no attempt id. */
function attemptNamed(attempts: Attempt[], id: string | undefined): Attempt | undefined {
  if (id === undefined) return attempts[0];
  return (
    attempts.find((each) => each.attemptId === id) ??
    attempts.find((each) => id === "1" && each.attemptId === undefined)
  );
}

function Download({ run }: { run: Run }): VNode | null {
  const { logDeleted } = run.attempt;
  const log = useResource<{ available: boolean }>(logDeleted ? undefined : run.own("log")).data;
  if (logDeleted) return <span class="muted push">The log has been deleted</span>;
  if (!log) return null;
  return log.available ? (
    <a class="button push" href={run.spark("logs")} download="">
      Download log
    </a>
  ) : (
    <span class="muted push">There is no log to download</span>
  );
}

/** `tab` is the page that links to other attempts lead to. */
function Heading({ run, attempts, tab }: { run: Run; attempts: Attempt[]; tab: string }): VNode {
  const { attempt } = run;
  return (
    <div class="run-heading">
      <div>
        <h1>{attempt.name || attempt.id}</h1>
        <Status status={attempt.outcome} />
        <RefreshPeriod.Provider value={0}>
          <Download run={run} />
        </RefreshPeriod.Provider>
      </div>
      <p class="muted">
        <span>{attempt.id}</span>
        <span>{attempt.user}</span>
        <span>started {instant(attempt.startTime)}</span>
        {attempt.duration !== undefined && <span>took {duration(attempt.duration)}</span>}
        {attempt.sparkVersion && <span>Spark {attempt.sparkVersion}</span>}
        {attempts.length > 1 && (
          <span class="links">
            attempt
            {[...attempts].reverse().map((each) =>
              each === attempt ? (
                <strong key="this">{each.attemptId ?? "–"}</strong>
              ) : (
                <a key={each.attemptId} href={pageOf(each, tab)}>
                  {each.attemptId ?? "–"}
                </a>
              ),
            )}
          </span>
        )}
      </p>
      {attempt.missing && <p class="bad">{attempt.missing}</p>}
    </div>
  );
}

function RunPages({
  attempts,
  attempt,
  path,
}: {
  attempts: Attempt[];
  attempt: Attempt;
  path: string[];
}): VNode {
  const run = useMemo(() => new Run(attempt), [attempt]);
  const [tabPath = "", pagePath = ""] = path;
  const tab = TABS.find((each) => each.path === tabPath);
  const Page = tab && Object.hasOwn(tab.pages, pagePath) ? tab.pages[pagePath] : undefined;
  useEffect(() => {
    document.title = `${tab?.title ?? "Not found"} · ${attempt.name} · ${SITE.title}`;
  }, [tab, attempt.name]);
  return (
    <CurrentRun.Provider value={run}>
      <Heading run={run} attempts={attempts} tab={tab?.path ? `${tab.path}/` : ""} />
      <nav class="tabs" aria-label="Pages of this application">
        {TABS.map((each) => (
          <a
            key={each.path}
            href={run.page(each.path && `${each.path}/`)}
            aria-current={each === tab ? "page" : undefined}
          >
            {each.title}
          </a>
        ))}
      </nav>
      <div class="stack" key={[attempt.attemptId, ...path, param("id"), param("attempt")].join()}>
        {Page ? <Page /> : <Empty>There is no such page.</Empty>}
      </div>
    </CurrentRun.Provider>
  );
}

interface FrameProps {
  id: string;
  /** What follows the id: perhaps an attempt, then a page. */
  path: string[];
}

function Attempts({
  id,
  path,
  onPeriod,
}: FrameProps & { onPeriod: (period: number) => void }): VNode {
  const found = useResource<{ attempts: Attempt[] }>(
    ownApi(`applications/${encodeURIComponent(id)}`),
  );
  const attemptId = TABS.some((tab) => tab.path === path[0]) ? undefined : path[0];
  // A page stays on its attempt when a newer one begins.
  const shown = useRef<string>();
  const attempt = attemptNamed(found.data?.attempts ?? [], attemptId ?? shown.current);
  shown.current = attemptId === undefined ? attempt?.attemptId : undefined;
  const period = found.loading ? 0 : refreshPeriodOf(attempt);
  useEffect(() => onPeriod(period), [period, onPeriod]);
  return (
    <Loaded
      resource={found}
      what="the application"
      absent={
        <>
          There is no application {id} here, or none that you may see. This page keeps looking for
          it. <a href={address("logs", { q: id })}>Logs</a> says what became of each log that the
          server has seen.
        </>
      }
    >
      {({ attempts }) =>
        attempt ? (
          <RunPages
            attempts={attempts}
            attempt={attempt}
            path={path.slice(attemptId === undefined ? 0 : 1)}
          />
        ) : (
          <Empty>
            This application has no attempt {attemptId}.{" "}
            <a href={pageOf({ id })}>Show the newest.</a>
          </Empty>
        )
      }
    </Loaded>
  );
}

export function RunFrame(props: FrameProps): VNode {
  const [period, setPeriod] = useState(0);
  return (
    <RefreshPeriod.Provider value={period}>
      <Attempts {...props} onPeriod={setPeriod} />
    </RefreshPeriod.Provider>
  );
}
