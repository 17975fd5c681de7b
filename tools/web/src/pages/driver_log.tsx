// The driver's own log, an excerpt at a time. With no position it shows the end, and follows it.

import "./driver_log.css";

import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { Section } from "../components/layout";
import { Empty, Loaded } from "../components/loaded";
import { bytes } from "../lib/format";
import { useResource } from "../lib/resource";
import { numberParam, setParams, type Params } from "../lib/router";
import { useRun } from "../lib/run";

interface Excerpt {
  name: string;
  size: number;
  from: number;
  to: number;
  text: string;
}

function Text({ text, startsAtEnd }: { text: string; startsAtEnd: boolean }): VNode {
  const box = useRef<HTMLPreElement>(null);
  const sticks = useRef(startsAtEnd);
  useLayoutEffect(() => {
    if (sticks.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text]);
  const noteScroll = ({ currentTarget: pre }: { currentTarget: HTMLElement }): void => {
    sticks.current = startsAtEnd && pre.scrollHeight - pre.scrollTop - pre.clientHeight < 4;
  };
  return (
    <pre class="driver-log" tabIndex={0} ref={box} onScroll={noteScroll}>
      {text}
    </pre>
  );
}

function Steps({ excerpt: { from, to, size } }: { excerpt: Excerpt }): VNode {
  const step = (label: string, disabled: boolean, position: Params): VNode => (
    <button
      disabled={disabled}
      onClick={() => setParams({ from: undefined, to: undefined, ...position })}
    >
      {label}
    </button>
  );
  return (
    <div class="pager">
      <span class="muted">
        {bytes(from)} to {bytes(to)} of {bytes(size)}
      </span>
      {step("Start", from === 0, { from: 0 })}
      {step("Earlier", from === 0, { to: from })}
      {step("Later", to >= size, { from: to })}
      {step("End", to >= size, {})}
    </div>
  );
}

export function DriverLogPage(): VNode {
  const run = useRun();
  const [from, to] = [numberParam("from"), numberParam("to")];
  const log = useResource<Excerpt>(run.own("driverLog", { from, to }));
  const download = log.data && (
    <a class="button" href={run.own("driverLog/download")} download="">
      Download {log.data.name}
    </a>
  );
  return (
    <Section title="Driver log" aside={download}>
      <Loaded
        resource={log}
        what="the driver log"
        absent={`Nothing to show: ${log.error?.message}.`}
      >
        {(excerpt) =>
          excerpt.size === 0 ? (
            <Empty>The driver has written nothing yet.</Empty>
          ) : (
            <>
              <Text key={`${from} ${to}`} text={excerpt.text} startsAtEnd={from === undefined} />
              <Steps excerpt={excerpt} />
            </>
          )
        }
      </Loaded>
    </Section>
  );
}
