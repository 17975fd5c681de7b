// Executors, storage, environment, streaming and comparison. The figures are those of Spark's
// recorded answers, or of the events in the logs.

import assert from "node:assert/strict";

import { rows, section, serve, shows } from "./site.mjs";

const pageTest = serve();
const LOST_EXECUTOR = "/history/app-20261225153342-0000";
const CACHING = "/history/local-1798212754468";
const STREAMING = "/history/local-1798213017609";
const STREAMING_RUN = `${STREAMING}/StreamingQuery/statistics/?id=59b29c25-eaa4-468d-9dbc-fd982ce0f790`;
const [FIRST, SECOND, MORE_INPUT, NO_BROADCAST, CRASHED] = [
  "local-1798214488643",
  "local-1798214506438",
  "local-1798214526458",
  "local-1798214569409",
  "local-1798214598778",
];

const chart = (page, name) => page.getByRole("figure", { name, exact: true });

pageTest("a lost executor is found and explained", `${LOST_EXECUTOR}/executors/`, async (page) => {
  await shows(rows(page, "Summary"), "Active (3)", "Dead (1)", "All (4)");
  await page.getByRole("button", { name: "Dead" }).click();
  await shows(rows(page, "Executors").first(), "Command exited with code 137");
  assert.equal(await rows(page, "Executors").count(), 1);
  assert.match(
    await page.getByRole("link", { name: "stderr" }).getAttribute("href"),
    /executorId=1&logType=stderr$/,
  );
  await page.getByLabel("Columns").selectOption("Memory");
  await shows(rows(page, "Executors"), "68.3 MiB");
  await page.getByRole("link", { name: "Executor 1" }).click();
  await shows(section(page, "Executor 1"), "Dead", "code 137", /JVMHeapMemory\s*68.3 MiB/);
  await page.goBack();
  await section(page, "Executor 1").waitFor({ state: "detached" });
});

pageTest(
  "an excluded executor is marked",
  "/history/app-20261225153505-0000/executors",
  async (page) => {
    await shows(rows(page, "Executors"), /Executor 0.*Excluded/, /Executor 1.*Active/);
    await page.getByRole("searchbox").fill("nowhere");
    await shows(section(page, "Executors"), "No executor matches.");
  },
);

pageTest(
  "a cached RDD leads to its blocks and their executor",
  `${CACHING}/storage/`,
  async (page) => {
    await shows(rows(page, "Cached RDDs"), /pairs.*6\/6.*118.0 KiB/);
    await page.getByRole("link", { name: "pairs" }).click();
    await shows(rows(page, "By executor"), /localhost:37443.*434.2 MiB/);
    await shows(rows(page, "Partitions").first(), /rdd_1_0.*19.5 KiB/);
    await page.getByRole("link", { name: "driver" }).first().click();
    await shows(section(page, "Driver"), "localhost:37443");
  },
);

pageTest("empty storage names the setting", `${STREAMING}/storage/`, (page) =>
  shows(section(page, "Cached RDDs"), "spark.eventLog.logBlockUpdates.enabled"),
);

pageTest("one search covers the whole environment", `${CACHING}/environment/`, async (page) => {
  await shows(rows(page, "Runtime"), "17.0.15 (Debian)");
  await shows(rows(page, "Resource profiles"), /executor memory\s*1024 MiB/);
  await page.getByRole("searchbox").fill("hikari");
  await shows(rows(page, "Classpath entries"), "HikariCP-2.5.1.jar");
  assert.equal(await section(page, "Runtime").count(), 0);
});

pageTest("a streaming run shows its batches", `${STREAMING}/StreamingQuery/`, async (page) => {
  await shows(rows(page, "Streaming queries"), /per_second.*Finished.*5,500/);
  await page.getByRole("link", { name: "per_second" }).click();
  await shows(section(page, "Sources, state and sink"), "RateStreamV2", "MemorySink");
  await shows(rows(page, "Batches").first(), /^5.*754 ms/);
  assert.equal(await rows(page, "Batches").count(), 6);
  await shows(chart(page, "Parts of a batch"), /addBatch\s*546 ms/);
  await shows(chart(page, "Watermark gap"), "3.4 s");
});

pageTest("a chart is read by keyboard, and zoomed by dragging", STREAMING_RUN, async (page) => {
  const figure = chart(page, "Rows per batch");
  const plot = figure.getByRole("img", { name: "Input: 0 to 2,500" });
  for (const batch of [4, 3, 2]) {
    await plot.press("ArrowLeft");
    await shows(figure, `Batch ${batch}`);
  }
  await shows(figure, /Input\s*1,500/);
  const { x, y } = await plot.boundingBox();
  await page.mouse.move(x + 200, y + 60);
  await page.mouse.down();
  await page.mouse.move(x + 400, y + 60, { steps: 3 });
  await page.mouse.up();
  await page.waitForURL(/zoom=\d+-\d+/);
  await page.getByRole("button", { name: "Reset zoom" }).click();
  await page.waitForURL((url) => !url.searchParams.has("zoom"));
});

pageTest(
  "the charts move between earlier and later reports",
  `${STREAMING_RUN}&until=3`,
  async (page) => {
    await shows(section(page, "Progress"), "Reports 1–3 of 6");
    await shows(chart(page, "Rows per batch"), "Batch 2");
    await page.getByRole("button", { name: "Later" }).click();
    await shows(chart(page, "Rows per batch"), "Batch 5");
  },
);

pageTest("a chart follows the theme and the window", STREAMING_RUN, async (page) => {
  const canvas = await chart(page, "Batch duration").locator("canvas").elementHandle();
  const light = await canvas.evaluate((element) => element.toDataURL());
  await page.getByRole("button", { name: "Dark theme" }).click();
  await page.waitForFunction(([element, old]) => element.toDataURL() !== old, [canvas, light]);
  await page.setViewportSize({ width: 500, height: 900 });
  await page.waitForFunction((element) => element.clientWidth < 500, canvas);
});

pageTest(
  "a slow run is explained",
  `/history/${NO_BROADCAST}/compare/?baseline=${FIRST}`,
  async (page) => {
    await shows(section(page, "Verdict"), "11.5 s (79%) slower", FIRST);
    await shows(section(page, "Causes").getByRole("listitem").first(), /^Plan/);
    await shows(rows(page, "Changed settings"), "spark.sql.autoBroadcastJoinThreshold");
    await shows(rows(page, "Changed operators"), /BroadcastHashJoin.*SortMergeJoin/s);
    await rows(page, "Stages").getByRole("link").first().click();
    await page.waitForURL(/\/stages\/stage\/\?id=\d+/);
  },
);

pageTest("another baseline can be chosen", `/history/${SECOND}/compare/`, async (page) => {
  await shows(section(page, "Verdict"), "within noise", FIRST);
  await page.getByRole("combobox").selectOption(MORE_INPUT);
  await shows(section(page, "Verdict"), "22.1 s (58%) faster");
  await chart(page, "Duration of each run").getByRole("img").press("ArrowLeft");
  await shows(chart(page, "Duration of each run"), FIRST);
  await page.keyboard.press("Enter");
  await page.waitForURL(new RegExp(`baseline=${FIRST}`));
});

pageTest(
  "a run that crashed is not called faster",
  `/history/${CRASHED}/compare/`,
  async (page) => {
    await shows(section(page, "Verdict"), "Failed after 13.4 s");
    await page.getByRole("img", { name: "Failed: 13.4 s" }).waitFor();
  },
);

pageTest("a first run takes a baseline by its id", `/history/${FIRST}/compare/`, async (page) => {
  await shows(page.locator("main"), "no earlier successful run");
  await page.getByLabel("Any application ID").fill(MORE_INPUT);
  await page.keyboard.press("Enter");
  await shows(section(page, "Verdict"), "23.5 s (62%) faster");
});

pageTest(
  "an unknown baseline is named",
  `/history/${FIRST}/compare/?baseline=nothing`,
  (page) => shows(page.locator("main"), "There is no application nothing here"),
  { allowed: [404] },
);
