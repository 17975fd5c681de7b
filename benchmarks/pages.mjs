#!/usr/bin/env node
// Times the click on a log's widest stage, in the list of stages, until its page is wholly drawn.
//
//   AFTERGLOW_BINARY=build-release/afterglow benchmarks/pages.mjs LOG [RUNS]

import { startBrowser, startServer } from "../tests/tools/web/site.mjs";

const TARGET_MILLIS = 1000;

/** Runs in the page, so that no time between the browser and this script is counted. */
async function timeClick(link) {
  const { document, performance, requestAnimationFrame } = globalThis;
  const frame = () => new Promise((resolve) => requestAnimationFrame(resolve));
  const parts = [".histogram", ".timeline-bars a", ".stage-tasks tbody tr"];
  const drawn = () =>
    parts.every((part) => document.querySelector(part)) &&
    !document.querySelector('[aria-busy="true"]');
  const start = performance.now();
  link.click();
  while (!drawn()) {
    if (performance.now() - start > 60_000) throw new Error("the page was not drawn in a minute");
    await frame();
  }
  await frame(); // By now the frame before has been painted.
  return performance.now() - start;
}

/** In a new page, so that nothing is cached in the browser. */
async function measure(browser, list) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(list, { waitUntil: "networkidle" });
  const link = page.locator('.card[aria-label="Stages"] tbody a').first();
  const millis = await link.evaluate(timeClick);
  await page.close();
  return millis;
}

const [log, runsText = "7"] = process.argv.slice(2);
const runs = Number(runsText);
if (!log || !process.env.AFTERGLOW_BINARY || !Number.isInteger(runs) || runs < 1) {
  console.error("usage: AFTERGLOW_BINARY=PROGRAM benchmarks/pages.mjs LOG [RUNS]");
  process.exit(2);
}

const [server, browser] = await Promise.all([startServer([log]), startBrowser()]);
try {
  const get = async (path) => (await fetch(`${server.url}/api/afterglow/v1/${path}`)).json();
  const [{ id, attemptId }] = (await get("applications")).attempts;
  const run = [id, attemptId].filter(Boolean).map(encodeURIComponent).join("/");
  const [widest] = (await get(`applications/${run}/stages?sort=-completedTasks&limit=1`)).rows;
  const times = [];
  while (times.length < runs) {
    times.push(await measure(browser, `${server.url}/history/${run}/stages/?sort=-completedTasks`));
  }
  const median = [...times].sort((a, b) => a - b)[Math.floor(runs / 2)];
  console.log(`stage ${widest.id} of ${id}, ${widest.completedTasks} tasks`);
  console.log(`runs: ${times.map(Math.round).join(", ")} ms`);
  console.log(`median: ${Math.round(median)} ms (target: ${TARGET_MILLIS} ms)`);
  if (median > TARGET_MILLIS) process.exitCode = 1;
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
