import type { VNode } from "preact";

import { count } from "../lib/format";

export type Tone = "good" | "bad" | "busy" | "warn" | "idle";

const SIGNS: Record<Tone, string> = { good: "✓", bad: "✕", busy: "●", warn: "!", idle: "○" };
const WORDS: [Tone, string[]][] = [
  ["good", ["succeeded", "success", "complete", "completed", "finished", "ready"]],
  ["bad", ["failed"]],
  ["busy", ["running", "active", "get result", "reading", "following"]],
  ["warn", ["vanished", "killed", "unknown", "excluded", "resubmitted", "unfinished"]],
];

/** How a status of any kind of thing is coloured. */
export function toneOf(status: string): Tone {
  return WORDS.find(([, words]) => words.includes(status.toLowerCase()))?.[0] ?? "idle";
}

export const statusText = (status: string): string =>
  status.charAt(0).toUpperCase() + status.slice(1).toLowerCase();

export function Status({ status, tone = toneOf(status) }: { status: string; tone?: Tone }): VNode {
  return (
    <span class={`status ${tone}`}>
      <span aria-hidden="true">{SIGNS[tone]}</span> {statusText(status)}
    </span>
  );
}

interface ProgressProps {
  total: number;
  done: number;
  running?: number;
  failed?: number;
  resubmitted?: number;
  killed?: number;
  skipped?: number;
}

export function Progress({
  total,
  done,
  running = 0,
  failed,
  resubmitted,
  killed,
  skipped,
}: ProgressProps): VNode {
  const width = (part: number): string =>
    `${(100 * Math.max(part, 0)) / Math.max(total, done + running, 1)}%`;
  const notes = Object.entries({ running, failed, resubmitted, killed, skipped }).filter(
    ([, n = 0]) => n > 0,
  );
  return (
    <span class="progress">
      <span class="bar" aria-hidden="true">
        <span class="done" style={{ width: width(done) }} />
        <span class="running" style={{ width: width(running) }} />
      </span>
      <span>
        {count(done)}/{count(total)}
      </span>
      {notes.map(([name, n]) => (
        <small key={name} class={name === "failed" ? "bad" : "muted"}>
          {count(n)} {name}
        </small>
      ))}
    </span>
  );
}
