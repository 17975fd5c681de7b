// A fault between the browser and the server. It fails every request, and is told of once.

import { useEffect, useState } from "preact/hooks";

export interface Outage {
  message: string;
  /** Only loading the whole page again leads to the proxy's sign-in. */
  needsSignIn?: boolean;
}

export const SILENCE: Outage = { message: "The server does not answer." };

/** What a proxy has put in the place of our answer, if it has. Our routes never give HTML. */
export function outageIn(response: Response): Outage | undefined {
  const { status, statusText, type, headers } = response;
  const isHtml = headers.get("content-type")?.includes("html");
  if (type === "opaqueredirect" || status === 401 || (isHtml && (response.ok || status === 403)))
    return { message: "Your sign-in has expired.", needsSignIn: true };
  if (!isHtml && status !== 502 && status !== 504) return undefined;
  return {
    message: `A proxy in front of the server answered ${status} ${statusText}`.trim() + ".",
  };
}

/** By the function that tries the request again. */
const outages = new Map<() => void, Outage>();
const listeners = new Set<() => void>();

/** With no `outage`, the request is well again, or gone. */
export function noteOutage(retry: () => void, outage?: Outage): void {
  if (outage) outages.set(retry, outage);
  else if (!outages.delete(retry)) return;
  for (const listener of listeners) listener();
}

export function useOutage(): (Outage & { retry: () => void }) | undefined {
  const [, setVersion] = useState(0);
  useEffect(() => {
    const redraw = (): void => setVersion((version) => version + 1);
    listeners.add(redraw);
    return () => void listeners.delete(redraw);
  }, []);
  const latest = [...outages.values()].at(-1);
  return latest && { ...latest, retry: () => outages.forEach((_, retry) => retry()) };
}
