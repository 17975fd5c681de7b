// Searching in lists that the browser holds whole.

import { param } from "./router";

/** The rows that have the parameter `q` in one of their texts, whatever the case. */
export function matching<Row>(rows: Row[], texts: (row: Row) => (string | undefined)[]): Row[] {
  const wanted = param("q")?.trim().toLowerCase();
  if (!wanted) return rows;
  return rows.filter((row) => texts(row).some((text) => text?.toLowerCase().includes(wanted)));
}
