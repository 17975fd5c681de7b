// One SQL query.

import "./query/query.css";

import type { VNode } from "preact";

import { JobList, QueryList, StageList, type QueryRow } from "../components/entity_tables";
import { Facts, Fold, Section } from "../components/layout";
import { Empty, Loaded } from "../components/loaded";
import { Status } from "../components/status";
import { LocalTable, pagingOf, textColumn } from "../components/table";
import { IdLinks, LongText } from "../components/text";
import { count, duration, instant } from "../lib/format";
import { useResource } from "../lib/resource";
import { numberParam } from "../lib/router";
import { useRun } from "../lib/run";
import type { Plan } from "./query/plan";
import { PlanView } from "./query/plan_view";

interface Query extends QueryRow, Plan {
  error?: string;
  details: string;
  modifiedConfigs: Record<string, string>;
}

type Setting = [name: string, value: string];

function Summary({ query }: { query: Query }): VNode {
  const run = useRun();
  const { id, rootId, jobIds, error } = query;
  return (
    <Section title={`Query ${id}`}>
      {query.name && <LongText text={query.name} />}
      <Facts
        facts={[
          ["Status", <Status key="status" status={query.status} />],
          ["Submitted", instant(query.submissionTime)],
          ["Duration", duration(query.duration)],
          ["Operators", count(query.nodes.filter((node) => !node.isCluster).length)],
          ["Jobs", jobIds.length > 0 && <IdLinks ids={jobIds} to={(job) => run.jobPage(job)} />],
          ["Part of", rootId !== id && <a href={run.queryPage(rootId)}>Query {rootId}</a>],
        ]}
      />
      {error && (
        <div class="bad">
          <LongText text={error} headline={query.cause} />
        </div>
      )}
    </Section>
  );
}

function SubQueries({ root }: { root: number }): VNode | null {
  const { data } = useResource<{ total: number }>(useRun().own("sql", { root, limit: 1 }));
  return data?.total ? <QueryList title="Sub-queries" where={{ root }} prefix="sub." /> : null;
}

function PlanText({ id }: { id: number }): VNode {
  const found = useResource<{ planDescription: string }>(
    useRun().spark(`sql/${id}`, { details: "false" }),
  );
  return (
    <Loaded resource={found} what="the plan text">
      {({ planDescription }) => <pre tabIndex={0}>{planDescription}</pre>}
    </Loaded>
  );
}

function QueryDetails({ query }: { query: Query }): VNode {
  const settings = Object.entries(query.modifiedConfigs);
  const where = { execution: query.id };
  return (
    <>
      <Summary query={query} />
      <SubQueries root={query.id} />
      <Section title="Plan">
        <PlanView plan={query} query={query.id} />
      </Section>
      <Fold title="Plan text" name="text">
        <PlanText id={query.id} />
      </Fold>
      {settings.length > 0 && (
        <Fold title="Changed settings" name="settings">
          <LocalTable
            columns={[
              textColumn<Setting>("Name", ([name]) => name),
              { title: "Value", kind: "wide", cell: ([, value]) => <LongText text={value} /> },
            ]}
            rows={settings}
            paging={pagingOf("settings.", "Name")}
            empty="No setting was changed."
          />
        </Fold>
      )}
      {query.details && (
        <Fold title="Call stack" name="stack">
          <pre tabIndex={0}>{query.details}</pre>
        </Fold>
      )}
      {query.jobIds.length > 0 && (
        <>
          <JobList where={where} prefix="jobs." />
          <StageList where={where} prefix="stages." />
        </>
      )}
    </>
  );
}

export function QueryPage(): VNode {
  const run = useRun();
  const id = numberParam("id");
  const found = useResource<Query>(id === undefined ? undefined : run.own(`sql/${id}`));
  if (id === undefined) return <Empty>The address names no query.</Empty>;
  return (
    <Loaded resource={found} what="the query" absent={`This application has no query ${id}.`}>
      {(query) => <QueryDetails query={query} />}
    </Loaded>
  );
}
