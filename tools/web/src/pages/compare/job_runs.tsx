// The job's duration over its runs, and the choice of a baseline.

import type { VNode } from "preact";

import { Chart, type Series } from "../../components/chart";
import { Section } from "../../components/layout";
import { duration, instant } from "../../lib/format";
import { navigate, param } from "../../lib/router";
import { useRun } from "../../lib/run";
import { nameOf, type JobRun } from "./comparison";

/** Other parameters are dropped, as they page and sort the last comparison. */
const choose = (baseline: string): void =>
  navigate(location.pathname + (baseline && `?${new URLSearchParams({ baseline })}`));

function BaselineChoice({ others }: { others: JobRun[] }): VNode {
  const chosen = param("baseline") ?? "";
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    choose(String(new FormData(event.target as HTMLFormElement).get("id")).trim());
  };
  return (
    <form class="aside compare-choice" onSubmit={submit}>
      <label class="muted">
        Baseline{" "}
        <select value={chosen} onChange={(event) => choose(event.currentTarget.value)}>
          <option value="">A typical earlier run</option>
          {chosen && !others.some((each) => nameOf(each) === chosen) && (
            <option value={chosen}>{chosen}</option>
          )}
          {[...others].reverse().map((each) => (
            <option key={nameOf(each)} value={nameOf(each)}>
              {instant(each.startTime)} · {duration(each.duration)} · {each.outcome}
            </option>
          ))}
        </select>
      </label>
      <input name="id" required aria-label="Any application ID" placeholder="Any application ID" />
      <button>Compare</button>
    </form>
  );
}

/** `baseline` is the name of the run that the page compares with, if any. */
export function JobRuns({ runs, baseline }: { runs: JobRun[]; baseline?: string }): VNode {
  const own = nameOf(useRun().attempt);
  const ended = runs.filter((each) => each.duration !== undefined);
  const names = ended.map(nameOf);
  const where = (test: (each: JobRun) => boolean): Series["values"] =>
    ended.map((each) => (test(each) ? each.duration : undefined));
  const series: Series[] = [
    { label: "Duration", values: where(() => true), color: "--series-6" },
    {
      label: "This run",
      values: where((each) => nameOf(each) === own),
      mark: "◯",
      color: "--accent",
    },
    {
      label: "Baseline",
      values: where((each) => nameOf(each) === baseline),
      mark: "◆",
      color: "--link",
    },
    {
      label: "Failed",
      values: where((each) => each.outcome === "failed"),
      mark: "✕",
      color: "--bad",
    },
  ];
  const pick = (index: number): void => {
    const name = names[index];
    if (name !== undefined && name !== own) choose(name);
  };
  return (
    <Section
      title="Runs of this job"
      aside={<BaselineChoice others={runs.filter((each) => nameOf(each) !== own)} />}
    >
      {ended.length > 1 ? (
        <Chart
          title="Duration of each run"
          unit="duration"
          times={ended.map((each) => each.startTime)}
          series={series.filter(({ values }) => values.some((value) => value !== undefined))}
          pointName={(index) => `${names[index]} · ${ended[index]?.outcome}`}
          restAt={names.includes(own) ? names.indexOf(own) : undefined}
          onPick={pick}
        />
      ) : (
        <p class="muted">Durations are charted once two runs have ended.</p>
      )}
    </Section>
  );
}
