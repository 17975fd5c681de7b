// Runs the commands of the manual, each page in a sandbox of its own, and follows its links.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { listen } from "../peers/programs.mjs";
import { scratchFolder } from "../tools/web/site.mjs";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));
const BINARY = process.env.AFTERGLOW_BINARY;
const PAGES = [
  "README.md",
  "docs/README.md",
  ...["guides", "reference", "developing"].flatMap((folder) =>
    readdirSync(join(ROOT, "docs", folder)).map((name) => `docs/${folder}/${name}`),
  ),
];
const NEEDS_CLUSTER = /\b(s3|hdfs|gs|abfss):\/\/|\/etc\/spark/;
const SAMPLES = "afterglow ingest tests/data/nightly/logs";

const textOf = (page) => readFileSync(join(ROOT, page), "utf8");

/** Each has its `line` and, if a `$` stands before it, the `output` and `status` that are shown. */
function commandsOf(page) {
  const commands = [];
  let shown;
  for (const line of textOf(page)
    .replace(/```.*?```/gs, "")
    .replace(/\\\n +/g, "")
    .split("\n")) {
    const [, prompt, typed] = /^ {4,}(\$ )?((?:afterglow|curl) .*)/.exec(line) ?? [];
    if (typed) {
      commands.push({ line: typed.replace(/ +# .*/, ""), output: [], status: 0 });
      shown = prompt && commands.at(-1).output;
    } else if (line.trim() === "$ echo $?") {
      shown = { push: (status) => (commands.at(-1).status = Number(status)) };
    } else if (/^ {0,3}\S|^ +\$ /.test(line)) shown = undefined;
    else if (shown && line.trim()) shown.push(line.trim());
  }
  return commands.filter(({ line }) => !NEEDS_CLUSTER.test(line));
}

/** A home, with the places that the manual names below it. */
function makeSandbox() {
  const home = realpathSync(scratchFolder());
  const settings = `spark.history.fs.logDirectory ${home}/var/log/spark-events\n`;
  for (const folder of ["var/log/spark-events", "var/lib", "mnt", "spark/conf"])
    mkdirSync(join(home, folder), { recursive: true });
  symlinkSync(join(ROOT, "tests"), join(home, "tests"));
  writeFileSync(join(home, "spark/conf/spark-defaults.conf"), settings);
  execFileSync(
    "sh",
    [
      "-c",
      "cp tests/data/nightly/logs/* var/log/spark-events && touch -d '1 year ago' var/log/spark-events/*",
    ],
    { cwd: home },
  );
  const env = {
    ...process.env,
    HOME: home,
    SPARK_HOME: join(home, "spark"),
    PATH: `${dirname(BINARY)}:${process.env.PATH}`,
    AFTERGLOW_METADATA_LOOKUPS: "off",
    no_proxy: "*",
  };
  for (const name of ["XDG_DATA_HOME", "XDG_CACHE_HOME", "SPARK_HISTORY_OPTS"])
    env[name] = undefined;
  return { cwd: home, env };
}

async function startServing(line, sandbox) {
  const child = spawn("bash", ["-c", `exec ${line.replace(/ --port \d+/, "")} --port 0`], {
    ...sandbox,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const said = [];
  for await (const text of createInterface(child.stderr)) {
    const address = /listening on http:\/\/([\d.:]+)/.exec(text)?.[1];
    said.push(text);
    if (!address) continue;
    setImmediate(() => child.stderr.resume());
    return { address, stop: () => (child.kill(), once(child, "exit")) };
  }
  assert.fail(`${line}\n${said.join("\n")}`);
}

function expectShown({ line, output, status }, done, home) {
  const printed = (done.stdout + done.stderr).replaceAll(home, "");
  assert.equal(done.status, status, `${line}\n${printed}`);
  const lines = printed.split("\n").map((each) => each.trim());
  for (const shown of output) {
    const fits = (each) =>
      shown.endsWith("...") ? each.startsWith(shown.slice(0, -3).trim()) : each === shown;
    assert.ok(lines.some(fits), `${line}\ndoes not print\n${shown}\nbut\n${printed}`);
  }
}

for (const page of PAGES.filter((each) => commandsOf(each).length > 0))
  test(`the commands of ${page} work`, async (t) => {
    const [commands, sandbox] = [commandsOf(page), makeSandbox()];
    const run = (line) =>
      spawnSync("bash", ["-o", "pipefail", "-c", line], {
        ...sandbox,
        encoding: "utf8",
        maxBuffer: 1e8,
      });
    if (!commands.some(({ line }) => line === SAMPLES)) assert.equal(run(SAMPLES).status, 0);
    const chat = createServer((_, answer) => answer.end());
    const webhook = `http://127.0.0.1:${await listen(chat)}`;
    let server;
    t.after(() => Promise.all([server?.stop(), chat.close()]));
    for (const command of commands) {
      const line = command.line
        .replace(/\/(var|mnt)\//g, `${sandbox.cwd}$&`)
        .replace("0.0.0.0", "127.0.0.1")
        .replace("https://hooks.slack.com", webhook)
        .replace("localhost:18080", server?.address)
        .replace(/^curl /, "curl --fail ");
      if (/^afterglow (serve|ingest)/.test(line)) {
        await server?.stop();
        server = undefined;
      }
      if (line.startsWith("afterglow serve")) server = await startServing(line, sandbox);
      else expectShown(command, run(line), sandbox.cwd);
    }
  });

test("every link leads somewhere", () => {
  const anchorsOf = (text) =>
    [...text.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return (
          !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(textOf(target)).includes(anchor))
        );
      })
      .map(([link]) => `${page}: ${link}`),
  );
  assert.deepEqual(broken, []);
});

test("the reference of commands is current", () => {
  const page = "docs/reference/commands.md";
  const generated = execFileSync(BINARY, ["--generate", "markdown"], { encoding: "utf8" });
  if (process.env.AFTERGLOW_REGENERATE) writeFileSync(join(ROOT, page), generated);
  assert.equal(textOf(page), generated, "run this test with AFTERGLOW_REGENERATE=1");
});
