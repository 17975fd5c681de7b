// Fetching from the REST API.

import { createContext } from "preact";
import { useCallback, useContext, useEffect, useState } from "preact/hooks";

import { noteOutage, outageIn, SILENCE, type Outage } from "./outage";
import { address, type Params } from "./router";

export const ownApi = (path: string, params?: Params): string =>
  address(`api/afterglow/v1/${path}`, params);
export const sparkApi = (path: string, params?: Params): string =>
  address(`api/v1/${path}`, params);

export interface Failure {
  /** 0 for an outage. */
  status: number;
  message: string;
  outage?: Outage;
}

export interface Resource<T> {
  /** While another address loads, still the answer of the last one. */
  data?: T;
  error?: Failure;
  loading: boolean;
  retry: () => void;
}

/** Milliseconds between refreshes of everything below; 0 for never. */
export const RefreshPeriod = createContext(0);
/** For what changes as the server finds logs. */
export const LIST_REFRESH_PERIOD = 5000;

async function load<T>(url: string, signal: AbortSignal): Promise<{ data?: T; error?: Failure }> {
  const cutOff = (outage: Outage): { error: Failure } => ({
    error: { status: 0, message: outage.message, outage },
  });
  try {
    const response = await fetch(url, { signal, redirect: "manual" });
    const outage = outageIn(response);
    if (outage) return cutOff(outage);
    if (response.ok) return { data: (await response.json()) as T };
    return { error: { status: response.status, message: await response.text() } };
  } catch {
    return cutOff(SILENCE);
  }
}

/** The JSON at `url`. With no url, nothing is fetched. */
export function useResource<T>(url: string | undefined): Resource<T> {
  const period = useContext(RefreshPeriod);
  const [state, setState] = useState<{ url?: string; data?: T; error?: Failure }>({});
  const [tries, setTries] = useState(0);
  useEffect(() => {
    if (url === undefined) return;
    const abort = new AbortController();
    let timer: number | undefined;
    const refresh = async (first: boolean): Promise<void> => {
      if (first || !document.hidden) {
        const result = await load<T>(url, abort.signal);
        if (abort.signal.aborted) return;
        // A failed refresh keeps what was shown.
        setState((last) => ({ url, data: last.url === url ? last.data : undefined, ...result }));
      }
      if (period > 0) timer = setTimeout(() => void refresh(false), period);
    };
    void refresh(true);
    return () => {
      abort.abort();
      clearTimeout(timer);
    };
  }, [url, period, tries]);
  const retry = useCallback(() => setTries((count) => count + 1), []);
  const outage = state.url === url ? state.error?.outage : undefined;
  useEffect(() => {
    noteOutage(retry, outage);
    return () => noteOutage(retry);
  }, [retry, outage]);
  if (url === undefined) return { loading: false, retry };
  const loading = state.url !== url;
  return { data: state.data, error: loading ? undefined : state.error, loading, retry };
}
