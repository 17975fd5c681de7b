import type { VNode } from "preact";

import { Section } from "../../components/layout";
import type { WallTime } from "../../lib/diagnosis";
import { duration, percent } from "../../lib/format";

const PARTS: { field: keyof WallTime; title: string; meaning: string; colour: string }[] = [
  {
    field: "criticalTasksSeconds",
    title: "Critical tasks",
    meaning: "A stage's last task was running",
    colour: "var(--series-1)",
  },
  {
    field: "waitingForCoresSeconds",
    title: "Waiting for cores",
    meaning: "That task was awaiting its turn",
    colour: "var(--series-2)",
  },
  {
    field: "driverOnlySeconds",
    title: "Driver only",
    meaning: "No stage had work to do",
    colour: "var(--series-6)",
  },
];

export function WallTimeCard({ time }: { time: WallTime }): VNode {
  return (
    <Section title="Where the time went">
      <div class="wall-bar" aria-hidden="true">
        {PARTS.filter(({ field }) => time[field] > 0).map(({ field, title, colour }) => (
          <span
            key={field}
            title={title}
            style={{ flexGrow: time[field] / time.seconds, background: colour }}
          />
        ))}
      </div>
      <dl class="wall-parts">
        {PARTS.map(({ field, title, meaning, colour }) => (
          <div key={field}>
            <dt class="key" style={{ "--key": colour }}>
              {title}
            </dt>
            <dd>
              <strong>{duration(time[field] * 1000)}</strong>{" "}
              <span class="muted">{percent(time[field], time.seconds)}</span>
              <small class="muted">{meaning}</small>
            </dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}
