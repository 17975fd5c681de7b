// The pieces that pages are laid out with.

import type { ComponentChildren, VNode } from "preact";

import { param, setParams } from "../lib/router";

interface SectionProps {
  title: string;
  /** Controls or a note, beside the title. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, aside, children }: SectionProps): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside && <div class="aside">{aside}</div>}
      </header>
      {children}
    </section>
  );
}

/** A section that starts closed, and draws nothing until opened. The parameter `name` keeps it open. */
export function Fold({ title, name, children }: SectionProps & { name: string }): VNode {
  const open = param(name) !== undefined;
  const toggle = (event: Event): void => {
    event.preventDefault();
    setParams({ [name]: open ? undefined : "open" }, true);
  };
  return (
    <details class="card" open={open} aria-label={title}>
      <summary onClick={toggle}>
        <h2>{title}</h2>
      </summary>
      {open && children}
    </details>
  );
}

export type Fact = [name: string, value: ComponentChildren];

/** Names and values in a grid. Facts with no value are left out. */
export function Facts({ facts }: { facts: Fact[] }): VNode {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value !== undefined && value !== false && value !== "")
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
