// Installs Ralph as a user would, with each npm, from a release's archive and from a git URL, and uses each copy.
// It is no test of the offline suites, because npm needs its registry.
import { deepEqual, equal, match, ok } from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { confirmOnGitHub } from "../app/browser.ts";
import { startGitHub } from "../support/github/index.ts";

const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
const root = mkdtempSync(join(tmpdir(), "ralph-install-"));
const children = [];
const NPMS = ["10", "11", "12"];

async function run(command, args, options) {
  return (await promisify(execFile)(command, args, { timeout: 300_000, ...options })).stdout.trim();
}

/** The last commit, in a clone that takes itself for one of a fork. */
async function cloneFork() {
  const cwd = join(root, "fork");
  await run("git", ["init", "--quiet", cwd]);
  await run("git", ["fetch", "--quiet", "--depth=1", PROJECT, "HEAD:refs/remotes/origin/main"], { cwd });
  await run("git", ["checkout", "--quiet", "-B", "main", "refs/remotes/origin/main"], { cwd });
  await run("git", ["remote", "add", "origin", "git@github.com:forks/ralph.git"], { cwd });
  return { url: `git+${pathToFileURL(cwd)}`, commit: await run("git", ["rev-parse", "HEAD"], { cwd }) };
}

/** The archive's address, as a release has one. */
async function pack() {
  const printed = await run("npm", ["pack", "--silent", "--pack-destination", root], { cwd: PROJECT });
  const archive = readFileSync(join(root, printed.split("\n").at(-1)));
  const server = createServer((_, response) => response.end(archive)).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}/ralph.tgz`;
}

/** `instructions` is the file whose `npm install -g` line people copy. */
async function install(npm, source, instructions) {
  const home = mkdtempSync(join(root, `npm-${npm}-`));
  const cwd = join(home, "project");
  mkdirSync(cwd, { recursive: true });
  const flags = ["--global", "--prefix", home, "--prefer-offline", "--no-audit", "--no-fund"];
  const told = /npm install -g ((?:--\S+ )*)/.exec(readFileSync(join(PROJECT, instructions), "utf8"))[1].match(/\S+/g);
  // npm 12 needs a newer Node than Ralph does.
  const PATH = `${PROJECT}.tools/npm/${npm}/node_modules/.bin:${PROJECT}.tools/conda/bin:${process.env.PATH}`;
  const own = Object.entries(process.env).filter(([name]) => !/^npm_(execpath|config_user_agent)$/.test(name));
  const options = { cwd, env: { ...Object.fromEntries(own), PATH } };
  match(await run("npm", ["--version"], options), new RegExp(`^${npm}\\.`));
  await run("npm", ["install", ...flags, ...(told ?? []), source], options);
  return { cwd, env: { PATH: `${home}/bin:${process.env.PATH}`, HOME: home, GIT_CONFIG_NOSYSTEM: "1" } };
}

/** Starts a server, and gives the addresses that it prints, one by one. */
function start(args, stream, options) {
  const child = spawn("ralph", args, { ...options, timeout: 120_000 });
  children.push(child);
  async function address(from = stream) {
    for await (const line of createInterface(child[from]))
      if (line.includes("http:")) return /http:[^\s"]+/.exec(line)[0];
    throw new Error(`"ralph ${args.join(" ")}" ended without an address.`);
  }
  return { address, stop: () => child.kill() && once(child, "exit") };
}

async function init(copy, uses, ...args) {
  await run("ralph", ["init", ...args], copy);
  ok(readFileSync(join(copy.cwd, ".github/workflows/ralph.yml"), "utf8").includes(`uses: ${uses}\n`));
}

async function use(copy) {
  const { cwd } = copy;
  const agent = "agent: {command: ralph tools memory add Learned && echo hello > hello.txt}";
  writeFileSync(join(cwd, ".github/ralph.yml"), `${agent}\ngates: {test: test -d .github}\nreview: false\n`);
  writeFileSync(join(cwd, "plan.md"), "# Greeting\n\n- [ ] Write hello.txt\n");
  await run(
    "sh",
    ["-c", "git init -q && git add . && git -c user.name=M -c user.email=m@example.com commit -qm Start"],
    copy,
  );
  const { status, branch } = JSON.parse(await run("ralph", ["run", "plan.md", "--json"], copy));
  deepEqual([status, await run("git", ["show", `${branch}:hello.txt`], copy)], ["done", "hello"]);

  const web = start(["web", "--port", "0"], "stdout", copy);
  const { origin, hash } = new URL(await web.address());
  equal((await fetch(`${origin}/assets/main.js`)).status, 200);
  const headers = { authorization: `Bearer ${hash.split("=")[1]}` };
  match(await (await fetch(`${origin}/api/runs`, { headers })).text(), /Greeting/);
  await web.stop();

  const github = await startGitHub();
  try {
    const app = start(["serve", "--port", "0"], "stdout", { cwd, env: { ...copy.env, GITHUB_API_URL: github.apiUrl } });
    const link = await app.address("stderr");
    await fetch((await confirmOnGitHub(link, { url: new URL(link).origin })).back, { redirect: "manual" });
    equal((await fetch(await app.address())).status, 200);
    const repo = github.createRepo("acme/shop");
    github.apps[0].install(repo);
    await github.until(() => repo.issues.length, { timeout: 30_000 });
    deepEqual(await app.stop(), [0, null]);
  } finally {
    await github.close();
  }
}

try {
  const { url, commit } = await cloneFork();
  const uses = `forks/ralph/action@${commit}`;
  const archive = await pack();
  for (const npm of NPMS) {
    const [packed, cloned] = await Promise.all([install(npm, archive, ".ci/release"), install(npm, url, "README.md")]);
    await Promise.all([init(packed, uses, "--action", uses), init(cloned, uses)]);
    if (npm === NPMS.at(-1)) await Promise.all([use(packed), use(cloned)]);
    console.log(`npm ${npm} installs a working command from an archive and from a git URL.`);
  }
} finally {
  for (const child of children) child.kill("SIGKILL");
  rmSync(root, { recursive: true, force: true, maxRetries: 5 });
}
