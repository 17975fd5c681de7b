// The panel for the selected operator or codegen group.

import { Fragment, type VNode } from "preact";

import { Facts } from "../../components/layout";
import { IdLinks } from "../../components/text";
import { setParams } from "../../lib/router";
import { useRun } from "../../lib/run";
import { statisticText, type Metric, type Plan, type PlanNode } from "./plan";

function MetricRow({ metric }: { metric: Metric }): VNode {
  const run = useRun();
  const { name, total, min, median, max, maxStageId, maxStageAttemptId, maxTaskId } = metric;
  return (
    <tr>
      <td>
        {name}
        {max && max.value > 0 && (
          <small class="muted">
            min {statisticText(metric, min)} · median {statisticText(metric, median)} · max{" "}
            {statisticText(metric, max)}{" "}
            {maxStageId === undefined ? (
              "on the driver"
            ) : (
              <a href={run.stagePage(maxStageId, maxStageAttemptId, { task: maxTaskId })}>
                in stage {maxStageId}.{maxStageAttemptId}, task {maxTaskId}
              </a>
            )}
          </small>
        )}
      </td>
      <td class="number">{statisticText(metric, total)}</td>
    </tr>
  );
}

export function OperatorPanel({
  plan,
  node,
  query,
}: {
  plan: Plan;
  node: PlanNode;
  query: number;
}): VNode {
  const run = useRun();
  const group = plan.nodes[node.clusterId ?? -1];
  const members = plan.nodes.filter(({ clusterId }) => clusterId === node.id).reverse();
  // An operator without metrics ran wherever its group did.
  const stageIds = node.stageIds.length > 0 ? node.stageIds : (group?.stageIds ?? []);
  const links = (nodes: PlanNode[], between = ", "): VNode[] =>
    nodes.map(({ id, name }, index) => (
      <Fragment key={index}>
        {index > 0 && between}
        <a href={run.queryPage(query, id)}>{name}</a>
      </Fragment>
    ));
  const across = (near: "from" | "to", far: "from" | "to"): VNode[] | false => {
    const ends = plan.edges.flatMap(
      (edge) => (edge[near] === node.id && plan.nodes[edge[far]]) || [],
    );
    return ends.length > 0 && links(ends);
  };
  const isZero = ({ total, max }: Metric): boolean => !total?.value && !max?.value;
  const zeros = node.metrics.filter(isZero);
  return (
    <div class="operator" role="region" aria-label="Selected operator">
      <header>
        <h3>{node.name}</h3>
        <button onClick={() => setParams({ node: undefined })}>Close</button>
      </header>
      <Facts
        facts={[
          [
            "Stages",
            stageIds.length > 0 && <IdLinks ids={stageIds} to={(id) => run.stagePage(id)} />,
          ],
          ["Codegen group", group && links([group])],
          ["Reads", across("to", "from")],
          ["Feeds", across("from", "to")],
          ["Operators", members.length > 0 && links(members, " → ")],
        ]}
      />
      {node.description !== node.name && <pre class="wrap">{node.description}</pre>}
      <table>
        <tbody>
          {node.metrics
            .filter((metric) => !isZero(metric))
            .map((metric, index) => (
              <MetricRow key={index} metric={metric} />
            ))}
        </tbody>
      </table>
      <small class="muted">
        {node.metrics.length === 0 && "It reported no metrics."}
        {zeros.length > 0 && `Zero: ${zeros.map(({ name }) => name).join(", ")}.`}
      </small>
    </div>
  );
}
