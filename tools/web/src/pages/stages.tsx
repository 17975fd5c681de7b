import type { VNode } from "preact";

import { StageList } from "../components/entity_tables";

export function StagesPage(): VNode {
  return <StageList />;
}
