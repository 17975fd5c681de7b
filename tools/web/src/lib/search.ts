// Searching in lists that the browser holds whole, by the rules that the server has for its own.

import { param } from "./router";

const folded = (text: string): string =>
  text.normalize("NFKC").toUpperCase().toLowerCase().replaceAll("ς", "σ");

type Texts<Row> = (row: Row) => (string | undefined)[];

/** The rows that have each word of `search` in one of their texts, whatever the case. */
export function matching<Row>(rows: Row[], texts: Texts<Row>, search = param("q")): Row[] {
  const words = folded(search ?? "")
    .split(/\s+/)
    .filter(Boolean);
  if (words.length === 0) return rows;
  return rows.filter((row) => {
    const all = folded(texts(row).join("\n"));
    return words.every((word) => all.includes(word));
  });
}

/** Whether the parameter `q` is this id and nothing else. */
export const isSearched = (id: string | number): boolean => param("q")?.trim() === String(id);
