// The settings, operators, queries and stages of two runs, side by side.

import type { ComponentChildren, VNode } from "preact";

import { Section } from "../../components/layout";
import {
  LocalTable,
  numberColumn,
  pagingOf,
  textColumn,
  type Column,
} from "../../components/table";
import { Status } from "../../components/status";
import { LongText } from "../../components/text";
import { count } from "../../lib/format";
import { pageOf, useRun, type AttemptName } from "../../lib/run";
import { baselineOf, inSeconds, signed, type Comparison, type Match } from "./comparison";

const PAGE_SIZE = 15;

type Pair = [subject: ComponentChildren, baseline: ComponentChildren, current: ComponentChildren];

function Pairs({
  title,
  subject,
  pairs,
}: {
  title: string;
  subject: string;
  pairs: Pair[];
}): VNode | null {
  if (pairs.length === 0) return null;
  const columns = [subject, "Baseline", "This run"].map((heading, index): Column<Pair> => ({
    title: heading,
    cell: (pair) => pair[index],
  }));
  const paging = pagingOf(`${subject.toLowerCase()}-changes-`, "", PAGE_SIZE);
  return (
    <Section title={title}>
      <div class="compare-pair stack">
        <LocalTable columns={columns} rows={pairs} paging={paging} empty="" />
      </div>
    </Section>
  );
}

const setting = (value: string | undefined): VNode =>
  value === undefined ? <span class="muted">not set</span> : <LongText text={value} />;

const operator = (name: string | undefined, description = ""): VNode =>
  name === undefined ? (
    <span class="muted">none</span>
  ) : (
    <LongText text={description || name} headline={name} />
  );

const QUERIES = { title: "Queries", noun: "query", page: "SQL/execution/" };
const STAGES = { title: "Stages", noun: "stage", page: "stages/stage/" };
type Kind = typeof QUERIES;

function link({ noun, page }: Kind, attempt: AttemptName, id: number | undefined): VNode {
  if (id === undefined) return <span class="muted">not run</span>;
  return (
    <a class="within-text" href={pageOf(attempt, page, { id })}>
      {noun} {id}
    </a>
  );
}

const STAGE_COLUMNS: Column<Match>[] = [
  textColumn("Operator", (match) => match.operator ?? match.baselineOperator ?? ""),
  {
    title: "Tasks",
    cell: ({ tasks, baselineTasks }) =>
      [...new Set([baselineTasks, tasks])]
        .filter((each) => each !== undefined)
        .map((each) => count(each))
        .join(" → "),
  },
];

function Matches({
  kind,
  matches,
  baseline,
}: {
  kind: Kind;
  matches: Match[];
  baseline: AttemptName;
}): VNode | null {
  const { attempt } = useRun();
  if (matches.length === 0) return null;
  const name = (match: Match): VNode => (
    <span class="clip" title={match.name}>
      {match.name}
    </span>
  );
  const columns: Column<Match>[] = [
    { ...textColumn("Name", (match) => match.name, name), kind: "wide" },
    ...(kind === STAGES ? STAGE_COLUMNS : []),
    { title: "Status", cell: ({ status }) => status && <Status status={status} /> },
    { title: "In the baseline", cell: (match) => link(kind, baseline, match.baselineId) },
    numberColumn("Baseline took", (match) => match.baselineSeconds, inSeconds),
    { title: "In this run", cell: (match) => link(kind, attempt, match.id) },
    numberColumn("This run took", (match) => match.seconds, inSeconds),
    numberColumn(
      "Change",
      ({ seconds = 0, baselineSeconds = 0 }) => seconds - baselineSeconds,
      signed,
    ),
  ];
  return (
    <Section title={kind.title}>
      <LocalTable
        columns={columns}
        rows={matches}
        paging={pagingOf(`${kind.noun}-`, "", PAGE_SIZE)}
        empty=""
      />
    </Section>
  );
}

export function Changes({ comparison }: { comparison: Comparison }): VNode {
  const { attempt } = useRun();
  const baseline = baselineOf(comparison);
  const settings = comparison.settings.map((each): Pair => [
    <code>{each.key}</code>,
    setting(each.baseline),
    setting(each.value),
  ]);
  const operators = comparison.queries.flatMap((query) =>
    (query.operators ?? []).map((each): Pair => [
      <span class="clip" title={query.name}>
        {link(QUERIES, attempt, query.id)} {query.name}
      </span>,
      operator(each.baseline, each.baselineDescription),
      operator(each.operator, each.description),
    ]),
  );
  return (
    <>
      <Pairs title="Changed settings" subject="Setting" pairs={settings} />
      <Pairs title="Changed operators" subject="Query" pairs={operators} />
      <Matches kind={QUERIES} matches={comparison.queries} baseline={baseline} />
      <Matches kind={STAGES} matches={comparison.stages} baseline={baseline} />
    </>
  );
}
