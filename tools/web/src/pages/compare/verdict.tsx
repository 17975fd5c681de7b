// The answer: slower or faster, and why.

import type { VNode } from "preact";

import { Facts, Section } from "../../components/layout";
import { Status, statusText } from "../../components/status";
import { LongText } from "../../components/text";
import { count, instant } from "../../lib/format";
import { pageOf } from "../../lib/run";
import { baselineOf, inSeconds, nameOf, signed, type Cause, type Comparison } from "./comparison";

const VERDICT_TONES = { slower: "bad", faster: "good", noise: "", failed: "bad", running: "busy" };

function headline({
  verdict,
  outcome,
  seconds,
  differenceSeconds,
  differencePercent,
}: Comparison): string {
  if (verdict === "noise") return "As fast as the baseline, within noise";
  if (verdict === "failed") return `${statusText(outcome)} after ${inSeconds(seconds)}`;
  if (verdict === "running") return `Still running after ${inSeconds(seconds)}`;
  const share = count(Math.round(Math.abs(differencePercent)));
  return `${inSeconds(Math.abs(differenceSeconds))} (${share}%) ${verdict} than the baseline`;
}

export function Verdict({ comparison }: { comparison: Comparison }): VNode {
  const { cause, baselineOutcome } = comparison;
  const baseline = baselineOf(comparison);
  const error = [cause?.exception, cause?.message].filter(Boolean).join(": ");
  return (
    <section class="card" aria-label="Verdict">
      <h2 class={`compare-verdict ${VERDICT_TONES[comparison.verdict]}`}>{headline(comparison)}</h2>
      {comparison.verdict === "failed" && error && <LongText text={error} />}
      {comparison.warnings.map((warning) => (
        <p key={warning} class="warn">
          {warning}
        </p>
      ))}
      <Facts
        facts={[
          ["This run took", inSeconds(comparison.seconds)],
          ["The baseline took", inSeconds(comparison.baselineSeconds)],
          ["Noise", `±${inSeconds(comparison.noiseSeconds)}`],
          [
            "Baseline",
            <>
              <a class="within-text" href={pageOf(baseline)}>
                {nameOf(baseline)}
              </a>{" "}
              {comparison.baselineName}
            </>,
          ],
          ["Its start", instant(comparison.baselineStartTime)],
          ["Its outcome", baselineOutcome !== "succeeded" && <Status status={baselineOutcome} />],
          ["Why this baseline", comparison.baselineReason],
        ]}
      />
    </section>
  );
}

/** Bars go right from zero for time lost, and left for time saved. */
export function Causes({ causes }: { causes: Cause[] }): VNode | null {
  if (causes.length === 0) return null;
  const amounts = causes.map((cause) => cause.seconds);
  const [least, most] = [Math.min(0, ...amounts), Math.max(0, ...amounts)];
  const share = (seconds: number): string => `${(100 * seconds) / (most - least || 1)}%`;
  return (
    <Section
      title="Causes"
      aside={<span class="muted">Estimates that add up to the difference</span>}
    >
      <ol class="compare-causes">
        {causes.map(({ cause, seconds, evidence, settings }) => (
          <li key={cause}>
            <strong>{statusText(cause)}</strong>
            <strong class="number">{signed(seconds)}</strong>
            <div class={`compare-bar ${seconds > 0 ? "bad" : "good"}`} aria-hidden="true">
              <span
                style={{
                  left: share(Math.min(seconds, 0) - least),
                  width: share(Math.abs(seconds)),
                }}
              />
              <span class="compare-zero" style={{ left: share(-least) }} />
            </div>
            <div class="wrap">
              {evidence.map((sentence) => (
                <p key={sentence}>{sentence}</p>
              ))}
              {settings.map(({ key, baseline = "not set", value = "not set" }) => (
                <p key={key}>
                  <code>
                    {key}: {baseline} → {value}
                  </code>
                </p>
              ))}
            </div>
          </li>
        ))}
      </ol>
    </Section>
  );
}
