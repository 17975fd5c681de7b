// The jobs, stages, cores and executors of a run, or of one job, on one axis.

import type { VNode } from "preact";
import { useState } from "preact/hooks";

import { count, duration, instant, percent } from "../lib/format";
import { useResource } from "../lib/resource";
import { useRun, type Run } from "../lib/run";
import { Loaded } from "./loaded";
import { statusText, toneOf } from "./status";
import { placeOf, Timeline, timeWindow, type Bar, type Lane, type Stretch } from "./timeline";
import "./run_timeline.css";

const ZOOM = "time";

interface Span {
  id: string;
  attempt?: number;
  name: string;
  status: string;
  reason?: string;
  begin: number;
  end: number;
}

interface TimelineData extends Stretch, Record<Kind, { total: number; spans: Span[] }> {
  begin: number;
  end: number;
  step: number;
  heldCores: number[];
  busyCores: number[];
}

type Kind = "jobs" | "stages" | "executors";
const KINDS: Kind[] = ["jobs", "stages", "executors"];

function workBar(noun: string, span: Span, href: string): Bar {
  const id = span.attempt ? `${span.id}.${span.attempt}` : span.id;
  const took = duration(span.end - span.begin);
  return {
    ...span,
    href,
    tone: toneOf(span.status),
    text: `${id} · ${span.name}`,
    title: `${noun} ${id}: ${span.name}\n${statusText(span.status)}, ${took} from ${instant(span.begin)}`,
  };
}

function executorBar(span: Span, run: Run): Bar {
  const name = `${span.id} on ${span.name}`;
  const fate =
    span.status === "ACTIVE"
      ? ""
      : `${statusText(span.status)}: ${span.reason ?? "no reason given"}`;
  return {
    ...span,
    href: run.executorPage(span.id),
    tone: span.status === "LOST" ? "bad" : "idle",
    text: fate ? `${name} · ${fate}` : name,
    title: `Executor ${name}\n${instant(span.begin)} to ${instant(span.end)}\n${fate}`.trim(),
  };
}

function CoresChart({ data, shown }: { data: TimelineData; shown: Stretch }): VNode {
  const [pointed, setPointed] = useState<number>();
  const { heldCores: held, busyCores: busy, from, to, step } = data;
  const top = Math.ceil(Math.max(...held) > 0 ? Math.max(...held) : Math.max(...busy, 1));
  const x = (index: number): number => placeOf(Math.min(from + index * step, to), shown);
  const area = (values: number[]): string =>
    `M${x(0)} 0${values.map((value, index) => `V${-Math.min(value, top)}H${x(index + 1)}`).join("")}V0`;
  const point = (event: PointerEvent): void => {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    const time = shown.from + ((event.clientX - box.left) / box.width) * (shown.to - shown.from);
    setPointed(Math.floor((time - from) / step));
  };
  const sum = (values: number[]): number => values.reduce((total, each) => total + each, 0);
  const inUse = busy.map((value, index) => Math.min(value, held[index] ?? 0));
  const reading =
    pointed !== undefined && pointed in held
      ? `${count(busy[pointed])} of ${count(held[pointed])} busy at ${duration(from + pointed * step - data.begin)}`
      : sum(held) > 0 && `${percent(sum(inUse), sum(held))} in use`;
  return (
    <div class="cores" onPointerMove={point} onPointerLeave={() => setPointed(undefined)}>
      <svg viewBox={`0 ${-top} 100 ${top}`} preserveAspectRatio="none" aria-hidden="true">
        <path class="held" d={area(held)} />
        <path class="used" d={area(busy)} />
      </svg>
      <span class="cores-top">{count(top)}</span>
      <p>
        <span class="key used">Busy</span>
        <span class="key held">Held</span>
        {reading}
      </p>
    </div>
  );
}

function lanesOf(data: TimelineData, run: Run): Lane[] {
  return [
    {
      label: "Jobs",
      bars: data.jobs.spans.map((job) => workBar("Job", job, run.jobPage(Number(job.id)))),
    },
    {
      label: "Stages",
      bars: data.stages.spans.map((stage) =>
        workBar("Stage", stage, run.stagePage(Number(stage.id), stage.attempt)),
      ),
    },
    { label: "Cores", bars: [], chart: (shown) => <CoresChart data={data} shown={shown} /> },
    { label: "Executors", bars: data.executors.spans.map((span) => executorBar(span, run)) },
  ];
}

export function RunTimeline({ job }: { job?: number }): VNode {
  const run = useRun();
  const timeline = useResource<TimelineData>(run.own("timeline", { job, ...timeWindow(ZOOM) }));
  return (
    <Loaded resource={timeline} what="the timeline">
      {(data) => (
        <>
          <Timeline
            name={ZOOM}
            label="Jobs, stages, cores and executors over time"
            from={data.begin}
            to={data.end}
            lanes={lanesOf(data, run)}
          />
          {job !== undefined && (
            <small class="muted">Busy cores count only this job&apos;s tasks.</small>
          )}
          {KINDS.filter((kind) => data[kind].total > data[kind].spans.length).map((kind) => (
            <small key={kind} class="muted">
              Of {count(data[kind].total)} {kind}, {count(data[kind].spans.length)} are shown: the
              failed and the longest. Zoom in for the rest.
            </small>
          ))}
        </>
      )}
    </Loaded>
  );
}
