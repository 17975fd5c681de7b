// A log that grows while its pages are open, and that tries to put script on them.

import assert from "node:assert/strict";
import { appendFileSync, renameSync } from "node:fs";
import { join } from "node:path";

import { eventLine, rows, scratchFolder, section, serve, shows } from "./site.mjs";

const MARKUP = "<img src=x onerror=alert(1)>";
const folder = scratchFolder();
const log = join(folder, "app-1.inprogress");
const now = Date.now();

const write = (type, fields) => appendFileSync(log, eventLine(type, fields));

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

const RUN = "/history/app%201%2F%23";
const stage = (attempt, more) => ({
  "Stage Info": {
    "Stage ID": 5,
    "Stage Attempt ID": attempt,
    "Stage Name": "s",
    "Number of Tasks": 1,
    "Submission Time": now + attempt,
    ...more,
  },
});

pageTest(
  "a running stage shows its executors, and its page stays on its attempt",
  `${RUN}/stages/`,
  async (page) => {
    write("StageSubmitted", stage(0));
    write("TaskStart", {
      "Stage ID": 5,
      "Stage Attempt ID": 0,
      "Task Info": {
        "Task ID": 0,
        Index: 0,
        Attempt: 0,
        "Launch Time": now,
        "Executor ID": "7",
        Host: "node",
        Locality: "ANY",
      },
    });
    await rows(page, "Stages").getByRole("link", { name: "5", exact: true }).waitFor();
    await page.goto(`${RUN}/stages/stage/?id=5`);
    await shows(rows(page, "Totals by executor"), /^7.*stderr/);
    await shows(rows(page, "Tasks"), /Running.*stderr/);
    write("StageCompleted", stage(0, { "Completion Time": now, "Failure Reason": "lost" }));
    write("StageSubmitted", stage(1));
    await shows(section(page, "Stage 5, attempt 0"), "Attempt 1");
  },
);

const SQL = "org.apache.spark.sql.execution.ui.SparkListenerSQL";
const planOf = (name, ...below) => ({
  nodeName: name,
  simpleString: name,
  metadata: {},
  metrics: [],
  children: below.length > 0 ? [planOf(...below)] : [],
});

pageTest(
  "the selected operator stays selected when Spark plans again",
  `${RUN}/SQL/`,
  async (page) => {
    const query = { executionId: 0, physicalPlanDescription: "" };
    write(`${SQL}ExecutionStart`, {
      ...query,
      description: "q",
      details: "",
      time: now,
      sparkPlanInfo: planOf("Sort", "Range"),
    });
    await shows(rows(page, "Queries"), "Running");
    await page.goto(`${RUN}/SQL/execution/?id=0&node=1`);
    await shows(page.locator(".operator h3"), "Range");
    write(`${SQL}AdaptiveExecutionUpdate`, {
      ...query,
      sparkPlanInfo: planOf("Sort", "Coalesce", "Range"),
    });
    await page.waitForURL(/node=2/);
    await shows(page.locator(".operator h3"), "Range");
  },
);

const STREAM = "org.apache.spark.sql.streaming.StreamingQueryListener$Query";
function report(batchId, duration, numInputRows, inputRowsPerSecond) {
  const source = {
    description: "s",
    numInputRows,
    inputRowsPerSecond,
    processedRowsPerSecond: (1000 * numInputRows) / duration,
  };
  write(`${STREAM}ProgressEvent`, {
    progress: {
      id: "q",
      runId: "r",
      name: "clicks",
      batchId,
      timestamp: new Date(now + batchId).toISOString(),
      batchDuration: duration,
      durationMs: { addBatch: duration, triggerExecution: duration },
      stateOperators: [],
      sources: [source],
      sink: { description: "k" },
    },
  });
}

pageTest(
  "a stream's rates are weighed by time, and a zoom outlasts new reports",
  `${RUN}/StreamingQuery/`,
  async (page) => {
    write(`${STREAM}StartedEvent`, {
      id: "q",
      runId: "r",
      name: "clicks",
      timestamp: new Date(now).toISOString(),
    });
    report(0, 1000, 2, 1);
    report(1, 99_000, 1, 5);
    // (1 × 1 s + 5 × 99 s) / 100 s arrive, and 3 rows / 100 s are processed.
    await shows(rows(page, "Streaming queries"), /Running.*350\.03/);
    await page.goto(`${RUN}/StreamingQuery/statistics/?id=r&zoom=${now}-${now + 1}`);
    await page.waitForURL(/held=2/);
    for (let batch = 2; batch < 1102; ++batch) report(batch, 1, 1, 1);
    await shows(section(page, "Progress"), "Reports 1–2 of 1,102", "Batch 1");
  },
);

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
