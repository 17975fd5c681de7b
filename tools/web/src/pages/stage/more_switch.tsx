import type { VNode } from "preact";

import { param, setParams } from "../../lib/router";

/** A box that, when ticked, sets the parameter `name`. */
export function MoreSwitch({ name, label }: { name: string; label: string }): VNode {
  const on = param(name) !== undefined;
  return (
    <label class="more-switch">
      <input
        type="checkbox"
        checked={on}
        onChange={() => setParams({ [name]: on ? undefined : "all" }, true)}
      />
      {label}
    </label>
  );
}
