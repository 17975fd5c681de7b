// The figures of the sample logs are those in Spark's recorded answers.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { eventLine, rows, scratchFolder, section, serve, shows, testData } from "./site.mjs";

const WIDE = {
  tasks: 5000,
  executors: 50,
  straggler: 1234,
  failed: 4321,
  start: 1_700_000_000_000,
};

/** Task i is launched after 10 i ms and takes 8 ms, but for a straggler, which takes 20 s. */
function writeWideLog() {
  const { tasks, executors, straggler, failed, start } = WIDE;
  const end = start + tasks * 10;
  const ids = { "Stage ID": 0, "Stage Attempt ID": 0 };
  const stage = {
    ...ids,
    "Stage Name": "wide",
    "Number of Tasks": tasks,
    "Submission Time": start,
  };
  const accumulator = (more) => [{ ID: 1, Name: "<b>rows</b>", ...more }];
  const taskEvents = (id) => {
    const info = {
      "Task ID": id,
      Index: id,
      Attempt: 0,
      "Launch Time": start + id * 10,
      "Executor ID": String(id % executors),
      Host: `host-${id % executors}.example`,
      Locality: "ANY",
    };
    const ended = {
      "Finish Time": info["Launch Time"] + (id === straggler ? 20_000 : 8),
      Failed: id === failed,
      Accumulables: accumulator({ Update: "2" }),
    };
    return [
      ["TaskStart", { ...ids, "Task Info": info }],
      [
        "TaskEnd",
        {
          ...ids,
          "Task End Reason": { Reason: id === failed ? "TaskResultLost" : "Success" },
          "Task Info": { ...info, ...ended },
          "Task Metrics": {
            "Executor Run Time": id === failed ? 7 : 5,
            "Input Metrics": {
              "Bytes Read": id === straggler ? 2 ** 30 : 1024,
              "Records Read": id === straggler ? 1e7 : 10,
            },
          },
        },
      ],
    ];
  };
  const completed = { "Completion Time": end, Accumulables: accumulator({ Value: "10000" }) };
  const events = [
    ["LogStart", { "Spark Version": "4.1.2" }],
    ["ApplicationStart", { "App Name": "wide", "App ID": "wide", Timestamp: start, User: "etl" }],
    [
      "JobStart",
      { "Job ID": 0, "Submission Time": start, "Stage Infos": [stage], "Stage IDs": [0] },
    ],
    ["StageSubmitted", { "Stage Info": stage }],
    ...Array.from({ length: tasks }, (_, id) => taskEvents(id)).flat(),
    ["StageCompleted", { "Stage Info": { ...stage, ...completed } }],
    ["JobEnd", { "Job ID": 0, "Completion Time": end, "Job Result": { Result: "JobSucceeded" } }],
    ["ApplicationEnd", { Timestamp: end }],
  ];
  const folder = scratchFolder();
  writeFileSync(join(folder, "wide"), events.map((event) => eventLine(...event)).join(""));
  return folder;
}

const pageTest = serve([
  testData("generated/logs"),
  testData("troubles/resubmitted_cost.zstd"),
  writeWideLog(),
]);
const stagePage = (app, query) => `/history/${app}/stages/stage/?${query}`;
const SKEW = "local-1798212969296";
const RETRIES = "app-20261225153253-0000";
const LOST_EXECUTOR = "app-20261225153342-0000";

async function showsTasks(page, ids) {
  await page.waitForFunction(
    (expected) =>
      [...globalThis.document.querySelectorAll(".stage-tasks tr:not(.below) td:first-child")]
        .map((cell) => cell.textContent)
        .join() === expected,
    ids.join(),
  );
}

pageTest("skew is plain, and leads to its task", stagePage(SKEW, "id=1"), async (page) => {
  await shows(section(page, "Stage 1"), "24/24", "Window");
  await shows(section(page, "Findings"), "Task 21");
  await shows(rows(page, "Task metrics"), /Duration109 ms193 ms224 ms509 ms1.3 s23.8 s/);
  await shows(rows(page, "Totals by executor"), /driver.*33.1 s24/);
  await page.getByRole("button", { name: "Shuffle records read" }).first().click();
  await shows(page.locator(".histogram"), "task 21 has 5,425,121");
  await page.locator(".histogram").getByRole("link").click();
  await shows(rows(page, "Task 21"), /^21.*23.8 s/);
  await page.goBack();
  await section(page, "Tasks").getByRole("button", { name: "Duration" }).click();
  await shows(rows(page, "Tasks").first(), /^21/);
});

pageTest(
  "tasks are filtered and sorted",
  stagePage(RETRIES, "id=2&sort=-duration"),
  async (page) => {
    const tasks = section(page, "Tasks");
    await shows(section(page, "Stage 2"), "ZeroDivisionError", "4 failed");
    await showsTasks(page, [14, 13, 16, 15, 17, 19, 18]);
    await tasks.getByRole("button", { name: "Failed 4" }).click();
    await showsTasks(page, [15, 17, 19, 18]);
    await tasks.getByLabel("Executor", { exact: true }).selectOption("0");
    await showsTasks(page, [19, 18]);
    await tasks.locator("summary").first().click();
    await shows(tasks.locator("details[open] pre"), "SparkErrorUtils.tryWithSafeFinally");
    await tasks.getByRole("button", { name: "All", exact: true }).click();
    await showsTasks(page, [14, 16, 19, 18]);
    await tasks.getByRole("searchbox").fill("zerodivision");
    await showsTasks(page, [19, 18]);
    await tasks.getByRole("searchbox").fill("nothing like it");
    await shows(tasks, "No task of this stage attempt matches.");
  },
);

pageTest(
  "the newest attempt links to the others",
  stagePage(LOST_EXECUTOR, "id=1"),
  async (page) => {
    await section(page, "Stage 1, attempt 1").getByRole("link", { name: "Attempt 0" }).click();
    await shows(section(page, "Stage 1, attempt 0"), "Missing an output location", "3 failed");
  },
);

pageTest(
  "a stage that did not run, or does not exist, says so",
  stagePage(RETRIES, "id=3"),
  async (page) => {
    await shows(page.locator("main"), "never ran, because job 1 failed first");
    await page.goto(stagePage(RETRIES, "id=2&attempt=7"));
    await shows(page.locator("main"), "no such stage or attempt");
  },
  { allowed: [404] },
);

pageTest("a pool narrows the stages", "/history/local-1798212754468/stages/", async (page) => {
  await shows(rows(page, "Scheduler pools"), /^adhoc6/, /^default9/);
  await page.getByRole("link", { name: "adhoc", exact: true }).click();
  const stages = rows(page, "Stages in pool adhoc");
  await shows(stages.last(), /^5/);
  assert.equal(await stages.count(), 6);
});

pageTest("a wide stage keeps its odd tasks in sight", stagePage("wide", "id=0"), async (page) => {
  const timeline = section(page, "Timeline");
  await page.getByTitle(/^1 task: .* to 20.0 s/).waitFor();
  await page.getByTitle(/^4,998 tasks: 0 ms/).waitFor();
  await shows(timeline, "Of 50 executors, the 40");
  await timeline.getByTitle(`Task ${WIDE.straggler}: success, 20.0 s`).waitFor();
  await timeline.getByTitle(`Task ${WIDE.failed}: failed, 8 ms`).waitFor();
  await shows(rows(page, "Accumulators"), "<b>rows</b>10000");
  await section(page, "Tasks").getByRole("button", { name: "Last" }).click();
  await shows(rows(page, "Tasks").last(), /^4999.*<b>rows<\/b>: 2/);

  await page.goto(stagePage("wide", `id=0&zoom=${WIDE.start + 1000}-${WIDE.start + 1025}`));
  await timeline.getByTitle("Task 102:").waitFor();
  assert.deepEqual(await timeline.locator(".timeline-bars a").allInnerTexts(), [
    "100",
    "101",
    "102",
  ]);
});

pageTest("the routes of a wide stage", "/", async ({ request }) => {
  const get = (path) => request.get(`/api/afterglow/v1/applications/wide/stages/0/0/${path}`);
  const { lanes } = await (await get("timeline")).json();
  assert.equal(lanes.length, 40); // The most that the route gives.
  for (const { tasks, merged } of lanes) {
    const total = merged.reduce((sum, bar) => sum + bar.tasks, tasks.length);
    assert.equal(total, WIDE.tasks / WIDE.executors);
    assert.ok(merged.length <= 50);
    assert.ok(merged.slice(1).every((bar, before) => bar.begin >= merged[before].end));
  }
  // Spark would rank a failed task's metrics below all others.
  const longest = await (await get("tasks?sort=-executorRunTime&limit=1")).json();
  assert.equal(longest.rows[0].id, WIDE.failed);
  assert.equal((await (await get("tasks?q=HOST-7.")).json()).total, WIDE.tasks / WIDE.executors);
  assert.equal((await (await get("tasks?q=4000")).json()).rows[0].id, 4000);
  for (const path of ["tasks?sort=colour", "tasks?task=x", "timeline?from=x"]) {
    assert.equal((await get(path)).status(), 400, path);
  }
});

pageTest(
  "among many hosts, skewed input stands out, and an exact id comes first",
  stagePage("wide", "id=0&sort=-inputBytes"),
  async (page) => {
    await shows(rows(page, "Task metrics"), /Input1.0 KiB.*1.0 GiB/);
    await shows(rows(page, "Tasks").first(), /^1234.*host-34.example.*1.0 GiB/);
    await section(page, "Tasks").getByRole("searchbox").fill("11 ");
    await shows(rows(page, "Tasks").first(), /^1111✓ Success11host-11/);
    await shows(rows(page, "Tasks").nth(1), "host-11.example");
    await page.goto(stagePage("wide", "id=0&sort=-executorId"));
    await shows(rows(page, "Tasks").first(), "host-49.example");
  },
);

pageTest(
  "a task's error is in view under its row, and its id leads to it",
  stagePage(RETRIES, "id=2"),
  async (page) => {
    const error = section(page, "Tasks").locator(".below summary").first();
    await shows(error, "ZeroDivisionError");
    const { x, width } = await error.boundingBox();
    assert.ok(x > 0 && x + width < 1280);
    await section(page, "Tasks").getByRole("link", { name: "15", exact: true }).click();
    await shows(section(page, "Task 15").locator("pre"), "Traceback");
  },
  { viewport: { width: 1280, height: 800 } },
);

pageTest(
  "a retried stage says which partitions ran again, and why",
  stagePage(LOST_EXECUTOR, "id=0&attempt=1&sort=partitionId"),
  async (page) => {
    await shows(
      section(page, "Stage 0, attempt 1"),
      "stage 1.0 failed",
      "Missing an output location",
    );
    await shows(section(page, "Tasks").locator("thead"), "Partition");
    assert.deepEqual(await rows(page, "Tasks").locator("td:nth-child(3)").allInnerTexts(), [
      "0",
      "3",
      "4",
      "6",
    ]);
    await page.goto(stagePage(LOST_EXECUTOR, "id=1&attempt=0"));
    await page.locator(".facts div", { hasText: "Parent stages" }).getByRole("link").click();
    await shows(page.locator("h2"), "Stage 0, attempt 0");
  },
);

pageTest(
  "an executor's failed count leads to those tasks",
  `/history/${RETRIES}/executors/`,
  async (page) => {
    await rows(page, "Executors").filter({ hasText: "Executor 0" }).locator("a.bad").click();
    await rows(page, "Stages with tasks that failed on executor 0")
      .getByRole("link", { name: "2", exact: true })
      .click();
    await showsTasks(page, [14, 16, 18, 19]);
  },
);

// Its log has 18 task ends with the reason Resubmitted, all on executor 1.
pageTest(
  "resubmitted tasks are shown as such",
  stagePage("app-resubmitted-a", "id=0&attempt=0"),
  async (page) => {
    await shows(section(page, "Stage 0"), "18 resubmitted");
    await rows(page, "Totals by executor").locator("a[href*=RESUBMITTED]").click();
    await showsTasks(page, [0, 1, 4, 5, 8, 9, 12, 13, 16, 17, 20, 21, 24, 25, 28, 29, 32, 33]);
    await shows(rows(page, "Tasks").first(), "Resubmitted");
  },
);
