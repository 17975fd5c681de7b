// Keeps each history entry's scroll position. The browser's own restoring comes too early, as a page
// has its height only once its data has loaded.

const SAVING_PAUSE = 100;

/** Where the page should be, until the user moves it. */
let wanted: number | undefined;
let timer: number | undefined;

function approach(): void {
  if (wanted !== undefined) scrollTo(0, wanted);
}

function restore(): void {
  clearTimeout(timer);
  wanted = (history.state as { top?: number } | null)?.top ?? 0;
  approach();
}

function save(): void {
  clearTimeout(timer);
  if (wanted === undefined) history.replaceState({ top: scrollY }, "");
}

/** To be called before the address changes. */
export function leaveScrollPosition(): void {
  save();
  wanted = undefined;
}

function onScroll(): void {
  const lowest = document.documentElement.scrollHeight - innerHeight;
  if (wanted !== undefined && Math.abs(scrollY - Math.min(wanted, lowest)) > 1) wanted = undefined;
  clearTimeout(timer);
  timer = setTimeout(save, SAVING_PAUSE);
}

export function keepScrollPositions(): void {
  history.scrollRestoration = "manual";
  new ResizeObserver(approach).observe(document.body);
  addEventListener("scroll", onScroll);
  addEventListener("popstate", restore);
  addEventListener("beforeunload", save);
  for (const input of ["wheel", "keydown", "pointerdown"])
    addEventListener(input, () => (wanted = undefined), { passive: true });
  if (history.state) restore();
}
