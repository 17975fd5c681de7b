// The sources, state and sink of one report.

import type { VNode } from "preact";

import { Facts, Section, type Fact } from "../../components/layout";
import { LongText } from "../../components/text";
import { bytes, count, duration } from "../../lib/format";
import { outputRows, type Report, type Source, type StateOperator } from "./progress";

const offset = (text: string | undefined): VNode | undefined =>
  text ? <LongText text={text} /> : undefined;

function sourceFacts(source: Source): Fact[] {
  return [
    ["Rows", count(source.numInputRows)],
    ["Arriving rows/s", count(source.inputRowsPerSecond)],
    ["Processed rows/s", count(source.processedRowsPerSecond)],
    ["Start offset", offset(source.startOffset)],
    ["End offset", offset(source.endOffset)],
    ["Latest offset", offset(source.latestOffset)],
    ...Object.entries(source.metrics),
  ];
}

function stateFacts(state: StateOperator): Fact[] {
  return [
    ["Rows", count(state.numRowsTotal)],
    ["Memory", bytes(state.memoryUsedBytes)],
    ["Updating", duration(state.allUpdatesTimeMs)],
    ["Removing", duration(state.allRemovalsTimeMs)],
    ["Committing", duration(state.commitTimeMs)],
    ...Object.entries(state.customMetrics).map(([name, value]): Fact => [
      name,
      value > 0 && count(value),
    ]),
  ];
}

export function ReportParts({ report }: { report: Report }): VNode {
  const { sources, stateOperators, sink } = report;
  const part = (title: string, facts: Fact[]): VNode => (
    <div>
      <h3 class="wrap">{title}</h3>
      <Facts facts={facts} />
    </div>
  );
  return (
    <Section
      title="Sources, state and sink"
      aside={<span class="muted">In batch {report.batchId}</span>}
    >
      {sources.map((source) => part(`Source: ${source.description}`, sourceFacts(source)))}
      {stateOperators.map((state) =>
        part(`State: ${state.operatorName || "(no name)"}`, stateFacts(state)),
      )}
      {part(`Sink: ${sink.description}`, [
        ["Rows", count(outputRows(report))],
        ...Object.entries(sink.metrics),
      ])}
    </Section>
  );
}
