// Has the release that wrote format 1 store a run at every stage, and writes test/fixtures/format-1/.
//   npx tsx test/store/format-1/record.ts [--built <folder>] [fixture...]
// `--built` names a copy of the release that is installed and built already.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import pMap from "p-map";
import { stringify } from "yaml";
import { CHAIN, PRELUDE, playOf, STAGES } from "./stages.ts";

const RELEASE = "aaa799b";
const PROJECT = fileURLToPath(new URL("../../..", import.meta.url));
const FIXTURES = join(PROJECT, "test/fixtures/format-1");
const STATE = "refs/heads/ralph-state/";
const PATIENCE_MS = 90_000;

const { values, positionals } = parseArgs({ options: { built: { type: "string" } }, allowPositionals: true });
const scratch = mkdtempSync(join(tmpdir(), "ralph-record-"));
const release = values.built ?? buildRelease();

function buildRelease() {
  const cwd = join(scratch, "release");
  mkdirSync(cwd);
  const input = execFileSync("git", ["archive", RELEASE], { cwd: PROJECT, maxBuffer: 2 ** 30 });
  execFileSync("tar", ["x"], { cwd, input });
  execFileSync("npm", ["ci", "--no-audit", "--no-fund"], { cwd, stdio: "inherit" });
  execFileSync("npm", ["run", "build"], { cwd, stdio: "inherit" });
  return cwd;
}

function write(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

function gitIn(cwd, env) {
  return (...args) => execFileSync("git", args, { cwd, env, encoding: "utf8", stdio: "pipe" });
}

function ralph(args, options) {
  const child = spawn(process.execPath, [join(release, "dist/ralph.js"), ...args], options);
  const printed = Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  const ended = printed.then(([stdout, stderr, [code]]) => {
    if (code === 2) throw new Error(`ralph ${args.join(" ")}: ${stderr}`);
    return stdout;
  });
  return { child, ended };
}

async function waitFor(isSo) {
  for (const end = Date.now() + PATIENCE_MS; !isSo(); await sleep(100))
    if (Date.now() > end) throw new Error(`Waited in vain for ${isSo}`);
}

function configOf({ agent = "write", config }) {
  const gates = { test: "if [ -e broken ]; then echo 'B.txt:1:1: error: wrong total'; exit 1; fi" };
  return { agent: { command: PRELUDE + agent }, gates, review: false, parallel: 2, ...config };
}

/** The newest run's `run.json`, byte for byte. */
function storedIn(git) {
  const ref = git("for-each-ref", "--format=%(refname)", STATE).trim().split("\n").at(-1);
  return ref ? git("show", `${ref}:run.json`) : undefined;
}

function localHost(stage, root, env) {
  const cwd = join(root, "project");
  const home = join(cwd, ".git/ralph");
  const [git, kept] = [gitIn(cwd, env), gitIn(join(home, "repository.git"), env)];
  const untracked = stage.goal || stage.isPlanCommitted ? {} : { "plan.json": stage.plan ?? CHAIN };
  write(cwd, { ".github/ralph.yml": stringify(configOf(stage)), ...stage.files });
  if (stage.isPlanCommitted) write(cwd, { "plan.json": CHAIN });
  git("init", "--quiet", "--initial-branch=main");
  git("add", "--all");
  git("commit", "--quiet", "-m", "Start");
  write(cwd, untracked);
  let worker;
  function work(...args) {
    worker = ralph(["run", ...args], { cwd, env });
  }
  function stored() {
    try {
      return storedIn(kept);
    } catch {
      return undefined;
    }
  }
  return {
    start: () => work(stage.goal ?? "plan.json", ...(stage.selection ? ["--only", stage.selection] : [])),
    carryOn: work,
    idle: () => worker.ended,
    give: (command) => ralph(command.split(" "), { cwd, env }).ended,
    editPlan(plan) {
      untracked["plan.json"] = plan;
      write(cwd, untracked);
      work("plan.json");
    },
    stored,
    status: () => ralph(["status", "--json"], { cwd, env }).ended,
    /** The user's branches go into the same bundle, under `refs/user/`. */
    keep(bundle) {
      const copy = join(root, "copy.git");
      git("clone", "--quiet", "--mirror", join(home, "repository.git"), copy);
      git("push", "--quiet", copy, "refs/heads/*:refs/user/*");
      gitIn(copy, env)("bundle", "create", "--quiet", bundle, "--glob=refs/*");
      const paths = readdirSync(home, { recursive: true, encoding: "utf8" }).filter((path) =>
        /^(latest|sources\/.+|runs\/[^/]+\/config.yml)$/.test(path),
      );
      const files = paths.map((path) => [`.git/ralph/${path}`, readFileSync(join(home, path), "utf8")]);
      return { files: { ...untracked, ...Object.fromEntries(files) } };
    },
    async close() {
      worker?.child.kill("SIGINT");
      await worker?.ended;
    },
  };
}

async function gitHubHost(stage, _root, env) {
  const { startWorld } = await import(pathToFileURL(join(release, "test/support/world.ts")).href);
  const world = await startWorld({
    config: { ...configOf(stage), env: ["RECORDING"] },
    files: { ...stage.files, ...(stage.isPlanCommitted && { "plan.json": CHAIN }) },
    machine: { env: { RECORDING: env.RECORDING } },
  });
  const { github, repo, maintainer, runner } = world;
  const git = gitIn(repo.gitDir, env);
  const fenced = (plan) => `\`\`\`json\n${plan}\`\`\`\n`;
  const delivered = () => waitFor(() => github.deliveries.every(({ status }) => status));
  await github.settled();
  return {
    repo,
    maintainer,
    start() {
      if (stage.isPlanCommitted) return maintainer.dispatch(repo, "ralph.yml", { prd: "plan.json" });
      const issue = maintainer.openIssue(repo, { title: "Shop", body: stage.goal ?? fenced(stage.plan ?? CHAIN) });
      if (stage.selection) maintainer.dispatch(repo, "ralph.yml", { issue: `${issue.number}`, only: stage.selection });
      else maintainer.label(issue, "ralph");
    },
    carryOn: () => github.setRunner(runner),
    idle: () => github.settled({ timeout: PATIENCE_MS }),
    async give(command) {
      github.setRunner(undefined);
      maintainer.comment(repo.issues[0], `/ralph ${command}`);
      await delivered();
    },
    editPlan: (plan) => maintainer.edit(repo.issues[0], { body: fenced(plan) }),
    stored: () => storedIn(git) ?? repo.file("issue-1-1/run.json", "ralph-archive"),
    status() {
      const { number } = repo.issues[0] ?? repo.pulls[0];
      const access = { GH_HOST: new URL(github.url).host, GH_ENTERPRISE_TOKEN: maintainer.token };
      const address = `${github.url}/${repo.fullName}/issues/${number}`;
      return ralph(["status", address, "--json"], { env: { ...env, ...access } }).ended;
    },
    keep(bundle) {
      git("bundle", "create", "--quiet", bundle, "--glob=refs/*");
      const { labels, issues, pulls, checkRuns } = repo;
      const named = (key, value) => (["user", "by", "actor"].includes(key) && value?.login) || value;
      const records = JSON.stringify({ labels, issues, pulls, checkRuns }, (key, value) =>
        key === "app" ? value?.slug : named(key, value),
      );
      return JSON.parse(records);
    },
    async close() {
      github.setRunner(undefined);
      runner.kill();
      await world.close();
    },
  };
}

async function record(name, stage, createHost) {
  const root = join(scratch, name);
  const marks = join(root, "marks");
  write(root, { ".gitconfig": "[user]\nname = Maintainer\nemail = maintainer@example.com\n", "marks/.keep": "" });
  const env = { PATH: process.env.PATH, HOME: root, TMPDIR: root, RECORDING: marks, GIT_CONFIG_NOSYSTEM: "1" };
  const host = await createHost(stage, root, env);
  try {
    await playOf(stage)({
      ...host,
      mark: (mark) => write(marks, { [mark]: "" }),
      until: (isReached) => waitFor(() => host.stored() && isReached(JSON.parse(host.stored()))),
    });
    // A worker may have a last save or comment under way, and every file must show the same moment.
    let run;
    let status;
    let around;
    do {
      run = host.stored();
      await sleep(1200);
      status = await host.status();
      around = host.keep(join(FIXTURES, `repositories/${name}.bundle`));
      rmSync(join(root, "copy.git"), { recursive: true, force: true });
    } while (run !== host.stored());
    const files = {
      [`runs/${name}.json`]: run,
      [`status/${name}.json`]: status,
      [`repositories/${name}.json`]: `${JSON.stringify(around)}\n`,
    };
    if (Object.values(files).some((content) => content.includes(tmpdir())))
      throw new Error(`${name} holds a path of this machine.`);
    write(FIXTURES, files);
    const { stories, ...summary } = JSON.parse(status);
    console.log(`${name}: ${summary.status} (${stories.map(({ id, status }) => `${id} ${status}`).join(", ")})`);
  } finally {
    await host.close();
  }
}

const wanted = Object.entries(STAGES)
  .flatMap(([name, stage]) => [
    ...(stage.only ? [] : [[name, stage, localHost]]),
    [`github-${name}`, stage, gitHubHost],
  ])
  .filter(([name]) => positionals.length === 0 || positionals.includes(name));
mkdirSync(join(FIXTURES, "repositories"), { recursive: true });
await pMap(
  wanted,
  ([name, stage, createHost]) =>
    record(name, stage, createHost).catch((error) => {
      console.error(`${name}: ${error.message}`);
      process.exitCode = 1;
    }),
  { concurrency: 3 },
);
rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
