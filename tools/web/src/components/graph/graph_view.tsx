// A directed graph with groups, to pan, zoom, search and walk with the keyboard.

import "./graph.css";

import type { ComponentChildren, VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";

import { count, counted } from "../../lib/format";
import { param, setParams } from "../../lib/router";
import { matching } from "../../lib/search";
import { SearchBox } from "../filters";
import { Drawing, shapeOf, type Graph } from "./drawing";
import { layOut, type Layout, type Shape } from "./layout";
import { useViewport } from "./viewport";

const ZOOM_STEP = 1.3;

function matchesOf({ nodes, groups }: Graph, search: string): string[] {
  if (!search) return [];
  return matching([...nodes, ...groups], ({ title, detail }) => [title, detail], search).map(
    ({ id }) => id,
  );
}

/** Up and down follow edges; left and right go to the nearest node on that side. */
function neighbour(graph: Graph, layout: Layout, id: string, key: string): string | undefined {
  const here = layout.boxes.get(id);
  const member = graph.nodes.find((node) => node.group === id);
  if (!here || member) return member?.id;
  const side = key === "ArrowLeft" ? -1 : 1;
  const ids =
    key === "ArrowUp"
      ? graph.edges.filter(({ to }) => to === id).map(({ from }) => from)
      : key === "ArrowDown"
        ? graph.edges.filter(({ from }) => from === id).map(({ to }) => to)
        : graph.nodes
            .map((node) => node.id)
            .filter((other) => side * ((layout.boxes.get(other)?.x ?? 0) - here.x) > here.width);
  const distance = (other: string): number => {
    const { x, y } = layout.boxes.get(other) ?? here;
    return Math.hypot(x - here.x, y - here.y);
  };
  return ids.sort((a, b) => distance(a) - distance(b))[0];
}

interface Props {
  /** Drawn again only when it is another object. */
  graph: Graph;
  label: string;
  /** The parameter that holds the selected id. With "q" appended, it holds the search. */
  name: string;
  /** What to show first if nothing is selected. */
  start?: string;
  legend?: ComponentChildren;
  /** A panel beside the graph. */
  children?: ComponentChildren;
}

export function GraphView({ graph, label, name, start, legend, children }: Props): VNode {
  // New figures in the same shape need no new layout.
  const shape = useMemo(() => JSON.stringify(shapeOf(graph)), [graph]);
  const layout = useMemo(() => layOut(JSON.parse(shape) as Shape), [shape]);
  const drawing = useMemo(() => <Drawing graph={graph} layout={layout} />, [graph, layout]);
  const { frame, scale, zoom, fit, reveal, handlers } = useViewport(layout);
  const selected = param(name);
  const search = (param(`${name}q`) ?? "").trim();
  const matches = useMemo(() => matchesOf(graph, search), [graph, search]);
  const position = matches.indexOf(selected ?? "");
  const first = start ?? graph.nodes[0]?.id ?? "";

  const shownSearch = useRef<string>();
  useEffect(() => {
    const [opening, searching] = [
      shownSearch.current === undefined,
      shownSearch.current !== search,
    ];
    shownSearch.current = search;
    const id = opening ? (selected ?? matches[0] ?? first) : searching ? matches[0] : selected;
    reveal(layout.boxes.get(id ?? ""));
    // eslint-disable-next-line react-hooks/exhaustive-deps -- New data must not move the view.
  }, [selected, search]);

  const select = (id: string | undefined, replace = false): void =>
    setParams({ [name]: id }, replace);
  const nextMatch = (): void => select(matches[(position + 1) % matches.length], position >= 0);
  const onClick = ({ target }: MouseEvent): void => {
    const item = (target as Element).closest<SVGElement>("a, [data-id]")?.dataset.id;
    if (item !== undefined) select(item === selected ? undefined : item);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === "+" || key === "=") zoom(ZOOM_STEP);
    else if (key === "-") zoom(1 / ZOOM_STEP);
    else if (key === "0") fit();
    else if (key === "Escape") select(undefined, true);
    else if (!key.startsWith("Arrow")) return;
    else if (selected === undefined) select(first);
    else select(neighbour(graph, layout, selected, key) ?? selected, true);
    event.preventDefault();
  };
  const outline = (id: string, kind: string): VNode | undefined => {
    const box = layout.boxes.get(id);
    return box && <rect key={kind + id} class={kind} rx={6} {...box} />;
  };

  return (
    <div class="graph">
      <div class="graph-tools">
        <span onKeyDown={({ key }) => key === "Enter" && matches.length > 0 && nextMatch()}>
          <SearchBox name={`${name}q`} page={`${name}page`} label={`Search the ${label}`} />
        </span>
        {matches.length > 0 && <button onClick={nextMatch}>Next</button>}
        <small class="muted" role="status">
          {position >= 0 && `${count(position + 1)} of `}
          {search && counted(matches.length, "match", "matches")}
        </small>
        <small class="graph-legend muted push">{legend}</small>
        <button aria-label="Zoom out" onClick={() => zoom(1 / ZOOM_STEP)}>
          −
        </button>
        <button aria-label="Zoom in" onClick={() => zoom(ZOOM_STEP)}>
          +
        </button>
        <button onClick={fit}>Fit</button>
      </div>
      <div class="graph-body" style={{ "--height": `${layout.height + 4}px` }}>
        <div
          ref={frame}
          class="graph-frame"
          role="application"
          aria-label={`The ${label}. Arrow keys select, plus and minus zoom, 0 fits.`}
          tabIndex={0}
          onClick={onClick}
          onKeyDown={onKeyDown}
          {...handlers}
        >
          <svg
            width={layout.width * scale}
            height={layout.height * scale}
            viewBox={`0 0 ${layout.width} ${layout.height}`}
          >
            {drawing}
            <g>{matches.map((id) => outline(id, "match"))}</g>
            {outline(selected ?? "", "selection")}
          </svg>
        </div>
        {children && <aside>{children}</aside>}
      </div>
      <small class="muted">
        Drag or scroll to pan; Ctrl and the wheel zoom. Keys: arrows select, + and − zoom, 0 fits.
      </small>
    </div>
  );
}
