// The overview, the timeline and the pages of jobs. Expected values are read from the logs.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { rows, scratchFolder, section, serve, shows, testData } from "./site.mjs";

const LOST = "app-20261225153342-0000";
const SQL = "local-1798212938100";
const SKEW = "local-1798212969296";
const lines = readFileSync(testData(`generated/logs/${LOST}`), "utf8")
  .trim()
  .split("\n");
const events = (name) =>
  lines.map((line) => JSON.parse(line)).filter(({ Event }) => Event === `SparkListener${name}`);
const start = events("ApplicationStart")[0].Timestamp;

/** A damaged copy of that log, with 1,200 more jobs. The shortest of them fails. */
function crowdedLog() {
  const jobs = Array.from({ length: 1200 }, (_, n) => [
    {
      Event: "SparkListenerJobStart",
      "Job ID": 100 + n,
      "Submission Time": start + 1,
      "Stage Infos": [],
      "Stage IDs": [],
    },
    {
      Event: "SparkListenerJobEnd",
      "Job ID": 100 + n,
      "Completion Time": start + 2 + n,
      "Job Result": n
        ? { Result: "JobSucceeded" }
        : { Result: "JobFailed", Exception: { Message: "no", "Stack Trace": [] } },
    },
  ]).flat();
  const all = [
    ...lines.slice(0, -1),
    "<b>torn",
    ...jobs.map((e) => JSON.stringify(e)),
    lines.at(-1),
  ];
  const folder = scratchFolder();
  writeFileSync(join(folder, "crowded"), `${all.join("\n").replaceAll(LOST, "crowded")}\n`);
  return folder;
}

const pageTest = serve([testData("generated/logs"), crowdedLog()]);
const lane = (page, name) => page.locator(`.timeline-lane[aria-label="${name}"] .timeline-bars a`);
const timeline = (page, app, query = "") =>
  page.request.get(`/api/afterglow/v1/applications/${app}/timeline?${query}`);

pageTest("a failed run leads to its cause", `/history/${SQL}/`, async (page) => {
  const outcome = section(page, "Outcome");
  await shows(outcome, "Failed after", "ZeroDivisionError");
  await shows(section(page, "Failures"), "Fatal", "knock-on");
  await outcome.getByRole("link", { name: "Job 18" }).click();
  await shows(section(page, "Job 18"), "Failed", "ZeroDivisionError", "0/6", "workloads.py:124");
  await shows(rows(page, "Stages"), "Failed");
  await lane(page, "Stages").waitFor();
  assert.equal(await lane(page, "Jobs").count(), 1);
});

pageTest("a finding links to its evidence", `/history/${SKEW}/`, async (page) => {
  const finding = section(page, "Findings").locator("li").first();
  await shows(finding, "Skewed data", "What to try");
  const href = (name) => finding.getByRole("link", { name }).getAttribute("href");
  assert.match(await href("Stage 1"), /stage\/\?id=1&attempt=0&sort=-duration$/);
  assert.match(await href("Window in query 0"), /execution\/\?id=0&node=\d+$/);
});

pageTest("the timeline zooms, and Back undoes it", `/history/${LOST}/`, async (page) => {
  await shows(lane(page, "Executors"), "1 on localhost · Lost: Command exited with code 137");
  assert.equal(await lane(page, "Stages").count(), events("StageCompleted").length);
  const job = lane(page, "Jobs").first();
  await job.scrollIntoViewIfNeeded();
  const { x, y, width } = await job.boundingBox();
  await page.mouse.move(x + 5, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + width / 2, y + 5);
  await page.mouse.up();
  await lane(page, "Jobs").nth(1).waitFor({ state: "detached" });
  assert.match(page.url(), /0000\/\?time=\d+-\d+$/);
  await page.goBack();
  await lane(page, "Jobs").nth(1).click();
  await shows(section(page, "Job 1"), "Succeeded");
});

pageTest("cores add up to the log's times", `/history/${LOST}/jobs/`, async (page) => {
  await shows(page.locator(".facts"), "FIFO");
  const { step, busyCores } = await (await timeline(page, LOST)).json();
  const taskTime = events("TaskEnd")
    .map((event) => event["Task Info"])
    .reduce((sum, task) => sum + task["Finish Time"] - task["Launch Time"], 0);
  const busyTime = step * busyCores.reduce((sum, cores) => sum + cores, 0);
  assert.ok(Math.abs(busyTime / taskTime - 1) < 0.02, `${busyTime} against ${taskTime}`);

  const loss = events("ExecutorRemoved")[0].Timestamp;
  const around = await (await timeline(page, LOST, `from=${loss - 2}&to=${loss + 2}`)).json();
  assert.deepEqual(around.heldCores, [2, 2, 1, 1]);
  const backwards = await (await timeline(page, LOST, `from=${loss}&to=0`)).json();
  assert.deepEqual(backwards.heldCores, []);
  assert.equal((await timeline(page, LOST, "from=noon")).status(), 400);
  assert.equal((await timeline(page, LOST, "job=7")).status(), 404);
});

pageTest("a crowded and damaged log says what is left out", "/history/crowded/", async (page) => {
  await shows(section(page, "Timeline"), "Of 1,202 jobs, 1,000 are shown");
  assert.equal(await lane(page, "Jobs").and(page.locator(".bad")).count(), 1);
  await shows(page.getByRole("note"), "could not be read");
  await shows(section(page, "Oddities in the log"), "Lines skipped (1)");
});
