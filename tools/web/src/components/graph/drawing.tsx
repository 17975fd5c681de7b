// A graph's content, and how it is drawn.

import type { VNode } from "preact";

import type { Box, Layout, Point, Shape } from "./layout";

export interface GraphItem {
  /** Unique among nodes and groups. */
  id: string;
  title: string;
  /** Set right of the title. */
  figure?: string;
  /** Shown under the pointer, and searched along with the title. */
  detail?: string;
  /** How strongly it is shaded, from 0 to 1. */
  heat?: number;
  look?: "faded" | "marked" | "failed";
}

export interface GraphNode extends GraphItem {
  group?: string;
  lines: string[];
}

export interface Graph {
  nodes: GraphNode[];
  groups: (GraphItem & { href?: string })[];
  edges: (Shape["edges"][number] & { label?: string })[];
}

const LINE_HEIGHT = 15;
const INSET = 8;
const LETTER_WIDTH = 6.7;

export function shapeOf({ nodes, edges }: Graph): Shape {
  return {
    nodes: nodes.map(({ id, group, lines }) => ({
      id,
      group,
      height: 26 + LINE_HEIGHT * lines.length,
    })),
    edges: edges.map(({ from, to }) => ({ from, to })),
  };
}

function shortened(text: string, width: number): string {
  const most = Math.floor(width / LETTER_WIDTH);
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

/** A curve that leaves the first point and reaches the last, and is drawn towards the others. */
function pathThrough(points: Point[]): string {
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) return "";
  const pulls = [
    { ...first, y: Math.min(first.y + 30, (first.y + last.y) / 2) },
    ...points.slice(1, -1),
    { ...last, y: Math.max(last.y - 30, (first.y + last.y) / 2) },
  ];
  const curves = pulls.map(({ x, y }, index) => {
    const next = pulls[index + 1];
    return `Q${x},${y} ${next ? `${(x + next.x) / 2},${(y + next.y) / 2}` : `${last.x},${last.y}`}`;
  });
  return `M${first.x},${first.y}${curves.join("")}m-3.5,-6l3.5,6l3.5,-6`;
}

interface ItemProps {
  item: GraphItem & { href?: string; lines?: string[] };
  box: Box | undefined;
  kind: "node" | "group";
}

function Item({ item, box, kind }: ItemProps): VNode | null {
  if (!box) return null;
  const { title, figure = "", lines = [] } = item;
  const room = box.width - 2 * INSET;
  const heading = (
    <text class="title" x={INSET} y={17}>
      {shortened(title, (room - figure.length * LETTER_WIDTH) * 0.88)}
    </text>
  );
  return (
    <g
      class={`${kind} ${item.look ?? ""}`}
      data-id={item.id}
      transform={`translate(${box.x} ${box.y})`}
      style={{ "--heat": item.heat ?? 0 }}
    >
      <title>{(item.detail ?? title).slice(0, 500)}</title>
      <rect width={box.width} height={box.height} rx={6} />
      {item.href ? <a href={item.href}>{heading}</a> : heading}
      {figure && (
        <text class="figure" x={box.width - INSET} y={17}>
          {figure}
        </text>
      )}
      {lines.map((line, index) => (
        <text key={index} x={INSET} y={17 + LINE_HEIGHT * (index + 1)}>
          {shortened(line, room * 1.08)}
        </text>
      ))}
    </g>
  );
}

export function Drawing({ graph, layout }: { graph: Graph; layout: Layout }): VNode {
  return (
    <g>
      {graph.groups.map((group) => (
        <Item key={group.id} kind="group" item={group} box={layout.boxes.get(group.id)} />
      ))}
      <path class="edges" d={layout.routes.map(pathThrough).join("")} />
      {graph.nodes.map((node) => (
        <Item key={node.id} kind="node" item={node} box={layout.boxes.get(node.id)} />
      ))}
      {graph.edges.map(({ label }, index) => {
        const start = layout.routes[index]?.[0];
        return (
          label &&
          start && (
            <text key={index} class="label" x={start.x - 6} y={start.y + 13}>
              {label}
            </text>
          )
        );
      })}
    </g>
  );
}
