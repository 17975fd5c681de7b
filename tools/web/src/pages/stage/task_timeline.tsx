import type { VNode } from "preact";

import { Section } from "../../components/layout";
import { Empty, Loaded } from "../../components/loaded";
import { toneOf } from "../../components/status";
import { Timeline, timeWindow, type Bar, type Lane } from "../../components/timeline";
import { count, counted, duration } from "../../lib/format";
import { useResource } from "../../lib/resource";
import { param } from "../../lib/router";
import { useRun, type Run } from "../../lib/run";
import { stageRoute, withTasks, type Stage } from "./model";

interface TaskLane {
  executorId: string;
  tasks: { begin: number; end: number; id: number; status: string }[];
  merged: { begin: number; end: number; tasks: number; failedTasks: number }[];
}

const ZOOM = "zoom";

function laneOf(run: Run, { executorId, tasks, merged }: TaskLane): Lane {
  const single = tasks.map(({ begin, end, id, status }): Bar => ({
    begin,
    end,
    tone: toneOf(status),
    text: String(id),
    title: `Task ${id}: ${status.toLowerCase()}, ${duration(end - begin)}`,
    href: withTasks({ task: id }),
  }));
  const groups = merged.map(({ begin, end, tasks: n, failedTasks }): Bar => ({
    begin,
    end,
    tone: failedTasks > 0 ? "bad" : "idle",
    title: `${counted(n, "task")} launched${failedTasks > 0 ? `, ${count(failedTasks)} failed` : ""}`,
  }));
  return {
    label: executorId === "driver" ? "Driver" : `Executor ${executorId}`,
    href: run.executorPage(executorId),
    bars: [...groups, ...single],
  };
}

export function TaskTimeline({ stage }: { stage: Stage }): VNode {
  const run = useRun();
  const found = useResource<{ executors: number; lanes: TaskLane[] }>(
    stageRoute(run, stage, "timeline", { ...timeWindow(ZOOM), executor: param("executor") }),
  );
  const { executors = 0, lanes = [] } = found.data ?? {};
  const from = stage.submissionTime ?? stage.firstTaskLaunchTime;
  const notes = [
    executors > lanes.length &&
      `Of ${count(executors)} executors, the ${lanes.length} with failures or the longest tasks.`,
    lanes.some((lane) => lane.merged.length > 0) &&
      "Failed and long tasks stand alone; grey bars merge the rest. Zoom in to see each.",
  ];
  const shown = [...lanes].sort((a, b) =>
    a.executorId.localeCompare(b.executorId, "en", { numeric: true }),
  );
  // Tasks can outlive their stage.
  const ends = lanes.flatMap((lane) => [...lane.tasks, ...lane.merged].map((bar) => bar.end));
  return (
    <Section
      title="Timeline"
      aside={<small class="muted">{notes.filter(Boolean).join(" ")}</small>}
    >
      <Loaded resource={found} what="the timeline">
        {() =>
          from === undefined ? (
            <Empty>The log does not say when this stage began.</Empty>
          ) : (
            <Timeline
              name={ZOOM}
              label="Tasks by executor"
              from={from}
              to={Math.max(from + (stage.duration ?? 0), ...ends)}
              lanes={shown.map((lane) => laneOf(run, lane))}
            />
          )
        }
      </Loaded>
    </Section>
  );
}
