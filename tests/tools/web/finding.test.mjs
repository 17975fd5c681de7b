// Finding a run among many, and finding out why one is missing.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { eventLine, rows, scratchFolder, section, serve, shows } from "./site.mjs";

const [logs, elsewhere, store] = [scratchFolder(), scratchFolder(), scratchFolder()];
const HOUR = 3_600_000;
const FIRST_DAY = Date.parse("2026-08-14T00:00Z");

function writeRun(
  id,
  { name = "load", user = "bob", start = FIRST_DAY - HOUR, settings = {}, work = [], attempt } = {},
  path = join(logs, id),
) {
  const events = [
    ["LogStart", { "Spark Version": "3.3.0" }],
    [
      "EnvironmentUpdate",
      {
        "JVM Information": {},
        "Spark Properties": settings,
        "System Properties": {},
        "Classpath Entries": {},
      },
    ],
    [
      "ApplicationStart",
      { "App Name": name, "App ID": id, "App Attempt ID": attempt, Timestamp: start, User: user },
    ],
    ...work,
    ["ApplicationEnd", { Timestamp: start + 1000 }],
  ];
  writeFileSync(path, events.map((event) => eventLine(...event)).join(""));
}

// Spark 3.3 logs no error with a query's end.
const SQL = "org.apache.spark.sql.execution.ui.SparkListenerSQL";
const failedJob = (id, time, Message) => [
  [
    "JobStart",
    {
      "Job ID": id,
      "Submission Time": FIRST_DAY,
      "Stage Infos": [],
      "Stage IDs": [],
      Properties: { "spark.sql.execution.id": "0" },
    },
  ],
  [
    "JobEnd",
    {
      "Job ID": id,
      "Completion Time": time,
      "Job Result": { Result: "JobFailed", Exception: { Message, "Stack Trace": [] } },
    },
  ],
];
const description = "CREATE TABLE t USING jdbc OPTIONS (password 'hunter2')";
const failedQuery = [
  [
    `${SQL}ExecutionStart`,
    {
      executionId: 0,
      description,
      details: "",
      physicalPlanDescription: description,
      time: FIRST_DAY,
      sparkPlanInfo: {
        nodeName: "Execute",
        simpleString: description,
        children: [],
        metadata: {},
        metrics: [],
      },
    },
  ],
  ...failedJob(0, FIRST_DAY + 9, "Job 0 cancelled"),
  ...failedJob(1, FIRST_DAY + 5, "java.io.IOException: no quota at ftp://etl:hunter2@files/a"),
  [`${SQL}ExecutionEnd`, { executionId: 0, time: FIRST_DAY + 10 }],
];

const prod = { "spark.yarn.queue": "prod" };
writeRun("app-a", {
  name: "orders_rollup",
  user: "carol",
  start: FIRST_DAY + HOUR,
  settings: prod,
});
writeRun("app-b", {
  name: "orders_rollup",
  user: "dave",
  start: FIRST_DAY + 2 * HOUR,
  settings: prod,
});
writeRun("app-c", { name: "Überblick", user: "carol", start: FIRST_DAY + 25 * HOUR });
writeRun("app-d", {
  start: FIRST_DAY,
  work: failedQuery,
  settings: { "spark.hadoop.fs.azure.account.key.shop.dfs.core.windows.net": "hunter2" },
});
for (const attempt of ["1", "2"]) writeRun("twice", { attempt }, join(logs, `twice_${attempt}`));
const quiet = new Date(Date.now() - 2 * HOUR);
writeFileSync(
  join(logs, "gone.inprogress"),
  eventLine("LogStart", { "Spark Version": "4.1.2" }) +
    eventLine("ApplicationStart", {
      "App Name": "gone",
      "App ID": "gone",
      Timestamp: 1e12,
      User: "bob",
    }) +
    eventLine("org.apache.spark.sql.streaming.StreamingQueryListener$QueryStartedEvent", {
      id: "q",
      runId: "r",
      name: "clicks",
      timestamp: new Date(1e12).toISOString(),
    }),
);
utimesSync(join(logs, "gone.inprogress"), quiet, quiet);
for (let n = 0; n < 120; ++n) writeRun(`old-${n}`);
writeRun("old-7", {}, join(logs, "twin-of-7"));
writeRun("dotted", {}, join(logs, ".dotted"));
writeFileSync(join(logs, ".old-1.crc"), "crc");
writeRun("piped", {}, join(elsewhere, "piped"));
execFileSync(process.env.AFTERGLOW_BINARY, ["ingest", "-", "--store", store], {
  input: readFileSync(join(elsewhere, "piped")),
});

const pageTest = serve(
  [logs],
  ["--scan-interval", "200ms", "--logs", join(elsewhere, "unmounted")],
  store,
);

const lists = (page, ids) =>
  page.waitForFunction(
    (expected) =>
      [...document.querySelectorAll("tbody small.muted")].map((id) => id.textContent).join() ===
      expected,
    ids.join(),
  );

pageTest(
  "filters combine, and live in the address",
  "/?since=2026-08-14&before=2026-08-15",
  async (page) => {
    await lists(page, ["app-b", "app-a", "app-d"]);
    assert.equal(await page.getByLabel("To", { exact: true }).inputValue(), "2026-08-14");
    await page.getByRole("link", { name: "prod" }).first().click();
    await lists(page, ["app-b", "app-a"]);
    await page.getByRole("link", { name: "carol" }).click();
    await page.getByLabel("To", { exact: true }).fill("2026-08-15");
    await page.reload();
    await lists(page, ["app-a"]);
    await page.getByRole("button", { name: "Queue: prod" }).click();
    await lists(page, ["app-c", "app-a"]);
  },
);

pageTest(
  "a day is the viewer's own",
  "/?since=2026-08-14&before=2026-08-15",
  (page) => lists(page, ["app-c"]),
  { timezoneId: "America/Los_Angeles" },
);

pageTest("a search takes words, any case, and errors", "/", async (page) => {
  for (const [typed, id] of [
    ["orders_rollup carol", "app-a"],
    ["app-b ", "app-b"],
    ["überblick", "app-c"],
    ["no QUOTA", "app-d"],
  ]) {
    await page.getByRole("searchbox").fill(typed);
    await lists(page, [id]);
  }
});

pageTest(
  "paging, Back and reload leave the page where one would look",
  "/?page=99",
  async (page) => {
    const isAt = (top) => page.waitForFunction((wanted) => Math.abs(scrollY - wanted) < 2, top);
    await page.waitForURL(/page=3/);
    await page.getByRole("button", { name: "First" }).click();
    await shows(page.locator(".pager"), "1–50");
    await page.getByRole("button", { name: "Next" }).click();
    await page.waitForFunction(() => scrollY < 200);
    const link = rows(page, "Applications").nth(40).getByRole("link").first();
    await link.scrollIntoViewIfNeeded();
    const top = await page.evaluate(() => scrollY);
    assert.ok(top > 500);
    await link.click();
    await shows(page.locator("h1"), "load");
    await page.goBack();
    await isAt(top);
    await page.reload();
    await isAt(top);
  },
);

pageTest("Logs tells of duplicates, dot-files and failing roots", "/logs?q=old-7", async (page) => {
  await shows(rows(page, "Logs"), "duplicate");
  await page.getByRole("searchbox").fill("dot");
  await shows(rows(page, "Logs"), ".dottedits name starts with a dot");
  await page.getByRole("searchbox").fill(".crc");
  await shows(section(page, "Logs"), "no such log");
  await page.goto("/");
  await page.getByRole("link", { name: "1 file could not be read" }).click();
  await shows(rows(page, "Logs"), /unmounted.*cannot scan/);
});

pageTest(
  "an unknown application points to Logs, and both keep looking",
  "/history/late/",
  async (page) => {
    const logsPage = await page.context().browser().newPage();
    await logsPage.goto(
      await page
        .locator("main")
        .getByRole("link", { name: "Logs" })
        .evaluate((link) => link.href),
    );
    await shows(section(logsPage, "Logs"), "no such log");
    writeRun("late", { name: "latecomer" });
    await Promise.all([
      shows(page.locator("h1"), "latecomer"),
      shows(rows(logsPage, "Logs"), "late"),
    ]);
    await logsPage.close();
  },
  { allowed: [404] },
);

pageTest(
  "only a log that is there is offered, under its own name",
  "/history/piped/",
  async (page) => {
    await shows(page.locator(".run-heading"), "There is no log to download");
    await page.goto("/history/app-a/");
    const link = page.getByRole("link", { name: "Download log" });
    assert.equal(await link.getAttribute("download"), "");
    const [download] = await Promise.all([page.waitForEvent("download"), link.click()]);
    assert.equal(download.suggestedFilename(), "eventLogs-app-a.zip");
  },
);

pageTest(
  "an old query has its first failed job's error, and no page shows a password",
  "/history/app-d/SQL/execution/?id=0&text=open",
  async (page) => {
    const main = page.locator("main");
    await shows(section(page, "Query 0"), "no quota at ftp://etl:*********(redacted)@files/a");
    await shows(section(page, "Plan text"), "password '*********(redacted)'");
    assert.doesNotMatch(await main.textContent(), /hunter2/);
    await page.goto("/history/app-d/environment/?q=azure");
    await shows(main, /core.windows.net\*+\(redacted\)/);
    const text = async (route) => (await page.request.get(route)).text();
    for (const route of [
      "applications?q=app-d",
      "applications/app-d/diagnosis",
      "export/queries",
      "report?by=cause",
      "select?q=SELECT cause FROM applications WHERE cause != ''",
    ]) {
      const answer = await text(`/api/afterglow/v1/${route}`);
      assert.match(answer, /quota/, route);
      assert.doesNotMatch(answer, /hunter2/, route);
    }
    assert.match(await text("/api/v1/applications/app-d/environment"), /hunter2/);
  },
);

pageTest("switching attempts keeps the tab", "/history/twice/2/executors/", async (page) => {
  await page.locator(".run-heading").getByRole("link", { name: "1", exact: true }).click();
  await page.waitForURL("/history/twice/1/executors/");
});

pageTest(
  "a vanished application's stream is not running",
  "/history/gone/StreamingQuery/",
  (page) => shows(rows(page, "Streaming queries"), /clicks.*Vanished/),
);
