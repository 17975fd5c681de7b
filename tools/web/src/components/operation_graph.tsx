// The RDDs of a stage, or of all the stages of a job.

import type { VNode } from "preact";
import { useMemo } from "preact/hooks";

import { count } from "../lib/format";
import { useResource } from "../lib/resource";
import { param } from "../lib/router";
import { useRun, type Run } from "../lib/run";
import type { Graph, GraphItem, GraphNode } from "./graph/drawing";
import { GraphView } from "./graph/graph_view";
import { Empty, Loaded } from "./loaded";
import { statusText } from "./status";

interface Rdd {
  id: number;
  name: string;
  callSite: string;
  scopes: string[];
  parentIds: number[];
  cached: boolean;
  barrier: boolean;
}

interface StageRdds {
  id: number;
  attempt: number;
  status: string;
  rdds: Rdd[];
}

interface StageGraphs {
  total: number;
  /** The latest first. */
  stages: StageRdds[];
}

const LOOKS: Record<string, GraphItem["look"]> = { SKIPPED: "faded", FAILED: "failed" };

// An RDD can be part of several stages.
const nodeId = (stage: StageRdds, rdd: number): string => `${stage.id}.${rdd}`;

function rddNode(stage: StageRdds, rdd: Rdd): GraphNode {
  const name = `[${rdd.id}] ${rdd.name}`;
  return {
    id: nodeId(stage, rdd.id),
    group: `stage${stage.id}`,
    title: rdd.scopes.at(-1) ?? rdd.name,
    figure: [rdd.cached && "cached", rdd.barrier && "barrier"].filter(Boolean).join(", "),
    lines: [name, rdd.callSite],
    detail: [rdd.scopes.join(" › "), name, rdd.callSite].filter(Boolean).join("\n"),
    look: rdd.cached ? "marked" : stage.status === "SKIPPED" ? "faded" : undefined,
  };
}

function graphOf(run: Run, stages: StageRdds[]): Graph {
  const graph: Graph = { nodes: [], groups: [], edges: [] };
  // A shuffle reads the last RDD of a stage, which has the highest id there.
  const writers = new Map(
    stages.map((stage) => [stage.rdds.reduce((last, { id }) => Math.max(last, id), -1), stage]),
  );
  for (const stage of stages) {
    graph.groups.push({
      id: `stage${stage.id}`,
      title: `Stage ${stage.id}`,
      figure: stage.status === "COMPLETE" ? undefined : statusText(stage.status),
      href: stages.length > 1 ? run.stagePage(stage.id, stage.attempt) : undefined,
      look: LOOKS[stage.status],
    });
    const own = new Set(stage.rdds.map(({ id }) => id));
    for (const rdd of stage.rdds) {
      graph.nodes.push(rddNode(stage, rdd));
      for (const parent of rdd.parentIds) {
        const source = own.has(parent) ? stage : writers.get(parent);
        if (source) graph.edges.push({ from: nodeId(source, parent), to: nodeId(stage, rdd.id) });
      }
    }
  }
  return graph;
}

function RddGraph({ total, stages }: StageGraphs): VNode {
  const run = useRun();
  const graph = useMemo(() => graphOf(run, stages), [run, stages]);
  if (graph.nodes.length === 0) return <Empty>No RDDs are recorded.</Empty>;
  const selected = graph.nodes.find(({ id }) => id === param("rdd"));
  const legend = stages.length < total && `${count(stages.length)} of ${count(total)} stages`;
  return (
    <>
      <GraphView
        graph={graph}
        name="rdd"
        start={graph.groups[0]?.id}
        label="operation graph"
        legend={legend}
      />
      {selected && <pre class="wrap">{selected.detail}</pre>}
    </>
  );
}

export function OperationGraph(of: { job: number } | { stage: number }): VNode {
  const path = "job" in of ? `jobs/${of.job}/graph` : `stages/${of.stage}/graph`;
  const found = useResource<StageGraphs>(useRun().own(path));
  return (
    <Loaded resource={found} what="the operation graph">
      {(graphs) => <RddGraph {...graphs} />}
    </Loaded>
  );
}
