// How the metrics are spread over a stage's successful tasks: quantiles, and a histogram of one.

import type { VNode } from "preact";

import { Section } from "../../components/layout";
import { Empty, Loaded } from "../../components/loaded";
import { LocalTable, pagingOf, type Column } from "../../components/table";
import { count, counted } from "../../lib/format";
import { useResource } from "../../lib/resource";
import { param, setParams } from "../../lib/router";
import { useRun, type Run } from "../../lib/run";
import { METRICS, type Metric } from "./metrics";
import { stageRoute, withTasks, type Stage } from "./model";

interface Distribution {
  name: string;
  quantiles: [number, number, number, number, number, number];
  maxTaskId: number;
  binWidth: number;
  bins: number[];
}

type Spread = Distribution & Metric;

const QUANTILES = ["Min", "25%", "Median", "75%", "95%", "Max"];
/** Of the plot's height, in percent. */
const LOWEST_BAR = 7;

function Histogram({ spread }: { spread: Spread }): VNode {
  const { title, format, bins, binWidth, maxTaskId } = spread;
  const [least, , median, , , max] = spread.quantiles;
  const min = Math.min(least, 0);
  const tallest = Math.max(...bins);
  // On a logarithmic scale, so that one task shows beside many thousands.
  const height = (n: number): number =>
    n === 0
      ? 0
      : tallest === 1
        ? 50
        : LOWEST_BAR + ((100 - LOWEST_BAR) * Math.log(n)) / Math.log(tallest);
  const medianBin = Math.floor((median - min) / binWidth);
  const binText = (n: number, bin: number): string => {
    const from = min + bin * binWidth;
    const ends = new Set([format(from), format(Math.min(from + binWidth - 1, max))]);
    return `${counted(n, "task")}: ${[...ends].join(" to ")}`;
  };
  // Neighbours' counts would run into each other, so only a peak has one.
  const isPeak = (n: number, bin: number): boolean =>
    n > (bins[bin - 1] ?? 0) && n >= (bins[bin + 1] ?? 0);
  return (
    <figure class="histogram">
      <figcaption>
        <strong>{title}</strong>: the median is {format(median)}
        {max > median && (
          <>
            , and <a href={withTasks({ task: maxTaskId })}>task {maxTaskId}</a> has {format(max)}
            {median > 0 && max >= 1.5 * median && (
              <>
                , <strong>{count(max / median)}× as much</strong>
              </>
            )}
          </>
        )}
        .
      </figcaption>
      <div class="histogram-bars" role="img" aria-label={`Histogram of ${title}`}>
        {bins.map((n, bin) => (
          <div key={bin} title={binText(n, bin)}>
            <span
              class={bin === medianBin ? "median" : undefined}
              style={{ height: `${height(n)}%` }}
            >
              {isPeak(n, bin) && <small>{count(n)}</small>}
            </span>
          </div>
        ))}
      </div>
      <small class="histogram-axis muted">
        <span>{format(min)}</span>
        <span>Tasks, on a logarithmic scale. The median's bar is grey.</span>
        <span>{format(max)}</span>
      </small>
    </figure>
  );
}

function quantileColumns(run: Run, chosen: Spread): Column<Spread>[] {
  const name = (spread: Spread): VNode => (
    <button aria-pressed={spread === chosen} onClick={() => setParams({ metric: spread.name })}>
      {spread.title}
    </button>
  );
  const quantile = (title: string, index: number): Column<Spread> => ({
    title,
    kind: "number",
    cell: ({ format, quantiles, maxTaskId }) =>
      title === "Max" ? (
        <a href={withTasks({ task: maxTaskId })} title={`Task ${maxTaskId}`}>
          {format(quantiles[index])}
        </a>
      ) : (
        format(quantiles[index])
      ),
  });
  return [{ title: "Metric", cell: name }, ...QUANTILES.map(quantile)];
}

function Spreads({ found }: { found: Distribution[] }): VNode {
  const run = useRun();
  const spreads = METRICS.flatMap((metric): Spread[] =>
    found.filter(({ name }) => name === metric.name).map((each) => ({ ...each, ...metric })),
  );
  const chosen = spreads.find(({ name }) => name === param("metric")) ?? spreads[0];
  if (!chosen) return <Empty>No task has succeeded, so there is nothing to compare.</Empty>;
  return (
    <div class="stage-spreads">
      <Histogram spread={chosen} />
      <LocalTable
        columns={quantileColumns(run, chosen)}
        rows={spreads}
        paging={pagingOf("metrics.")}
        empty=""
      />
    </div>
  );
}

export function Distributions({ stage }: { stage: Stage }): VNode {
  const found = useResource<{ tasks: number; metrics: Distribution[] }>(
    stageRoute(useRun(), stage, "distributions"),
  );
  const tasks = found.data?.tasks ?? 0;
  return (
    <Section
      title="Task metrics"
      aside={
        tasks > 0 && (
          <small class="muted">
            Over {counted(tasks, "successful task")}. Choose a metric to see its histogram.
          </small>
        )
      }
    >
      <Loaded resource={found} what="the metrics">
        {({ metrics }) => <Spreads found={metrics} />}
      </Loaded>
    </Section>
  );
}
