// Real Spark writes a log while its page is open, and Spark's own server opens what the page saves.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { rows, scratchFolder, shows, startBrowser, startServer } from "../tools/web/site.mjs";
import { findProgram, freePorts, startProgram } from "./programs.mjs";

const { path: submit, skip } = findProgram("AFTERGLOW_SPARK_SUBMIT", "spark-submit");
const env = {
  ...process.env,
  PATH: `${dirname(submit)}:${process.env.PATH}`,
  SPARK_LOCAL_IP: "127.0.0.1",
};

function startDriver(t, logs, signal) {
  const settings = ["eventLog.enabled=true", `eventLog.dir=${logs}`, "ui.enabled=false"];
  const script = fileURLToPath(new URL("paused_job.py", import.meta.url));
  const driver = spawn(
    submit,
    [
      "--master=local[1]",
      ...settings.flatMap((each) => ["--conf", `spark.${each}`]),
      script,
      signal,
    ],
    { env, cwd: scratchFolder(), stdio: "ignore" },
  );
  t.after(() => driver.kill());
}

async function jobsOnSparksServer(t, logs, id) {
  const [port] = await freePorts(1);
  const SPARK_HISTORY_OPTS = `-Dspark.history.fs.logDirectory=${logs} -Dspark.history.ui.port=${port}`;
  await startProgram(
    t,
    join(dirname(submit), "spark-class"),
    ["org.apache.spark.deploy.history.HistoryServer"],
    port,
    { env: { ...env, SPARK_HISTORY_OPTS }, errors: "ignore" },
  );
  for (;;) {
    const answer = await fetch(`http://127.0.0.1:${port}/api/v1/applications/${id}/jobs`);
    if (answer.ok) return answer.json();
    await sleep(200);
  }
}

test(
  "a page follows a real driver, and Spark opens the downloaded log",
  { skip, timeout: 240_000 },
  async (t) => {
    const logs = scratchFolder();
    const [server, browser] = await Promise.all([
      startServer([logs], ["--scan-interval", "200ms"]),
      startBrowser(),
    ]);
    t.after(() => Promise.all([browser.close(), server.stop()]));
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    await page.goto(server.url);

    const signal = join(scratchFolder(), "go-on");
    startDriver(t, logs, signal);
    await page.getByRole("link", { name: "paused" }).first().click();
    await page.getByRole("link", { name: "Jobs", exact: true }).click();
    await shows(rows(page, "Jobs"), /first.*Succeeded/);
    await shows(page.locator(".run-heading"), "Running");
    writeFileSync(signal, "");
    await shows(rows(page, "Jobs"), /second.*Succeeded/);
    await shows(page.locator(".run-heading"), "took");

    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: "Download log" }).click(),
    ]);
    const unpacked = scratchFolder();
    execFileSync("cmake", ["-E", "tar", "xf", await download.path()], { cwd: unpacked });
    const jobs = await jobsOnSparksServer(t, unpacked, /local-\d+/.exec(page.url())[0]);
    assert.deepEqual(
      jobs.map(({ description, status }) => [description, status]),
      [
        ["second", "SUCCEEDED"],
        ["first", "SUCCEEDED"],
      ],
    );
  },
);
