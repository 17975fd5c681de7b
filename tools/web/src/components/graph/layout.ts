// Where the parts of a graph go. Edges point down.

import dagre from "@dagrejs/dagre";

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

/** All that a layout depends on. */
export interface Shape {
  nodes: { id: string; group?: string; height: number }[];
  edges: { from: string; to: string }[];
}

export interface Layout {
  width: number;
  height: number;
  /** Of nodes and groups, by id. */
  boxes: Map<string, Box>;
  /** The points that each edge passes, in the order of the edges. */
  routes: Point[][];
}

export const NODE_WIDTH = 220;
const GROUP_PADDING = 10;
const GROUP_FOOT = 19;
const GROUP_HEADING = 24;
const MARGIN = 16;
// Dagre's time grows much faster than the graph, and it blocks the page.
const MOST_FOR_DAGRE = 250;

export const centreOf = (box: Box): Point => ({
  x: box.x + box.width / 2,
  y: box.y + box.height / 2,
});

/** The top of each node's middle, and the bends of edges that have any. */
interface Placement {
  tops: Map<string, Point>;
  bends: Point[][];
}

/** Only an edge that passes other nodes needs to bend. */
const bendsOf = (points: Point[]): Point[] => (points.length > 7 ? points.slice(3, -3) : []);

function placeWithDagre({ nodes, edges }: Shape): Placement {
  const graph = new dagre.graphlib.Graph({ compound: true });
  // Groups add two ranks between nodes, each with its own separation.
  const ranksep = nodes.some(({ group }) => group !== undefined) ? 18 : 36;
  graph.setGraph({ nodesep: 24, edgesep: 8, ranksep, align: "DL" });
  for (const { id, group, height } of nodes) {
    graph.setNode(id, { width: NODE_WIDTH, height });
    if (group !== undefined) graph.setNode(group, {}).setParent(id, group);
  }
  for (const { from, to } of edges) graph.setEdge(from, to, {});
  dagre.layout(graph);
  const tops = new Map<string, Point>();
  for (const { id, height } of nodes) {
    const { x, y } = graph.node(id);
    tops.set(id, { x, y: y - height / 2 });
  }
  return { tops, bends: edges.map(({ from, to }) => bendsOf(graph.edge(from, to).points)) };
}

/** In linear time, as trees: a node stands below one input, of its own group if it has one. */
function placeAsTrees({ nodes, edges }: Shape): Placement {
  const byId = new Map(
    nodes.map((node) => [node.id, { ...node, inputs: [] as string[], root: true }]),
  );
  for (const edge of edges) {
    const [from, to] = [byId.get(edge.from), byId.get(edge.to)];
    if (!from || !to) continue;
    from.root = false;
    if (from.group === to.group) to.inputs.unshift(from.id);
    else to.inputs.push(from.id);
  }
  const tops = new Map<string, Point>();
  // Roots are taken first; the others only matter if a log describes a cycle.
  const roots = [...byId.values()].filter((node) => node.root);
  const stack = [...roots, ...nodes].reverse().map(({ id }) => ({ id, bottom: 0 }));
  let [column, lastTop] = [0, 0];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const node = byId.get(next.id);
    if (!node || tops.has(node.id)) continue;
    if (next.bottom >= lastTop) column += 1;
    lastTop = next.bottom - node.height;
    tops.set(node.id, { x: column * (NODE_WIDTH + 4 * GROUP_PADDING), y: lastTop });
    for (const id of [...node.inputs].reverse()) {
      stack.push({ id, bottom: lastTop - (byId.get(id)?.group === node.group ? 32 : 72) });
    }
  }
  return { tops, bends: [] };
}

function union(a: Box, b: Box = a): Box {
  const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)];
  const width = Math.max(a.x + a.width, b.x + b.width) - x;
  return { x, y, width, height: Math.max(a.y + a.height, b.y + b.height) - y };
}

const padded = (box: Box): Box => ({
  x: box.x - GROUP_PADDING,
  y: box.y - GROUP_HEADING,
  width: box.width + 2 * GROUP_PADDING,
  height: box.height + GROUP_HEADING + GROUP_FOOT,
});

export function layOut(shape: Shape): Layout {
  const small = Math.max(shape.nodes.length, shape.edges.length) <= MOST_FOR_DAGRE;
  const { tops, bends } = small ? placeWithDagre(shape) : placeAsTrees(shape);
  const boxes = new Map<string, Box>();
  for (const { id, group, height } of shape.nodes) {
    const { x = 0, y = 0 } = tops.get(id) ?? {};
    const box = { x: x - NODE_WIDTH / 2, y, width: NODE_WIDTH, height };
    boxes.set(id, box);
    if (group !== undefined) boxes.set(group, union(padded(box), boxes.get(group)));
  }
  const all = [
    ...boxes.values(),
    ...bends.flat().map((bend) => ({ ...bend, width: 0, height: 0 })),
  ];
  const whole = all.reduce((a, b) => union(a, b), all[0] ?? { x: 0, y: 0, width: 0, height: 0 });
  for (const point of [...boxes.values(), ...bends.flat()]) {
    point.x += MARGIN - whole.x;
    point.y += MARGIN - whole.y;
  }
  const routes = shape.edges.map((edge, index) => {
    const [from, to] = [boxes.get(edge.from), boxes.get(edge.to)];
    if (!from || !to) return [];
    const start = { x: centreOf(from).x, y: from.y + from.height };
    const between = bends[index] ?? [];
    // An edge from the side ends on that side, so that a join's inputs can be told apart.
    const lean = Math.max(Math.min(((between.at(-1) ?? start).x - centreOf(to).x) / 2, 100), -100);
    return [start, ...between, { x: centreOf(to).x + lean, y: to.y }];
  });
  return { width: whole.width + 2 * MARGIN, height: whole.height + 2 * MARGIN, boxes, routes };
}
