// Zoom and dragging, for an element that scrolls over a drawing.

import type { JSX, RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { centreOf, type Box, type Layout, type Point } from "./layout";

const LEAST_READABLE_SCALE = 0.8;
const MOST_SCALE = 2;
const DRAG_THRESHOLD = 4;

export interface Viewport {
  frame: RefObject<HTMLDivElement>;
  scale: number;
  zoom: (factor: number) => void;
  fit: () => void;
  /** Makes a box readable, moving only if it is not. */
  reveal: (box: Box | undefined) => void;
  handlers: JSX.HTMLAttributes<HTMLDivElement>;
}

export function useViewport({ width, height }: Layout): Viewport {
  const frame = useRef<HTMLDivElement>(null);
  // `point` of the drawing is to appear `at` this place in the frame, or else in its middle.
  const [view, setView] = useState<{ scale: number; point?: Point; at?: Point }>({ scale: 1 });
  const drag = useRef<Point>();
  const { scale } = view;

  useLayoutEffect(() => {
    const element = frame.current;
    if (!element || !view.point) return;
    const at = view.at ?? { x: element.clientWidth / 2, y: element.clientHeight / 2 };
    element.scrollTo(view.point.x * view.scale - at.x, view.point.y * view.scale - at.y);
  }, [view]);

  const fittingScale = (): number => {
    const { offsetWidth = width, offsetHeight = height } = frame.current ?? {};
    return Math.min((offsetWidth - 4) / width, (offsetHeight - 4) / height, 1);
  };

  const zoom = (factor: number, pointer?: MouseEvent): void => {
    const outer = frame.current?.getBoundingClientRect();
    const inner = frame.current?.firstElementChild?.getBoundingClientRect();
    if (!outer || !inner) return;
    const { x, y } = pointer ?? centreOf(outer);
    setView({
      scale: Math.min(Math.max(scale * factor, fittingScale()), MOST_SCALE),
      point: { x: (x - inner.x) / scale, y: (y - inner.y) / scale },
      at: { x: x - outer.x, y: y - outer.y },
    });
  };

  const reveal = (box: Box | undefined): void => {
    if (!frame.current || !box) return;
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = frame.current;
    const [x, y] = [box.x * scale - scrollLeft, box.y * scale - scrollTop];
    const inside =
      Math.min(x, y) >= 0 &&
      x + box.width * scale <= clientWidth &&
      y + box.height * scale <= clientHeight;
    if (inside && scale >= LEAST_READABLE_SCALE) return;
    // Of a group that is too tall, the heading.
    const point = centreOf({ ...box, height: Math.min(box.height, clientHeight - 40) });
    setView({ scale: Math.max(scale, LEAST_READABLE_SCALE), point });
  };

  const handlers: Viewport["handlers"] = {
    onWheel: (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoom(Math.exp(-Math.max(Math.min(event.deltaY, 25), -25) / 100), event);
    },
    onPointerDown: ({ x, y, pointerType }) => {
      drag.current = pointerType === "mouse" ? { x, y } : undefined;
    },
    onPointerMove: ({ x, y, buttons, pointerId, currentTarget }) => {
      const last = drag.current;
      if (!last || buttons !== 1) return;
      const dragging = currentTarget.hasPointerCapture(pointerId);
      if (!dragging && Math.hypot(x - last.x, y - last.y) < DRAG_THRESHOLD) return;
      // The capture also keeps the click that ends a drag from selecting anything.
      currentTarget.setPointerCapture(pointerId);
      currentTarget.scrollBy(last.x - x, last.y - y);
      drag.current = { x, y };
    },
  };

  return { frame, scale, zoom, fit: () => setView({ scale: fittingScale() }), reveal, handlers };
}
