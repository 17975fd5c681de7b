// Controls that narrow a view. Each keeps its choice in a parameter of the address.

import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";

import { count } from "../lib/format";
import { param, setParams } from "../lib/router";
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
