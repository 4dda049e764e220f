import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { openRun } from "../../src/github/runs.ts";
import { prdOf, scene, WRITE_FILE } from "../action/scene.ts";
import { serveDashboard } from "../web/served-app.ts";
import { commentsWith, stage } from "./stage.ts";

const CONFIG = ".github/ralph.yml";
const TAKEN = "now uses the config";

/** A run that has landed one story, and has failed at the next. */
async function failed() {
  const world = await stage();
  const issue = await world.start();
  const agent = await world.worker();
  await agent.land("US-1");
  await agent.report("US-2", { as: "unusable", reason: "./agnet: not found" });
  function mend(config) {
    const text = stringify({ gates: { test: "npm test" }, review: false, ...config });
    world.maintainer.push(world.repo, { files: { [CONFIG]: text } });
  }
  return { ...world, issue, agent, mend };
}

test("after resume, the next job works with the mended config", async () => {
  const { repo, maintainer, labelled, commentOn, readyPull, github } = await scene("./agnet");
  const issue = labelled("Shop", prdOf("Cart"));
  await commentOn(issue, /ERROR/);
  await github.settled();
  maintainer.push(repo, { files: { [CONFIG]: repo.file(CONFIG).replace("./agnet", WRITE_FILE) } });
  maintainer.comment(issue, "/ralph resume");

  await readyPull();
  expect(commentsWith(issue, TAKEN)).toHaveLength(1);
});

test("labelling a run that has built something takes the new config", async () => {
  const { agent, mend, relabel, issue, run } = await failed();
  await agent.leave();
  mend({ gates: { lint: "npm run lint" } });
  await relabel(issue);

  expect((await run()).gates.configured).toEqual(["lint"]);
  expect((await run()).train.verdict).toBeUndefined();
});

test("a budget that a person gave outlasts a change to something else", async () => {
  const { agent, mend, say, issue, run } = await failed();
  await agent.leave();
  mend({ limits: { attempts: 7 } });
  await say(issue, "/ralph budget 5\n/ralph resume");

  expect((await run()).settings.limits).toMatchObject({ attempts: 7, usd: 5 });
});

test.each([
  ["is invalid", { gatez: {} }, true, /gatez/],
  ["has another workflow", { preset: "research" }, true, /another workflow/],
  ["comes while a job is at work", { limits: { attempts: 7 } }, false, /still at work/],
])("a config that %s is left, and resume says why", async (_, config, hasLeft, why) => {
  const { agent, mend, say, issue, run } = await failed();
  if (hasLeft) await agent.leave();
  mend(config);

  expect(await say(issue, "/ralph resume")).toEqual([expect.stringMatching(why)]);
  expect((await run()).base.config).toBeUndefined();
  expect((await run()).holds).toEqual({});
});

test("a run whose own config can no longer be read takes the mended one", async () => {
  const { agent, maintainer, repo, hub, say, issue } = await failed();
  await agent.leave();
  // Only format 1 could start from a base with both.
  const commit = maintainer.push(repo, { files: { ".github/ralph.yaml": "review: false\n" } });
  const ledger = await openRun(hub(), "issue-1-1");
  await ledger.record({ type: "reconfigured", by: "maintainer", settings: ledger.run.settings, commit });
  maintainer.push(repo, { files: { [CONFIG]: null } });

  expect(await say(issue, "/ralph resume")).toEqual([expect.stringContaining(TAKEN)]);
});

test("resume from the dashboard takes the new config, and says so on the issue", async () => {
  const { agent, mend, github, app, maintainer, quiet, issue, run } = await failed();
  await agent.leave();
  mend({ gates: { lint: "npm run lint" } });
  const site = await serveDashboard(github, app);
  onTestFinished(site.close);
  await site.as(maintainer).post("/api/runs/acme~shop~issue-1-1/commands", { name: "resume" });
  await quiet();

  expect((await run()).gates.configured).toEqual(["lint"]);
  expect((await run()).holds).toEqual({});
  expect(commentsWith(issue, TAKEN)).toHaveLength(1);
});

test("labelling again asks once where the base is", async () => {
  const { start, say, relabel, github, maintainer, repo } = await stage({ config: { base: "dev" } });
  maintainer.push(repo, { branch: "dev", from: "main", files: { "dev.txt": "dev\n" } });
  const issue = await start();
  await say(issue, "/ralph stop");
  const from = github.requests.length;
  await relabel(issue);

  expect(github.requests.slice(from).filter(({ path }) => /git\/ref\/heads(\/|%2F)dev$/.test(path))).toHaveLength(1);
});
