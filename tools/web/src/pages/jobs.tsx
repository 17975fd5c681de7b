import type { VNode } from "preact";

import { JobList } from "../components/entity_tables";

export function JobsPage(): VNode {
  return <JobList />;
}
