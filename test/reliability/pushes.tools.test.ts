import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { statusOf } from "../../src/run/status.ts";
import { prdOf, scene, WRITE_FILE } from "../action/scene.ts";
import { scratch } from "../sandbox/scene.ts";
import { project } from "../support/project.ts";

const DEPLOYS =
  "on: pull_request\njobs: {deploy: {runs-on: ubuntu-latest, steps: [{run: 'true', env: {KEY: '${{ secrets.DEPLOY }}'}}]}}";

test("a protected feature branch keeps the work, says what to do, and lands once that is done", async () => {
  const world = await scene(WRITE_FILE);
  const issue = world.labelled("Shop", prdOf("Cart"));
  await world.readyPull();
  world.repo.protectedBranches = ["ralph/**"];
  world.maintainer.comment(issue, "/ralph add Total");
  await world.commentOn(issue, /ERROR[\s\S]*push was refused[\s\S]*ralph\/1-shop/);
  await world.github.settled();
  expect(world.savedRun().stories).toMatchObject([{ progress: { state: "done" } }, { progress: { state: "queued" } }]);

  world.repo.protectedBranches = [];
  world.maintainer.comment(issue, "/ralph resume");
  await world.github.until(() => world.repo.paths("ralph/1-shop").includes("ADD-1.txt"));
  expect(world.savedRun().stories[1].attempts).toHaveLength(1);
});

test("a change to a workflow becomes a patch on the pull request, and the story lands without it", async () => {
  const world = await scene(`${WRITE_FILE}; echo 'name: Nightly' > .github/workflows/nightly.yml`);
  world.labelled("Shop", prdOf("Cart"));
  const pull = await world.readyPull();
  expect(pull.body).toContain("+name: Nightly");
  expect(world.repo.paths(world.savedRun().branch)).not.toContain(".github/workflows/nightly.yml");
});

test("where CI has secrets, the first push waits for one DECISION while the work goes on", async () => {
  const world = await scene(WRITE_FILE, { files: { ".github/workflows/ci.yml": DEPLOYS } });
  const issue = world.labelled("Shop", prdOf("Cart", "Total"));
  await world.commentOn(issue, /DECISION Q1[\s\S]*ci\.yml/);
  await world.github.settled();
  const run = world.savedRun();
  expect([statusOf(run), ...run.stories.map(({ progress }) => progress.state)]).toEqual([
    "waiting",
    "queued",
    "queued",
  ]);
  expect(world.repo.refs("refs/heads/ralph/")).toEqual([]);

  world.maintainer.comment(issue, "1");
  await world.readyPull();
  expect(world.repo.paths(run.branch)).toEqual(expect.arrayContaining(["US-001.txt", "US-002.txt"]));
});

test("a workflow with secrets that reaches the base during a job holds that job's next push", async () => {
  const notes = scratch();
  const world = await scene(`cd "${notes}"; touch begun; until [ -e go ]; do sleep 0.1; done; cd -; ${WRITE_FILE}`);
  const issue = world.labelled("Shop", prdOf("Cart"));
  await vi.waitUntil(() => existsSync(join(notes, "begun")), { timeout: 120_000 });
  world.maintainer.push(world.repo, { files: { ".github/workflows/ci.yml": DEPLOYS } });
  writeFileSync(join(notes, "go"), "");
  await world.commentOn(issue, /DECISION Q1[\s\S]*ci\.yml/);
  expect(world.repo.refs("refs/heads/ralph/")).toEqual([]);
});

test("several workers share one train, and each story is built once", async () => {
  const agent = `[ $RALPH_KIND = implement ] && sleep 4; ${WRITE_FILE}`;
  const world = await scene(agent, { config: { workers: 3, parallel: 2 } });
  world.labelled("Shop", prdOf("One", "Two", "Three", "Four"));
  await world.readyPull({ timeout: 120_000 });
  const { stories, branch } = world.savedRun();
  expect(stories.map(({ attempts }) => attempts.length)).toEqual([1, 1, 1, 1]);
  expect(new Set(stories.map(({ attempts }) => attempts[0].worker)).size).toBe(2);
  expect(world.repo.commits(branch)).toHaveLength(5);
});

test("a job that keeps dying ends in a BLOCKED, not a loop", async () => {
  const world = await scene("kill -9 $PPID");
  const issue = world.labelled("Shop", prdOf("Cart"));
  await world.commentOn(issue, /BLOCKED[\s\S]*3 times in a row/);
  await world.github.settled();
  expect(world.workers()).toHaveLength(3);
});

test("the terminal reads and commands a run by its issue's address", async () => {
  const world = await scene(`echo '{"status":"blocked","summary":"No licence."}' > "$RALPH_RESULT"`);
  const issue = world.labelled("Shop", prdOf("Cart"));
  await world.commentOn(issue, /BLOCKED/);
  const p = project();
  const address = `${world.github.url}/acme/shop/issues/${issue.number}`;
  expect(await p.ralph("status", address)).toMatchObject({ code: 2, stderr: expect.stringContaining("GH_HOST") });
  Object.assign(p.env, { GH_HOST: new URL(address).host, GH_ENTERPRISE_TOKEN: world.maintainer.token });
  expect((await p.ralph("status", address, "--json")).statuses).toEqual({ "US-001": "blocked" });
  expect((await p.ralph("report", address)).stdout).toContain("Report: Shop");
  await p.ralph("skip", address, "US-001");
  await world.github.until(() => world.savedRun().stories[0].progress.state === "skipped");
  await world.github.settled();
});
