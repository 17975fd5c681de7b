// Tables. Sorting and paging live in the address, under a prefix if a page has several tables.

import { Fragment, type ComponentChildren, type VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";

import { count } from "../lib/format";
import { numberParam, param, setParams } from "../lib/router";
import { isSearched } from "../lib/search";
import { Empty } from "./loaded";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** What it sorts by: the server's name for the field, or any name if there is a `value`. */
  sort?: string;
  /** For tables that are sorted in the browser. */
  value?: (row: Row) => number | string | undefined;
  /** A number is set right and sorts from the largest. A wide column takes the spare room. */
  kind?: "number" | "wide";
  hidden?: boolean;
}

export interface Paging {
  prefix: string;
  /** A leading "-" descends. Empty keeps the rows as they came. */
  sort: string;
  offset: number;
  limit: number;
}

/** What the address asks of a table. */
export function pagingOf(prefix: string, sort = "", limit = 50): Paging {
  const page = Math.max(numberParam(`${prefix}page`) ?? 1, 1);
  return { prefix, sort: param(`${prefix}sort`) ?? sort, offset: (page - 1) * limit, limit };
}

/** The same, as parameters of our routes. */
export function pagingParams({ sort, offset, limit }: Paging): Omit<Paging, "prefix"> {
  return { sort, offset, limit };
}

function Heading<Row>({ column, paging }: { column: Column<Row>; paging: Paging }): VNode {
  const { title, sort, kind } = column;
  if (sort === undefined) return <th class={kind}>{title}</th>;
  const order =
    paging.sort === sort ? "ascending" : paging.sort === `-${sort}` ? "descending" : undefined;
  const descend = order ? order === "ascending" : kind === "number";
  const choose = (): void =>
    setParams({
      [`${paging.prefix}sort`]: descend ? `-${sort}` : sort,
      [`${paging.prefix}page`]: undefined,
    });
  return (
    <th class={kind} aria-sort={order}>
      <button onClick={choose}>{title}</button>
    </th>
  );
}

function Pager({
  paging: { prefix, offset, limit },
  total,
  onTurn,
}: {
  paging: Paging;
  total: number;
  onTurn: () => void;
}): VNode | null {
  const page = offset / limit + 1;
  const last = Math.max(Math.ceil(total / limit), 1);
  useEffect(() => {
    if (page > last) setParams({ [`${prefix}page`]: last > 1 ? last : undefined }, true);
  }, [page, last, prefix]);
  if (total <= limit) return null;
  const step = (text: string, to: number): VNode => (
    <button
      disabled={to < 1 || to > last || to === page}
      onClick={() => {
        setParams({ [`${prefix}page`]: to > 1 ? to : undefined });
        onTurn();
      }}
    >
      {text}
    </button>
  );
  return (
    <div class="pager">
      <span class="muted">
        {count(Math.min(offset + 1, total))}–{count(Math.min(offset + limit, total))} of{" "}
        {count(total)}
      </span>
      {step("First", 1)}
      {step("Previous", page - 1)}
      {step("Next", page + 1)}
      {step("Last", last)}
    </div>
  );
}

interface TableProps<Row> {
  columns: Column<Row>[];
  rows: Row[];
  paging: Paging;
  /** What to say if there are no rows. */
  empty: ComponentChildren;
  /** What is too long for a column, such as an error. It gets a line of its own under the row. */
  below?: (row: Row) => ComponentChildren;
}

/** One page of rows, which the server has sorted. */
export function Table<Row>({
  columns,
  rows,
  paging,
  total,
  empty,
  below,
}: TableProps<Row> & { total: number }): VNode {
  const top = useRef<HTMLDivElement>(null);
  const showTop = (): void => {
    if (top.current && top.current.getBoundingClientRect().top < 0) top.current.scrollIntoView();
  };
  if (total === 0) return <Empty>{empty}</Empty>;
  const shown = columns.filter((column) => !column.hidden);
  return (
    <>
      <div ref={top} class="scroller" tabIndex={0}>
        <table>
          <thead>
            <tr>
              {shown.map((column, at) => (
                <Heading key={at} column={column} paging={paging} />
              ))}
            </tr>
          </thead>
          <tbody key={`${paging.sort} ${paging.offset}`}>
            {rows.map((row, index) => (
              <Fragment key={index}>
                <tr>
                  {shown.map((column, at) => (
                    <td key={at} class={column.kind}>
                      {column.cell(row)}
                    </td>
                  ))}
                </tr>
                {below?.(row) && (
                  <tr class="below">
                    <td colSpan={shown.length}>
                      <div>{below(row)}</div>
                    </td>
                  </tr>
                )}
              </Fragment>
            ))}
          </tbody>
        </table>
      </div>
      <Pager paging={paging} total={total} onTurn={showTop} />
    </>
  );
}

const collator = new Intl.Collator("en", { numeric: true });

function sorted<Row>(rows: Row[], columns: Column<Row>[], sort: string): Row[] {
  const value = columns.find((column) => column.sort === sort.replace(/^-/, ""))?.value;
  if (!value) return rows;
  const sign = sort.startsWith("-") ? -1 : 1;
  return [...rows].sort((first, second) => {
    const [a, b] = [value(first), value(second)];
    if (a === undefined || b === undefined)
      return Number(a === undefined) - Number(b === undefined);
    return (
      sign *
      (typeof a === "number" && typeof b === "number"
        ? a - b
        : collator.compare(String(a), String(b)))
    );
  });
}

/** All the rows, sorted and paged in the browser. The row whose `id` is searched for comes first. */
export function LocalTable<Row>({
  id,
  ...props
}: TableProps<Row> & { id?: (row: Row) => string | number }): VNode {
  const { rows, columns, paging } = props;
  const rank = (row: Row): number => (id && isSearched(id(row)) ? 0 : 1);
  const page = [...sorted(rows, columns, paging.sort)]
    .sort((a, b) => rank(a) - rank(b))
    .slice(paging.offset, paging.offset + paging.limit);
  return <Table {...props} rows={page} total={rows.length} />;
}

/** A column of a LocalTable that shows and sorts by one number. */
export function numberColumn<Row>(
  title: string,
  value: (row: Row) => number | undefined,
  format = count,
): Column<Row> {
  return { title, sort: title, kind: "number", value, cell: (row) => format(value(row)) };
}

/** Likewise, by one text. */
export function textColumn<Row>(
  title: string,
  value: (row: Row) => string | undefined,
  cell?: Column<Row>["cell"],
): Column<Row> {
  return { title, sort: title, value, cell: cell ?? value };
}
