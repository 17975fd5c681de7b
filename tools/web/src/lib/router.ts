// The address is the state of a view: its path picks the page, and its query holds the rest.

import { useLayoutEffect, useState } from "preact/hooks";

import { leaveScrollPosition } from "./scroll";

export type Params = Record<string, string | number | undefined>;

/** Where the server is mounted, with the final slash. */
const base = new URL(document.baseURI).pathname;
const listeners = new Set<() => void>();

/** An address on this server. Parameters that are absent or empty are left out. */
export function address(path: string, params: Params = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) {
    if (value !== undefined && value !== "") query.set(name, String(value));
  }
  return base + path + (query.toString() ? `?${query}` : "");
}

/** The path below the base, decoded. */
export function pathSegments(): string[] {
  const path = `${location.pathname}/`;
  return path
    .slice(path.startsWith(base) ? base.length : 0)
    .split("/")
    .filter(Boolean)
    .map(decodeURIComponent);
}

function announce(): void {
  for (const listener of listeners) listener();
}

export function navigate(url: string, replace = false): void {
  const from = location.pathname + (param("id") ?? "");
  leaveScrollPosition();
  history[replace ? "replaceState" : "pushState"]({ top: scrollY }, "", url);
  if (from !== location.pathname + (param("id") ?? "")) {
    scrollTo(0, 0);
    history.replaceState({ top: 0 }, "");
  }
  announce();
}

/** A parameter of the current address. The whole page is drawn again when any changes. */
export function param(name: string): string | undefined {
  return new URLSearchParams(location.search).get(name) ?? undefined;
}

export function numberParam(name: string): number | undefined {
  const text = param(name) ?? "";
  return /^\d+$/.test(text) ? Number(text) : undefined;
}

/** The current address, with some parameters changed. */
export function withParams(changes: Params): string {
  const current = Object.fromEntries(new URLSearchParams(location.search));
  return location.pathname + new URL(address("", { ...current, ...changes }), location.href).search;
}

/** Goes there. `replace` keeps the change out of Back. */
export function setParams(changes: Params, replace = false): void {
  navigate(withParams(changes), replace);
}

function followLink(event: MouseEvent): void {
  const link = (event.target as Element).closest("a");
  const href = link?.getAttribute("href");
  if (!href || link?.hasAttribute("download") || link?.hasAttribute("target")) return;
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)
    return;
  event.preventDefault();
  navigate(href);
}

/** For the root: draws it again whenever the address changes. */
export function useRouter(): void {
  const [, setVersion] = useState(0);
  useLayoutEffect(() => {
    const redraw = (): void => setVersion((version) => version + 1);
    listeners.add(redraw);
    addEventListener("popstate", announce);
    document.addEventListener("click", followLink);
    return () => {
      listeners.delete(redraw);
      removeEventListener("popstate", announce);
      document.removeEventListener("click", followLink);
    };
  }, []);
}
