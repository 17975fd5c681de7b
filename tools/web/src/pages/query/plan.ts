// A query's plan as the server gives it, and what can be read from its metrics.

import type { Graph, GraphItem } from "../../components/graph/drawing";
import { counted, duration } from "../../lib/format";

interface Statistic {
  value: number;
  text: string;
}

export interface Metric {
  name: string;
  type: string;
  total?: Statistic;
  min?: Statistic;
  median?: Statistic;
  max?: Statistic;
  maxStageId?: number;
  maxStageAttemptId?: number;
  maxTaskId?: number;
}

export interface PlanNode {
  /** Also its position among the nodes. */
  id: number;
  name: string;
  description: string;
  isCluster: boolean;
  clusterId?: number;
  metrics: Metric[];
  stageIds: number[];
}

export interface Plan {
  nodes: PlanNode[];
  edges: { from: number; to: number }[];
}

export interface Cost {
  node: PlanNode;
  timer: string;
  millis: number;
}

const UNITS_PER_MILLI: Record<string, number> = { timing: 1, nsTiming: 1e6 };
// The driver's wait for the jobs that feed a broadcast or subquery, whose operators have timers too.
const WAITING_TIMER = "time to collect";
const ROWS_READ = "records read";
const ROW_COUNTS = ["number of output rows", ROWS_READ, "shuffle records written"];
const KEEPS_ROWS = /^(Project|Sort|Window|AQEShuffleRead|CustomShuffleReader)$/;

/** A time is written as on the rest of the page. Only its Java class can format a custom metric. */
export function statisticText({ type }: Metric, statistic: Statistic | undefined): string {
  if (!statistic) return "";
  const units = UNITS_PER_MILLI[type];
  if (units !== undefined) return duration(Math.floor(statistic.value / units));
  return type.startsWith("v2Custom") ? String(statistic.value) : statistic.text;
}

/** The same operator once Spark has planned again, which numbers them all anew. */
export function counterpartOf(node: PlanNode, from: Plan, to: Plan): PlanNode | undefined {
  const identity = ({ name, description }: PlanNode): string =>
    `${name} ${description.replace(/(plan_id=|id=#)\d+|isFinalPlan=\w+/g, "")}`;
  const alike = ({ nodes }: Plan): PlanNode[] =>
    nodes.filter((each) => identity(each) === identity(node));
  return alike(to)[alike(from).indexOf(node)];
}

/** A node's longest timer. Timers nest in ways that the log does not tell, so none are added up. */
function costOf(node: PlanNode): Cost | undefined {
  let longest: Cost | undefined;
  for (const { name, type, total } of node.metrics) {
    const units = UNITS_PER_MILLI[type];
    if (units === undefined || !total || name === WAITING_TIMER) continue;
    const millis = Math.floor(total.value / units);
    if (millis >= (longest?.millis ?? 1)) longest = { node, timer: name, millis };
  }
  return longest;
}

/**
 * The groups that feed another group directly. A group's timer runs until its last row is taken,
 * so theirs also count the work of that group, whose own timer covers both.
 */
function feedingGroups({ nodes, edges }: Plan): Set<number> {
  const feeding = new Set<number>();
  for (const edge of edges) {
    const [from, to] = [nodes[edge.from]?.clusterId, nodes[edge.to]?.clusterId];
    if (from !== undefined && to !== undefined && from !== to) feeding.add(from);
  }
  return feeding;
}

/** By node id. */
function costsOf(plan: Plan): (Cost | undefined)[] {
  const feeding = feedingGroups(plan);
  return plan.nodes.map((node) => (feeding.has(node.id) ? undefined : costOf(node)));
}

/** The largest first. A group is left out if one of its operators explains most of its time. */
export function costliest(plan: Plan): Cost[] {
  const costs = costsOf(plan)
    .flatMap((cost) => cost ?? [])
    .sort((a, b) => a.millis - b.millis);
  const longestMember = new Map(costs.map(({ node, millis }) => [node.clusterId, millis]));
  return costs
    .filter(({ node, millis }) => (longestMember.get(node.id) ?? 0) < 0.75 * millis)
    .reverse();
}

const totalOf = (node: PlanNode, name: string): Statistic | undefined =>
  node.metrics.find((metric) => metric.name === name)?.total;

/** The rows that leave each node: its own count, or its input's if it cannot change that. */
function outputRows({ nodes, edges }: Plan): (number | undefined)[] {
  const readers = new Map<number, number>();
  for (const { from } of edges) readers.set(from, (readers.get(from) ?? 0) + 1);
  // What a reused exchange counts as read is the sum over all the branches that read it.
  const rows = nodes.map(
    (node) =>
      ROW_COUNTS.filter((name) => name !== ROWS_READ || (readers.get(node.id) ?? 0) < 2)
        .map((name) => totalOf(node, name))
        .find(Boolean)?.value,
  );
  // An operator's first edge is its input; subqueries follow.
  const inputs = new Map([...edges].reverse().map(({ from, to }) => [to, from]));
  for (const { id, name } of [...nodes].reverse()) {
    if (KEEPS_ROWS.test(name)) rows[id] ??= rows[inputs.get(id) ?? -1];
  }
  return rows;
}

/** What tells an operator from others of its name, without the ids of columns. */
export function gistOf({ name, description }: PlanNode): string {
  const table = /^FileScan .*?Location: [^[]*\[[^,\]]*\/([^/,\]]+)/.exec(description)?.[1];
  if (table) return table;
  const rest = description.startsWith(name) ? description.slice(name.length) : description;
  return rest
    .slice(0, 200)
    .replace(/(?<=\w|\))#\d+L?/g, "")
    .replace(/^File(?=Scan)/, "")
    .replace(name, "")
    .trim();
}

/** For a scan of catalog.database.table, the table is the part worth the room. */
const titleOf = ({ name }: PlanNode): string =>
  name.replace(/^WholeStageCodegen/, "Codegen").replace(/^(\w*Scan) .*\.(?=\w+$)/, "$1 ");

export function graphOf(plan: Plan): { graph: Graph; longest: number } {
  const costs = costsOf(plan);
  const longest = costs.reduce((most, cost) => Math.max(most, cost?.millis ?? 0), 0);
  const rows = outputRows(plan);
  const item = (node: PlanNode): GraphItem => {
    const cost = costs[node.id];
    return {
      id: String(node.id),
      title: titleOf(node),
      detail: `${node.name}\n${node.description}`,
      figure: cost && duration(cost.millis),
      heat: cost && cost.millis / longest,
    };
  };
  const lines = (node: PlanNode): string[] => {
    const spill = totalOf(node, "spill size");
    return [gistOf(node), spill?.value ? `spilled ${spill.text}` : ""].filter(Boolean);
  };
  const graph = {
    nodes: plan.nodes
      .filter((node) => !node.isCluster)
      .map((node) => ({ ...item(node), group: node.clusterId?.toString(), lines: lines(node) })),
    groups: plan.nodes.filter((node) => node.isCluster).map(item),
    edges: plan.edges.map(({ from, to }) => ({
      from: String(from),
      to: String(to),
      label: rows[from] === undefined ? undefined : counted(rows[from], "row"),
    })),
  };
  return { graph, longest };
}
