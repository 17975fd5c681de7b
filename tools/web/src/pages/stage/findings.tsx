import type { VNode } from "preact";

import { Findings } from "../../components/findings";
import { Section } from "../../components/layout";
import type { Finding } from "../../lib/diagnosis";
import { useResource } from "../../lib/resource";
import { useRun } from "../../lib/run";
import type { Stage } from "./model";

/** What the diagnosis says of this stage. It reads the whole run, so a running one goes without. */
export function StageFindings({ stage }: { stage: Stage }): VNode {
  const run = useRun();
  const { data, loading } = useResource<{ findings: Finding[] }>(
    run.attempt.outcome === "running" ? undefined : run.own("diagnosis"),
  );
  const findings = (data?.findings ?? []).filter(
    (each) => each.stageId === stage.id && each.stageAttemptId === stage.attempt,
  );
  if (findings.length === 0) return <div hidden aria-busy={loading} />;
  return (
    <Section title="Findings">
      <Findings findings={findings} />
    </Section>
  );
}
