// Each kind of page, in both themes, must fit a small screen and pass axe's checks.

import assert from "node:assert/strict";

import { requireWebPackage, serve } from "./site.mjs";

const PAGES = [
  "/",
  "/logs",
  "/fleet?since=2026-01-01",
  "/jobs/nightly",
  "/select?q=SELECT name FROM applications",
  "/history/app-20261225153253-0000/",
  "/history/app-20261225153253-0000/jobs/",
  "/history/app-20261225153253-0000/jobs/job/?id=1",
  "/history/app-20261225153253-0000/stages/stage/?id=2",
  "/history/app-20261225153342-0000/stages/",
  "/history/app-20261225153342-0000/stages/stage/?id=1",
  "/history/app-20261225153342-0000/executors/",
  "/history/app-20261225153342-0000/environment/",
  "/history/local-1798212754468/storage/",
  "/history/local-1798212938100/SQL/",
  "/history/local-1798212938100/SQL/execution/?id=4&node=3",
  "/history/local-1798213017609/StreamingQuery/",
  "/history/local-1798214569409/compare/",
];

const pageTest = serve();

async function seriousFaults(page) {
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.slice(0, 3).map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
    );
}

for (const path of PAGES)
  pageTest(
    `${path} is accessible, and fits`,
    path,
    async (page) => {
      await page.waitForLoadState("networkidle");
      await page.locator(".card").first().waitFor();
      await page.evaluate(requireWebPackage("axe-core").source);
      for (const theme of ["light", "dark"]) {
        await page.evaluate((name) => (document.documentElement.dataset.theme = name), theme);
        assert.deepEqual(await seriousFaults(page), [], theme);
      }
      const cut = await page.evaluate(() =>
        [document.documentElement, ...document.querySelectorAll(".scroller")]
          .filter((each) => each.scrollWidth > each.clientWidth + 1)
          .map((each) => each.closest(".card")?.ariaLabel ?? "the page"),
      );
      assert.deepEqual(cut, []);
    },
    { viewport: { width: 1280, height: 800 } },
  );
