// The plan as a graph, beside its costliest operators or the selected one.

import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";

import { GraphView } from "../../components/graph/graph_view";
import { Empty } from "../../components/loaded";
import { duration } from "../../lib/format";
import { numberParam, setParams } from "../../lib/router";
import { OperatorPanel } from "./operator";
import {
  costliest,
  counterpartOf,
  gistOf,
  graphOf,
  type Cost,
  type Plan,
  type PlanNode,
} from "./plan";

const MOST_COSTS = 7;

function Costliest({ plan, costs }: { plan: Plan; costs: Cost[] }): VNode {
  if (costs.length === 0)
    return <Empty>No operator reported a time. Select one to see more.</Empty>;
  const about = (node: PlanNode): string =>
    node.isCluster
      ? plan.nodes
          .filter(({ clusterId, name }) => clusterId === node.id && name !== "Project")
          .map(({ name }) => name)
          .reverse()
          .join(" → ")
      : gistOf(node);
  return (
    <div class="costliest">
      <h3>Costliest operators</h3>
      {costs.map(({ node, timer, millis }) => (
        <button key={node.id} onClick={() => setParams({ node: node.id })}>
          <strong class="clip">{node.name}</strong>
          <strong class="number">{duration(millis)}</strong>
          <small class="clip muted">{about(node)}</small>
          <small class="number muted">{timer}</small>
        </button>
      ))}
      <small class="muted">
        Each time is the longest timer of an operator or codegen group, summed over its tasks. A
        timer can include other operators of its stage, so times overlap and do not add up. A group
        that feeds another directly counts with that one. The driver’s wait for a broadcast or
        subquery is left out.
      </small>
    </div>
  );
}

/** The operator that the address names. The address follows it when Spark plans again. */
function useSelected(plan: Plan): PlanNode | undefined {
  const id = numberParam("node");
  const last = useRef<{ plan: Plan; node?: PlanNode }>({ plan });
  const { plan: former, node: was } = last.current;
  const follows = was !== undefined && was.id === id && former !== plan;
  const node = follows ? counterpartOf(was, former, plan) : plan.nodes[id ?? -1];
  useLayoutEffect(() => {
    last.current = { plan, node };
    if (follows && node?.id !== id) setParams({ node: node?.id }, true);
  });
  return node;
}

export function PlanView({ plan, query }: { plan: Plan; query: number }): VNode {
  const { graph, longest } = useMemo(() => graphOf(plan), [plan]);
  const costs = useMemo(() => costliest(plan).slice(0, MOST_COSTS), [plan]);
  const selected = useSelected(plan);
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (numberParam("node") !== undefined) element.current?.scrollIntoView({ block: "nearest" });
  }, []);
  if (graph.nodes.length === 0) return <Empty>The log holds no plan for this query.</Empty>;
  const legend = longest > 0 && (
    <>
      Time: 0 <span class="heat-scale" /> {duration(longest)}
    </>
  );
  return (
    <div ref={element}>
      <GraphView
        graph={graph}
        name="node"
        label="plan"
        start={costs[0]?.node.id.toString()}
        legend={legend}
      >
        {selected ? (
          <OperatorPanel plan={plan} node={selected} query={query} />
        ) : (
          <Costliest plan={plan} costs={costs} />
        )}
      </GraphView>
    </div>
  );
}
