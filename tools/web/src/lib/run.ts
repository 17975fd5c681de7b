// The attempt that the page is about.

import { createContext } from "preact";
import { useContext } from "preact/hooks";

import { ownApi, sparkApi } from "./resource";
import { address, type Params } from "./router";
import type { Rows } from "./rows";

export type Outcome = "succeeded" | "failed" | "running" | "vanished";

/** A row of the `applications` route. */
export type Attempt = Rows["applications"] & { outcome: Outcome };

export type AttemptName = Pick<Attempt, "id" | "attemptId">;

function pathOf({ id, attemptId }: AttemptName): string {
  return (attemptId === undefined ? [id] : [id, attemptId]).map(encodeURIComponent).join("/");
}

/** The address of one of an attempt's pages, such as "jobs/job/". */
export function pageOf(attempt: AttemptName, page = "", params?: Params): string {
  return address(`history/${pathOf(attempt)}/${page}`, params);
}

export class Run {
  constructor(readonly attempt: Attempt) {}

  /** Routes of ours, and of Spark's, below this attempt. */
  own(path: string, params?: Params): string {
    return ownApi(`applications/${pathOf(this.attempt)}/${path}`, params);
  }
  spark(path: string, params?: Params): string {
    return sparkApi(`applications/${pathOf(this.attempt)}/${path}`, {
      ...params,
      hideSecrets: "true",
    });
  }

  page(page: string, params?: Params): string {
    return pageOf(this.attempt, page, params);
  }
  jobPage(id: number): string {
    return this.page("jobs/job/", { id });
  }
  stagePage(id: number, attempt?: number, params?: Params): string {
    return this.page("stages/stage/", { id, attempt, ...params });
  }
  /** `node` is an operator to bring into view. */
  queryPage(id: number, node?: number): string {
    return this.page("SQL/execution/", { id, node });
  }
  executorPage(id: string): string {
    return this.page("executors/", { id });
  }
}

export const CurrentRun = createContext<Run | undefined>(undefined);

export function useRun(): Run {
  const run = useContext(CurrentRun);
  if (!run) throw new Error("This view needs an application.");
  return run;
}
