// Controls that narrow a view. Each keeps its choice in a parameter of the address.

import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";

import { count, instant } from "../lib/format";
import { param, setParams, type Params } from "../lib/router";
import { statusText } from "./status";

const TYPING_PAUSE = 150;

interface FilterProps {
  name: string;
  label: string;
  /** The parameter that holds the page, which a new choice resets. */
  page?: string;
}

export function SearchBox({ name, label, page = "page" }: FilterProps): VNode {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<number>();
  const value = param(name) ?? "";
  useEffect(() => {
    if (input.current && timer.current === undefined) input.current.value = value;
  }, [value]);
  useEffect(() => () => clearTimeout(timer.current), []);
  const onInput = (): void => {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      timer.current = undefined;
      // One step in Back for a whole search, not one a letter.
      setParams({ [name]: input.current?.value, [page]: undefined }, param(name) !== undefined);
    }, TYPING_PAUSE);
  };
  return (
    <input ref={input} type="search" aria-label={label} placeholder={label} onInput={onInput} />
  );
}

/** One of several values, or all. A value with a count of 0 is left out. */
export function Chips({
  name,
  label,
  page = "page",
  counts,
}: FilterProps & { counts: Record<string, number | undefined> }): VNode {
  const chosen = param(name);
  const chip = (value: string | undefined, text: string, n?: number): VNode => (
    <button
      key={text}
      aria-pressed={value === chosen}
      onClick={() => setParams({ [name]: value, [page]: undefined })}
    >
      {text} {n !== undefined && <small>{count(n)}</small>}
    </button>
  );
  return (
    <div class="chips" role="group" aria-label={label}>
      {chip(undefined, "All")}
      {Object.entries(counts)
        .filter(([value, n]) => n !== 0 || value === chosen)
        .map(([value, n]) => chip(value, statusText(value), n))}
    </div>
  );
}

/** A choice that a link has made, shown so that it can be taken back. */
export function Chosen({ name, label, page = "page" }: FilterProps): VNode | null {
  if (!param(name)) return null;
  return (
    <button onClick={() => setParams({ [name]: undefined, [page]: undefined })}>{label} ✕</button>
  );
}

/** The midnight, in the browser's time zone, that starts the day so many after a YYYY-MM-DD. */
function midnightOf(day = "", later = 0): number | undefined {
  const date = new Date(`${day}T00:00`);
  const millis = date.setDate(date.getDate() + later);
  return /^\d{4}-\d\d-\d\d$/.test(day) && !Number.isNaN(millis) ? millis : undefined;
}

const dayAfter = (day: string | undefined, later: number): string | undefined => {
  const millis = midnightOf(day, later);
  return millis === undefined ? undefined : instant(millis).split(" ")[0]?.padStart(10, "0");
};

/** `since` and `before` for a route. A day is the viewer's own, like every time on these pages. */
export const periodParams = (): Params => ({
  since: midnightOf(param("since")) ?? param("since"),
  before: midnightOf(param("before")) ?? param("before"),
});

/** The first and the last day, both included, kept as `since` and `before`. */
export function Days(): VNode {
  const end = (name: string, label: string, shift: number): VNode =>
    param(name) && midnightOf(param(name)) === undefined ? (
      <Chosen name={name} label={`${statusText(name)} ${param(name)}`} />
    ) : (
      <label class="day">
        {label}
        <input
          type="date"
          value={dayAfter(param(name), -shift) ?? ""}
          onChange={({ currentTarget: { value } }) =>
            setParams(
              { [name]: dayAfter(value, shift), page: undefined },
              param(name) !== undefined,
            )
          }
        />
      </label>
    );
  return (
    <>
      {end("since", "From", 0)}
      {end("before", "To", 1)}
    </>
  );
}
