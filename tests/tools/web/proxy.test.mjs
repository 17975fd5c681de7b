// The pages behind a proxy that strips their prefix, and that sometimes answers for the server.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { after, before, test } from "node:test";

import { rows, shows, startBrowser, startServer, testData } from "./site.mjs";

const PREFIX = "/history";
const RUN = "local-1798214569409";
let server, browser, page;
/** If set, the status and headers that the proxy gives in place of the server's answer. */
let refusal;

const proxy = createServer((asked, answer) => {
  if (refusal) return answer.writeHead(...refusal).end("<html><h1>nginx</h1></html>");
  const passed = request(server.url + (asked.url.slice(PREFIX.length) || "/"), (reply) =>
    reply.pipe(answer.writeHead(reply.statusCode, reply.headers)),
  );
  passed.on("error", () => answer.destroy()).end();
});

before(async () => {
  [server, browser] = await Promise.all([
    startServer([testData("nightly/logs")], ["--base-path", PREFIX]),
    startBrowser(),
    once(proxy.listen(0, "127.0.0.1"), "listening"),
  ]);
  page = await browser.newPage({ baseURL: `http://127.0.0.1:${proxy.address().port}` });
});
after(() => Promise.all([browser?.close(), server?.stop(), proxy.close()]));

test("a prefix that is also a page's name is stripped only once", async () => {
  assert.equal((await page.goto(`${PREFIX}/history/${RUN}/jobs/`)).status(), 200);
  await shows(rows(page, "Jobs"), "Succeeded");
  assert.equal((await fetch(`${server.url}${PREFIX}/history/${RUN}/jobs/`)).status, 200);
});

async function isToldOnce(answer, message, remedy) {
  await page.goto(`${PREFIX}/history/${RUN}/jobs/`);
  await shows(rows(page, "Jobs"), "Succeeded");
  refusal = answer;
  await page.getByRole("link", { name: "Overview" }).click();
  await shows(page.getByRole("alert"), message);
  await page.waitForLoadState("networkidle");
  assert.equal(await page.getByRole("alert").count(), 1);
  assert.doesNotMatch(await page.locator("body").innerText(), /nginx/);
  refusal = undefined;
  await page.getByRole("button", { name: remedy }).click();
  await page.getByRole("alert").waitFor({ state: "detached" });
  await shows(page.locator("main"), /broadcast/i);
}

test("a proxy's error page becomes one banner", () =>
  isToldOnce([502, { "content-type": "text/html" }], "answered 502 Bad Gateway", "Try again"));

test("an expired sign-in is called that", () =>
  isToldOnce([302, { location: "/sign-in" }], "Your sign-in has expired", "Sign in again"));
