// A log that grows while its pages are open, and that tries to put script on them.

import assert from "node:assert/strict";
import { appendFileSync, renameSync } from "node:fs";
import { join } from "node:path";

import { rows, scratchFolder, serve, shows } from "./site.mjs";

const MARKUP = "<img src=x onerror=alert(1)>";
const folder = scratchFolder();
const log = join(folder, "app-1.inprogress");
const now = Date.now();

function write(type, fields) {
  appendFileSync(log, `${JSON.stringify({ Event: `SparkListener${type}`, ...fields })}\n`);
}

write("LogStart", { "Spark Version": "4.1.2" });
write("EnvironmentUpdate", {
  "JVM Information": {},
  "Spark Properties": {},
  "System Properties": {},
  "Classpath Entries": {},
});
write("ApplicationStart", { "App Name": MARKUP, "App ID": "app 1/#", Timestamp: now, User: "etl" });
write("ExecutorAdded", {
  Timestamp: now,
  "Executor ID": "7",
  "Executor Info": {
    Host: "node",
    "Total Cores": 1,
    "Log Urls": { stdout: "javascript:alert(1)", stderr: "http://node/err" },
  },
});

const pageTest = serve([folder]);

pageTest("only web addresses become links", "/", async (page) => {
  await page.getByRole("link", { name: MARKUP }).click();
  await shows(page.locator("h1"), MARKUP);
  await page.getByRole("link", { name: "Executors", exact: true }).click();
  await shows(page.locator("main"), "stdout");
  assert.equal(
    await page.getByRole("link", { name: "stderr" }).getAttribute("href"),
    "http://node/err",
  );
  assert.equal(await page.getByRole("link", { name: "stdout" }).count(), 0);
});

pageTest(
  "a running application refreshes itself to its end",
  "/history/app%201%2F%23/jobs/",
  async (page) => {
    await shows(page.locator("main"), "There are no jobs here.");
    write("JobStart", { "Job ID": 0, "Submission Time": now, "Stage Infos": [], "Stage IDs": [] });
    await shows(rows(page, "Jobs"), "Running");
    write("JobEnd", {
      "Job ID": 0,
      "Completion Time": now + 1500,
      "Job Result": { Result: "JobSucceeded" },
    });
    write("ApplicationEnd", { Timestamp: now + 2000 });
    renameSync(log, join(folder, "app-1"));
    await shows(rows(page, "Jobs"), /Succeeded.*1\.5 s/);
    await shows(page.locator(".run-heading"), "took 2.0 s");
  },
);
