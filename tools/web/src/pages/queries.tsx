import type { VNode } from "preact";

import { QueryList } from "../components/entity_tables";

export function QueriesPage(): VNode {
  return <QueryList />;
}
