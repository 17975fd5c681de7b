import type { VNode } from "preact";
import { useState } from "preact/hooks";

const KEY = "afterglow-theme";
const root = document.documentElement;
const system = matchMedia("(prefers-color-scheme: dark)");

function applyTheme(): void {
  root.dataset.theme = localStorage.getItem(KEY) ?? (system.matches ? "dark" : "light");
  // What is drawn on a canvas must be drawn again.
  dispatchEvent(new Event("themechange"));
}

applyTheme();
system.addEventListener("change", applyTheme);

export function ThemeSwitch(): VNode {
  const [, redraw] = useState("");
  const other = root.dataset.theme === "dark" ? "light" : "dark";
  const choose = (): void => {
    localStorage.setItem(KEY, other);
    applyTheme();
    redraw(other);
  };
  return <button onClick={choose}>{other === "dark" ? "Dark" : "Light"} theme</button>;
}
