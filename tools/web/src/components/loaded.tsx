import type { ComponentChildren, VNode } from "preact";

import { useOutage } from "../lib/outage";
import type { Resource } from "../lib/resource";

export function Empty({ children }: { children: ComponentChildren }): VNode {
  return <p class="empty">{children}</p>;
}

export function OutageBanner(): VNode | null {
  const outage = useOutage();
  if (!outage) return null;
  return (
    <p class="problem outage" role="alert">
      <strong>{outage.message}</strong>
      {outage.needsSignIn ? (
        <button onClick={() => location.reload()}>Sign in again</button>
      ) : (
        <button onClick={outage.retry}>Try again</button>
      )}
    </p>
  );
}

interface Props<T> {
  resource: Resource<T>;
  /** Completes "Loading …" and "Could not load …". */
  what: string;
  /** Shown for a 404, where that is no fault. */
  absent?: ComponentChildren;
  children: (data: T) => ComponentChildren;
}

/** Draws a resource, or says why it cannot yet. */
export function Loaded<T>({ resource, what, absent, children }: Props<T>): VNode {
  const { data, error, loading, retry } = resource;
  if (error?.status === 404 && absent) return <Empty>{absent}</Empty>;
  return (
    <div class="loaded" aria-busy={loading}>
      {error?.outage && data === undefined && <Empty>Could not load {what}.</Empty>}
      {error && !error.outage && (
        <p class="problem" role="alert">
          <span>
            <strong>Could not load {what}.</strong> {error.message}
          </span>
          <button onClick={retry}>Try again</button>
        </p>
      )}
      {data !== undefined
        ? children(data)
        : !error && (
            <p class="empty waiting" role="status">
              Loading {what}…
            </p>
          )}
    </div>
  );
}
