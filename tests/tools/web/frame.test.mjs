// The list of applications, Spark's addresses, and what all pages share.

import assert from "node:assert/strict";

import { rows, section, serve, shows, testData } from "./site.mjs";

const pageTest = serve(
  ["generated", "nightly", "messy"].map((suite) => testData(`${suite}/logs`)),
  ["--base-path", "/spark"],
);

const SQL = "/history/local-1798212938100";
const RDD = "/history/local-1798212754468";
const currentTab = (page) => page.locator(".tabs [aria-current]");

pageTest(
  "applications are searched, filtered and sorted, and Back undoes each step",
  "/spark/",
  async (page) => {
    const applications = rows(page, "Applications");
    await page.getByRole("searchbox").fill("NIGHTLY");
    await applications.nth(5).waitFor({ state: "detached" });
    await page.getByRole("button", { name: "Duration" }).click();
    await shows(applications.first(), "local-1798214526458", "38.1 s");
    await page.getByRole("button", { name: "Failed" }).click();
    await shows(applications.first(), "local-1798214598778", "CAST_INVALID_INPUT");
    assert.equal(await applications.count(), 1);

    await page.goBack();
    await shows(applications.first(), "local-1798214526458");
    await page.reload();
    await shows(applications.first(), "local-1798214526458");
    assert.equal(await page.getByRole("searchbox").inputValue(), "NIGHTLY");
    await page.getByRole("searchbox").fill("no such name");
    await shows(section(page, "Applications"), "No application matches.");
  },
);

pageTest("skipped files are listed with their reasons", "/spark", async (page) => {
  await page.getByRole("link", { name: /files skipped/ }).click();
  await shows(rows(page, "Logs"), /notes\.json.*event log/);
});

pageTest("Spark's addresses lead to their pages", "/spark/", async (page) => {
  for (const [path, tab, text] of [
    [SQL, "Overview", "ZeroDivisionError"],
    [`${SQL}/1`, "Overview", "ZeroDivisionError"],
    [`${SQL}/jobs`, "Jobs", "workloads.py:124"],
    [`${SQL}/1/jobs/job/?id=18`, "Jobs", "Job 18"],
    [`${SQL}/stages/`, "Stages", "workloads.py:124"],
    [`${SQL}/stages/stage?id=25&attempt=0`, "Stages", "Stage 25"],
    [`${SQL}/SQL/`, "SQL", "workloads.py:124"],
    [`${SQL}/SQL/execution/?id=9`, "SQL", "BatchEvalPython"],
    [`${SQL}/environment/`, "Environment", "spark.app.id"],
    [`${SQL}/executors`, "Executors", "driver"],
    [`${RDD}/storage/`, "Storage", "pairs"],
    [`${RDD}/storage/rdd/?id=1`, "Storage", "rdd_1_0"],
    ["/history/local-1798213017609/StreamingQuery/", "Streaming", "per_second"],
  ]) {
    await page.goto(`/spark${path}`);
    await shows(currentTab(page), tab);
    await shows(page.locator("main"), text);
  }
});

pageTest("every link stays under the base path", `/spark${SQL}/jobs/`, async (page) => {
  await rows(page, "Jobs").first().waitFor();
  const links = await page
    .locator("a")
    .evaluateAll((all) => all.map((a) => a.getAttribute("href")));
  assert.deepEqual(
    links.filter((href) => !href.startsWith("/spark/")),
    [],
  );
});

pageTest("a proxy's header sets the prefix, and may name no host", "/spark/", async (page) => {
  const under = (prefix) => page.request.get("/", { headers: { "X-Forwarded-Context": prefix } });
  assert.match(
    await (await under("/gateway/default/")).text(),
    /src="\/gateway\/default\/static\/app\.js/,
  );
  for (const prefix of ["//example.org", '/"><script>', "/a/..", "/\\example.org"]) {
    assert.equal((await under(prefix)).status(), 400, prefix);
  }
  assert.match(
    (await under("/")).headers()["content-security-policy"],
    /default-src 'none'; script-src 'self';/,
  );
});

pageTest(
  "what does not exist is named",
  "/spark/history/nobody/jobs/",
  async (page) => {
    await shows(page.locator("main"), "There is no application nobody");
    await page.goto(`/spark${SQL}/7/jobs/`);
    await shows(page.locator("main"), "no attempt 7");
    await page.goto(`/spark${SQL}/jobs/?sort=nonsense`);
    await shows(page.getByRole("alert"), "Could not load the jobs.");
  },
  { allowed: [400, 404] },
);

pageTest("a description's markup stays text", `/spark${RDD}/jobs/`, async (page) => {
  await shows(rows(page, "Jobs"), '日本語 🚀 <b>"a", b</b>');
  assert.equal(await page.locator("main b").count(), 0);
});

pageTest(
  "the theme follows the system until the keyboard changes it",
  "/spark/",
  async (page) => {
    const scheme = () => page.evaluate(() => getComputedStyle(document.body).colorScheme);
    assert.equal(await scheme(), "dark");
    await page.getByRole("button", { name: "Light theme" }).press("Enter");
    await page.reload();
    assert.equal(await scheme(), "light");
  },
  { colorScheme: "dark" },
);

pageTest("the log downloads", `/spark${SQL}/`, async (page) => {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByText("Download log").click(),
  ]);
  assert.equal(download.suggestedFilename(), "eventLogs-local-1798212938100.zip");
});
