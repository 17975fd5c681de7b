import "./style.css";

import { render, type VNode } from "preact";
import { useErrorBoundary } from "preact/hooks";

import { Empty } from "./components/loaded";
import { ThemeSwitch } from "./components/theme_switch";
import { address, pathSegments, useRouter } from "./lib/router";
import { ApplicationsPage } from "./pages/applications";
import { LogsPage } from "./pages/logs";
import { RunFrame } from "./run_frame";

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
          <img src={address("static/icon.svg")} alt="" width={22} height={22} /> Afterglow
        </a>
        <nav aria-label="Site">
          <a href={address("")} aria-current={first === undefined ? "page" : undefined}>
            Applications
          </a>
          <a href={address("logs")} aria-current={first === "logs" ? "page" : undefined}>
            Logs
          </a>
        </nav>
        <ThemeSwitch />
      </header>
      <main>
        <CurrentPage key={`${first}/${id}`} />
      </main>
    </>
  );
}

render(<Site />, document.body);
