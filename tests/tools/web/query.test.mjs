// The page of a query, and the graphs. Figures are those of Spark's recorded answers.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { rows, scratchFolder, section, serve, shows, testData } from "./site.mjs";

const BRANCHES = 1500;

/** A log whose query 0 is a union of 3,000 operators, and whose query 1 is part of it. */
function writeWidePlanLog() {
  const operator = (nodeName, simpleString, children = []) => ({
    nodeName,
    simpleString,
    children,
    metrics: [],
  });
  const branch = (_, n) =>
    operator("WholeStageCodegen", "", [
      operator("Filter", `Filter <b>branch ${n}</b>`, [operator("Range", "Range")]),
    ]);
  const start = (executionId, sparkPlanInfo) => ({
    Event: "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart",
    executionId,
    rootExecutionId: 0,
    description: `step ${executionId}`,
    details: "Report.run(Report.scala:7)",
    physicalPlanDescription: "",
    sparkPlanInfo,
    time: 2000,
    modifiedConfigs: { "spark.sql.shuffle.partitions": "77" },
  });
  const events = [
    { Event: "SparkListenerLogStart", "Spark Version": "4.1.2" },
    {
      Event: "SparkListenerApplicationStart",
      "App Name": "wide",
      "App ID": "wide",
      Timestamp: 1000,
      User: "etl",
    },
    start(0, operator("Union", "Union", Array.from({ length: BRANCHES }, branch))),
    start(1, operator("Range", "Range")),
    { Event: "SparkListenerApplicationEnd", Timestamp: 3000 },
  ];
  const folder = scratchFolder();
  writeFileSync(join(folder, "wide"), events.map((event) => `${JSON.stringify(event)}\n`).join(""));
  return folder;
}

const pageTest = serve([testData("generated/logs"), writeWidePlanLog()]);
const APP = "/history/local-1798212938100";
const QUERY = `${APP}/SQL/execution/?id=2`;
const panel = (page) => page.getByRole("region", { name: "Selected operator" });
const item = (page, id) => page.locator(`.graph [data-id="${id}"]`);

async function isInFrame(page, id) {
  const [box, frame] = [
    await item(page, id).boundingBox(),
    await page.locator(".graph-frame").boundingBox(),
  ];
  const within = (at, size) =>
    box[at] >= frame[at] && box[at] + box[size] <= frame[at] + frame[size];
  return within("x", "width") && within("y", "height");
}

pageTest("a plan shows times, rows and groups", QUERY, async (page) => {
  await shows(section(page, "Query 2"), "collect at /app/workloads.py:112", "3.9 s");
  assert.equal(await page.locator(".graph .node").count(), 13);
  await shows(item(page, 5), "Codegen (2)", "3.4 s");
  await shows(item(page, 12), "62 ms");
  await shows(page.locator(".graph .label"), "200,000 rows", "6,000 rows");
  await shows(rows(page, "Jobs"), "workloads.py:112");
  await section(page, "Plan text").locator("summary").click();
  await shows(section(page, "Plan text"), "== Physical Plan ==");
});

pageTest("the costliest operator leads to its metrics and its stage", QUERY, async (page) => {
  await page.locator(".costliest button").first().click();
  await shows(panel(page), "HashAggregate", "2.9 s", "min 123 ms · median 641 ms · max 673 ms");
  const link = panel(page).getByRole("link", { name: "in stage 1.0, task 4" }).first();
  assert.equal(await link.getAttribute("href"), `${APP}/stages/stage/?id=1&attempt=0&task=4`);
  await page.goBack();
  await shows(page.locator(".costliest"), "time in aggregation build");
});

pageTest("pointer and keys move about a plan", `${QUERY}&node=2`, async (page) => {
  await shows(panel(page), "42 ms");
  await page.getByRole("button", { name: "Fit" }).click();
  assert.ok((await isInFrame(page, 0)) && (await isInFrame(page, 15)));
  await item(page, 12).click();
  await shows(panel(page), "BroadcastExchange", "1031.8 KiB");
  await page.keyboard.press("ArrowDown");
  await shows(panel(page).locator("h3"), "BroadcastHashJoin");
  await shows(panel(page), "Project, BroadcastExchange");

  await page.getByRole("button", { name: "Zoom in" }).click();
  const frame = page.locator(".graph-frame");
  const scrolled = () => frame.evaluate((element) => element.scrollTop);
  await item(page, 7).hover();
  const [before, { x, y }] = [await scrolled(), await item(page, 7).boundingBox()];
  await page.mouse.move(x + 10, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + 10, y - 30, { steps: 4 });
  await page.mouse.up();
  assert.equal((await scrolled()) - before, 40);
  assert.match(page.url(), /node=8$/);
});

pageTest("a failed query names its error", `${APP}/SQL/execution/?id=9`, async (page) => {
  await shows(section(page, "Query 9"), "Failed", "ZeroDivisionError");
});

pageTest(
  "an unknown query is said to be so",
  `${APP}/SQL/execution/?id=99`,
  (page) => shows(page.locator("main"), "has no query 99"),
  { allowed: [404] },
);

pageTest(
  "a plan of thousands can be searched",
  "/history/wide/SQL/execution/?id=0",
  async (page) => {
    await page.getByLabel("Search the plan").fill("branch 1234<");
    await page.getByRole("button", { name: "Next", exact: true }).click();
    await shows(panel(page), "Filter <b>branch 1234</b>");
    assert.equal(await page.locator(".graph .node").count(), 2 * BRANCHES + 1);
    assert.ok(await isInFrame(page, new URL(page.url()).searchParams.get("node")));

    await section(page, "Sub-queries").getByRole("link", { name: "step 1" }).click();
    await shows(section(page, "Query 1").getByRole("link"), "Query 0");
    await section(page, "Changed settings").locator("summary").click();
    await shows(rows(page, "Changed settings"), /spark.sql.shuffle.partitions\s*77/);
    await section(page, "Call stack").locator("summary").click();
    await shows(section(page, "Call stack"), "Report.scala:7");
  },
);

pageTest(
  "a job's graph marks a skipped stage",
  `${APP}/jobs/job/?id=2&graph=open`,
  async (page) => {
    await shows(item(page, "stage2"), "Skipped");
    await shows(item(page, "3.8"), "AQEShuffleRead", "[8] ShuffledRowRDD");
    await item(page, "stage3").locator("a").click();
    await page.waitForURL(/stages\/stage\/\?id=3&attempt=0/);
  },
);

pageTest("a stage's graph marks a cached RDD", "/history/local-1798212754468/", async (page) => {
  const answer = async (path) =>
    (await page.request.get(`/api/v1/applications/local-1798212754468/${path}`)).json();
  const [{ id }] = await answer("storage/rdd");
  const { stageId } = (await answer("stages")).find(({ rddIds }) => rddIds.includes(id));
  await page.goto(`/history/local-1798212754468/stages/stage/?id=${stageId}&graph=open`);
  await shows(item(page, `${stageId}.${id}`).locator(".figure"), "cached");
});

pageTest(
  "each branch of a reused exchange has its own rows",
  `${APP}/SQL/execution/?id=4`,
  async (page) => {
    await shows(page.locator(".graph"), "6,000 rows");
    assert.doesNotMatch(await page.locator(".graph").textContent(), /12,000/);
  },
);
