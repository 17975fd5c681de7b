// Bars over time, in lanes. The stretch that is zoomed to lives in the address.

import type { ComponentChildren, VNode } from "preact";
import { useRef } from "preact/hooks";

import { duration, instant } from "../lib/format";
import { param, setParams } from "../lib/router";
import type { Tone } from "./status";
import "./timeline.css";

export interface Stretch {
  from: number;
  to: number;
}

export interface Bar {
  begin: number;
  end: number;
  tone: Tone;
  title: string;
  text?: string;
  href?: string;
}

export interface Lane {
  label: string;
  href?: string;
  bars: Bar[];
  /** Drawn across the lane in place of bars, for the stretch that is shown. */
  chart?: (shown: Stretch) => ComponentChildren;
}

interface TimelineProps extends Stretch {
  /** The parameter that holds the zoom. */
  name: string;
  label: string;
  lanes: Lane[];
  /** The instant that the axis counts from; `from` by default. */
  origin?: number;
}

const SHORTEST_STRETCH = 10;
const SHORTEST_DRAG = 5;
const LANE_HEIGHT = 132;
const ROW_HEIGHT = 22;
/** With more bars than this, Tab passes over them. */
const MOST_TAB_STOPS = 60;
const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const TICK_STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((n) => n * unit)),
  ...[1, 2, 3, 6, 12, 24].map((n) => n * HOUR),
];

/** The stretch that the timeline `name` is zoomed to, if it is. */
export function timeWindow(name: string): Partial<Stretch> {
  const match = /^(\d{1,14})-(\d{1,14})$/.exec(param(name) ?? "");
  const [from, to] = [Number(match?.[1]), Number(match?.[2])];
  return from < to ? { from, to } : {};
}

/** How far along the stretch a time lies, in percent. */
export const placeOf = (time: number, { from, to }: Stretch): number =>
  (100 * (time - from)) / (to - from);

/** The stretch, moved and if need be shortened to lie within the whole. */
function within({ from, to }: Stretch, whole: Stretch): Stretch {
  const length = Math.min(Math.max(Math.round(to - from), SHORTEST_STRETCH), whole.to - whole.from);
  const start = Math.min(Math.max(Math.round(from), whole.from), whole.to - length);
  return { from: start, to: start + length };
}

function tickText(millis: number): string {
  const size = Math.abs(millis);
  const parts = [
    [Math.floor(size / HOUR), "h"],
    [Math.floor((size % HOUR) / MINUTE), "min"],
    [(size % MINUTE) / SECOND, "s"],
  ];
  const text = parts.flatMap((part) => (part[0] ? part : [])).join(" ");
  return (millis < 0 ? "−" : "") + (text || "0");
}

function ticksOf({ from, to }: Stretch, origin: number): number[] {
  const least = (to - from) / 10;
  const step =
    TICK_STEPS.find((each) => each >= least) ?? Math.ceil(least / (24 * HOUR)) * 24 * HOUR;
  const ticks = [];
  for (let at = origin + Math.ceil((from - origin) / step) * step; at < to; at += step)
    ticks.push(at);
  return ticks;
}

/** Gives each bar the first row that is free when it begins. */
function packed(bars: Bar[]): { placed: [Bar, number][]; rows: number } {
  const ends: number[] = [];
  const placed = [...bars]
    .sort((a, b) => a.begin - b.begin)
    .map((bar): [Bar, number] => {
      const free = ends.findIndex((end) => end <= bar.begin);
      const row = free < 0 ? ends.length : free;
      ends[row] = bar.end;
      return [bar, row];
    });
  return { placed, rows: Math.max(ends.length, 1) };
}

function Bars({ bars, shown, tabs }: { bars: Bar[]; shown: Stretch; tabs: boolean }): VNode {
  const { placed, rows } = packed(
    bars.filter((bar) => bar.end >= shown.from && bar.begin <= shown.to),
  );
  const pitch = Math.min(Math.max(Math.floor(LANE_HEIGHT / rows), 2), ROW_HEIGHT);
  const height = pitch - (pitch > 8 ? 2 : 1);
  return (
    <div class="timeline-bars" style={{ height: `${rows * pitch}px` }}>
      {placed.map(([bar, row], index) => {
        const left = Math.max(placeOf(bar.begin, shown), 0);
        const width = Math.min(placeOf(bar.end, shown), 100) - left;
        const text = bar.tone === "bad" ? `✕ ${bar.text ?? ""}` : bar.text;
        return (
          <a
            key={index}
            class={bar.tone}
            href={bar.href}
            title={bar.title}
            aria-label={bar.href && bar.title}
            draggable={false}
            tabIndex={tabs ? undefined : -1}
            style={{
              left: `${left}%`,
              width: `${width}%`,
              top: `${row * pitch}px`,
              height: `${height}px`,
              lineHeight: `${height}px`,
            }}
          >
            {height >= 14 && width > 2 && text}
          </a>
        );
      })}
    </div>
  );
}

/** Shades `marker` while the pointer is dragged, then reports the part of its parent, from 0 to 1. */
function followDrag(
  start: PointerEvent,
  marker: HTMLElement,
  onChosen: (from: number, to: number) => void,
): void {
  const box = marker.parentElement?.getBoundingClientRect();
  if (!box || start.button !== 0 || start.clientX < box.left || start.clientX > box.right) return;
  const share = (x: number): number => Math.min(Math.max((x - box.left) / box.width, 0), 1);
  const part = ({ clientX }: PointerEvent): [number, number] => [
    share(Math.min(start.clientX, clientX)),
    share(Math.max(start.clientX, clientX)),
  ];
  const drag = new AbortController();
  const stop = (): void => {
    drag.abort();
    marker.style.width = "0";
  };
  const move = (event: PointerEvent): void => {
    const [from, to] = part(event);
    Object.assign(marker.style, { left: `${100 * from}%`, width: `${100 * (to - from)}%` });
  };
  const finish = (event: PointerEvent): void => {
    stop();
    if (Math.abs(event.clientX - start.clientX) < SHORTEST_DRAG) return;
    // A drag that stays on one bar must not follow its link.
    const swallow = (click: Event): void => click.preventDefault();
    addEventListener("click", swallow, { capture: true, once: true });
    setTimeout(() => removeEventListener("click", swallow, true));
    onChosen(...part(event));
  };
  addEventListener("pointermove", move, { signal: drag.signal });
  addEventListener("pointerup", finish, { signal: drag.signal });
  addEventListener("pointercancel", stop, { signal: drag.signal });
}

export function Timeline({ name, label, from, to, lanes, origin = from }: TimelineProps): VNode {
  const marker = useRef<HTMLDivElement>(null);
  const whole = { from, to: Math.max(to, from + 1) };
  const shown = within({ ...whole, ...timeWindow(name) }, whole);
  const length = shown.to - shown.from;
  const zoomed = length < whole.to - whole.from;
  const ticks = ticksOf(shown, origin);
  const tabs = lanes.reduce((sum, lane) => sum + lane.bars.length, 0) <= MOST_TAB_STOPS;

  /** 0 and 1 are the ends of what is shown now. */
  const show = (begin: number, end: number): void => {
    const next = within(
      { from: shown.from + begin * length, to: shown.from + end * length },
      whole,
    );
    const all = next.from === whole.from && next.to === whole.to;
    setParams({ [name]: all ? undefined : `${next.from}-${next.to}` });
  };
  const button = (text: string, enabled: boolean, begin: number, end: number): VNode => (
    <button disabled={!enabled} onClick={() => show(begin, end)}>
      {text}
    </button>
  );

  return (
    <div class="timeline" role="group" aria-label={label}>
      <div class="timeline-scroller">
        <div
          class="timeline-lanes"
          onPointerDown={(event) => marker.current && followDrag(event, marker.current, show)}
        >
          <div class="timeline-grid" aria-hidden="true">
            {ticks.map((tick) => (
              <i key={tick} style={{ left: `${placeOf(tick, shown)}%` }} />
            ))}
            <div ref={marker} />
          </div>
          <div class="timeline-axis">
            {ticks.map((tick) => (
              <span key={tick} title={instant(tick)} style={{ left: `${placeOf(tick, shown)}%` }}>
                {placeOf(tick, shown) < 96 && tickText(tick - origin)}
              </span>
            ))}
          </div>
          {lanes.map((lane) => (
            <div key={lane.label} class="timeline-lane" role="group" aria-label={lane.label}>
              <a class="clip" href={lane.href} title={lane.label}>
                {lane.label}
              </a>
              {lane.chart?.(shown) ?? <Bars bars={lane.bars} shown={shown} tabs={tabs} />}
            </div>
          ))}
        </div>
      </div>
      <div class="pager">
        <span class="muted">
          {duration(length)} from {instant(shown.from)}. Drag to zoom.
        </span>
        {zoomed && button("Earlier", shown.from > whole.from, -0.5, 0.5)}
        {zoomed && button("Later", shown.to < whole.to, 0.5, 1.5)}
        {button("Zoom in", length > SHORTEST_STRETCH, 0.25, 0.75)}
        {button("Zoom out", zoomed, -0.5, 1.5)}
        <button disabled={!zoomed} onClick={() => setParams({ [name]: undefined })}>
          Show all
        </button>
      </div>
    </div>
  );
}
