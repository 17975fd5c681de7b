// The real server on loopback, and Chromium to look at it. AFTERGLOW_BINARY names the program.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";

const fromHere = (path) => fileURLToPath(new URL(path, import.meta.url));
export const requireWebPackage = createRequire(fromHere("../../../tools/web/"));
const { chromium } = requireWebPackage("playwright-core");

export const testData = (path) => fromHere(`../../data/${path}`);
const SAMPLE_LOGS = [testData("generated/logs"), testData("nightly/logs")];

/** A new folder, which goes when the process ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "afterglow-web-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The line of an event. A `type` without a dot is one of Spark's core events. */
export const eventLine = (type, fields) =>
  `${JSON.stringify({ Event: type.includes(".") ? type : `SparkListener${type}`, ...fields })}\n`;

/** Resolves to the server's `url` and a `stop` function, once it has ingested the logs and listens. */
export async function startServer(logs, flags = [], folder = scratchFolder()) {
  const binary = process.env.AFTERGLOW_BINARY;
  const store = ["--store", folder];
  execFileSync(binary, ["ingest", ...logs, ...store], { stdio: "pipe" });
  const server = spawn(binary, ["serve", "--port", "0", ...store, ...flags, "--logs", ...logs], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  process.on("exit", () => server.kill());
  const stop = () => (server.kill(), once(server, "exit"));
  for await (const line of createInterface(server.stderr)) {
    const url = /listening on (http:\/\/[\d.:]+)/.exec(line)?.[1];
    if (!url) continue;
    setImmediate(() => server.stderr.resume());
    return { url, stop };
  }
  throw new Error("the server ended before it listened");
}

export function startBrowser() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], {
    encoding: "utf8",
  }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Waits until the locator's text holds each of these texts or patterns. */
export async function shows(locator, ...texts) {
  for (const hasText of texts) {
    try {
      await locator.filter({ hasText }).first().waitFor();
    } catch {
      assert.fail(`${hasText} is not in ${locator}: ${await locator.allInnerTexts()}`);
    }
  }
}

/** A page's section by its title. */
export const section = (page, name) => page.locator(`.card[aria-label="${name}"]`);
/** The rows of the tables in a section. */
export const rows = (page, name) => section(page, name).locator("tbody tr:not(.below)");

/**
 * Serves the logs to this file's tests, and returns a function that declares one:
 * `pageTest(name, path, async (page) => {...})`. A test fails on an error in the console, but for
 * failed requests with a status in `allowed`, and on a request to another host.
 */
export function serve(logs = SAMPLE_LOGS, flags = [], store = undefined) {
  let server, browser;
  before(
    async () =>
      ([server, browser] = await Promise.all([startServer(logs, flags, store), startBrowser()])),
  );
  after(() => Promise.all([browser?.close(), server?.stop()]));

  return (name, path, check, { allowed = [], ...options } = {}) =>
    test(name, async () => {
      const viewport = { width: 1440, height: 900 };
      const page = await browser.newPage({
        baseURL: server.url,
        timezoneId: "UTC",
        viewport,
        ...options,
      });
      const faults = [];
      page.on("pageerror", (error) => faults.push(error.stack));
      page.on(
        "request",
        (request) => request.url().startsWith(server.url) || faults.push(request.url()),
      );
      page.on("console", (message) => {
        const expected = allowed.some((status) => message.text().includes(`status of ${status}`));
        if (message.type() === "error" && !expected)
          faults.push(`${message.text()} ${message.location().url}`);
      });
      try {
        await page.goto(path);
        await check(page);
      } finally {
        await page.close();
        assert.deepEqual(faults, []);
      }
    });
}
