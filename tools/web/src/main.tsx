import "./style.css";

import { render, type VNode } from "preact";
import { useErrorBoundary } from "preact/hooks";

import { Empty, OutageBanner } from "./components/loaded";
import { ThemeSwitch } from "./components/theme_switch";
import { address, pathSegments, useRouter } from "./lib/router";
import { keepScrollPositions } from "./lib/scroll";
import { SITE } from "./lib/site";
import { ApplicationsPage } from "./pages/applications";
import { FleetPage } from "./pages/fleet";
import { FleetJobPage } from "./pages/fleet_job";
import { LogsPage } from "./pages/logs";
import { SelectPage } from "./pages/select";
import { RunFrame } from "./run_frame";

const SITE_PAGES = { "": "Applications", fleet: "Fleet", select: "SQL", logs: "Logs" };

function CurrentPage(): VNode {
  const [error] = useErrorBoundary((thrown) => console.error(thrown)) as [unknown, unknown];
  if (error)
    return (
      <p class="problem" role="alert">
        This page could not be drawn: {String(error)}
      </p>
    );
  const [first, id, ...path] = pathSegments();
  if (first === "history" && id !== undefined) return <RunFrame key={id} id={id} path={path} />;
  if (first === "jobs" && id !== undefined)
    return <FleetJobPage name={id} latest={path[0] === "latest"} />;
  if (first === "fleet") return <FleetPage />;
  if (first === "select") return <SelectPage />;
  if (first === "logs") return <LogsPage />;
  return first === undefined || first === "history" ? (
    <ApplicationsPage />
  ) : (
    <Empty>There is no such page.</Empty>
  );
}

function Site(): VNode {
  useRouter();
  const [first, id] = pathSegments();
  return (
    <>
      <header class="top">
        <a class="brand" href={address("")}>
          <img src={address("static/icon.svg")} alt="" width={22} height={22} /> {SITE.title}
        </a>
        <nav aria-label="Site">
          {Object.entries(SITE_PAGES).map(([path, name]) => (
            <a
              key={path}
              href={address(path)}
              aria-current={(first ?? "") === path ? "page" : undefined}
            >
              {name}
            </a>
          ))}
        </nav>
        <ThemeSwitch />
      </header>
      <main>
        <OutageBanner />
        <CurrentPage key={`${first}/${id}`} />
      </main>
    </>
  );
}

keepScrollPositions();
render(<Site />, document.body);
