// Text that comes from logs.

import { Fragment, type VNode } from "preact";

/** One line that opens to the whole text, such as a stack trace. */
export function LongText({ text, headline }: { text: string; headline?: string }): VNode {
  const first = headline ?? text.trimStart().split("\n", 1)[0] ?? "";
  if (first === text && text.length <= 80) return <span class="wrap">{text}</span>;
  return (
    <details class="long-text">
      <summary>{first.slice(0, 300)}</summary>
      <pre>{text}</pre>
    </details>
  );
}

/** Links to an executor's logs. An address that is not http or https is shown as text. */
export function LogLinks({ logs }: { logs: Record<string, string> | undefined }): VNode {
  return (
    <span class="links">
      {Object.entries(logs ?? {}).map(([name, url]) =>
        /^https?:\/\//i.test(url) ? (
          <a key={name} href={url} target="_blank" rel="noopener noreferrer">
            {name}
          </a>
        ) : (
          <span key={name} title={url}>
            {name}
          </span>
        ),
      )}
    </span>
  );
}

/** Numbered things, such as a query's jobs, each as a link. */
export function IdLinks({
  ids,
  to,
  most = 12,
}: {
  ids: number[];
  to: (id: number) => string;
  most?: number;
}): VNode {
  return (
    <span>
      {[...ids]
        .sort((a, b) => a - b)
        .slice(0, most)
        .map((id, index) => (
          <Fragment key={id}>
            {index > 0 && ", "}
            <a href={to(id)}>{id}</a>
          </Fragment>
        ))}
      {ids.length > most && <span class="muted"> and {ids.length - most} more</span>}
    </span>
  );
}
