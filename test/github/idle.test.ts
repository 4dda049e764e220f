import { describe, expect, test } from "vitest";
import { sweepAndRest } from "../../src/github/watch.ts";
import { upgradedFiles, workflowFiles } from "../../src/setup/workflow.ts";
import { RELEASED_WORKFLOW } from "../support/world.ts";
import { commentsWith, MINUTE, MODES, prd, stage, WORKFLOW } from "./stage.ts";

const [SWEEP, WATCH] = [".github/workflows/ralph-sweep.yml", ".github/workflows/ralph-watch.yml"];
const HOUR = 60 * MINUTE;
const CHOICES = { uses: "acme/ralph/action@v1", defaultBranch: "main" };

async function withoutApp(options = {}) {
  const world = await stage({ mode: MODES[1], ...options });
  return {
    ...world,
    enabled: () => [SWEEP, WATCH].filter((path) => !world.repo.disabledWorkflows[path]),
    billed: () => world.repo.runs.flatMap(({ jobs }) => jobs).filter(({ conclusion }) => conclusion !== "skipped"),
    async hoursPass(hours) {
      for (let hour = 0; hour < hours; hour++) {
        world.github.clock.advance(HOUR);
        await world.sweep();
      }
    },
  };
}

async function asking(world) {
  const issue = await world.start(prd("US-1"));
  const agent = await world.worker();
  await agent.ask("US-1");
  await agent.leave();
  return issue;
}

test.each([
  [MODES[0], 0],
  [MODES[1], 1],
])("%s, an idle repository pays for %i sweep and no push", async (mode, jobs) => {
  const { hoursPass, maintainer, repo, quiet, billed } = await withoutApp({ mode });
  await hoursPass(3);
  maintainer.push(repo, { files: { "a.txt": "a" } });
  await quiet();
  expect(billed()).toHaveLength(jobs);
});

test("a label still works after 60 quiet days, and enables both workflows", async () => {
  const { github, sweep, start, jobs, enabled, repo } = await withoutApp({ private: false });
  github.clock.advance(61 * 24 * HOUR);
  await sweep();
  expect(repo.disabledWorkflows).toEqual({ [SWEEP]: "disabled_inactivity" });
  await start();
  expect(jobs()).toHaveLength(1);
  expect(enabled()).toEqual([SWEEP, WATCH]);
});

test("a run that waits for a person is not swept", async () => {
  const world = await withoutApp();
  await asking(world);
  await world.hoursPass(1);
  expect(world.enabled()).toEqual([]);
});

test("a question with a deadline is swept until that has passed", async () => {
  const world = await withoutApp({ config: { deadline: "3h" } });
  await asking(world);
  await world.hoursPass(2);
  expect(world.jobs()).toHaveLength(1);
  await world.hoursPass(1);
  expect(world.jobs()).toHaveLength(2);
});

test("an open pull request hears of pushes without a sweep, and its merge ends that too", async () => {
  const { finished, hoursPass, enabled, maintainer, repo, quiet } = await withoutApp();
  const { pull } = await finished("US-1");
  await hoursPass(3);
  maintainer.push(repo, { files: { "other.txt": "other" } });
  await quiet();
  expect(enabled()).toEqual([WATCH]);
  maintainer.merge(pull);
  await quiet();
  await hoursPass(1);
  expect(enabled()).toEqual([]);
});

test("a push that conflicts with a resting run starts a worker, and the sweep with it", async () => {
  const { finished, hoursPass, enabled, maintainer, repo, quiet, jobs } = await withoutApp();
  await finished("US-1");
  await hoursPass(3);
  maintainer.push(repo, { files: { "US-1.txt": "other" } });
  await quiet();
  expect(jobs()).toHaveLength(2);
  expect(enabled()).toEqual([SWEEP, WATCH]);
});

test("a run that begins just before a sweep disables the workflows has them enabled again", async () => {
  const { hub, start, enabled } = await withoutApp();
  const sweeping = hub();
  let begun;
  sweeping.octokit.hook.before("request", async ({ url }) => {
    if (url.endsWith("/disable")) begun ??= start();
    await begun;
  });
  await sweepAndRest(sweeping, "0");
  expect(await begun).toBeDefined();
  expect(enabled()).toEqual([SWEEP, WATCH]);
});

test("an enable that fails at first is made up for", async () => {
  const { hoursPass, github, start, enabled } = await withoutApp();
  await hoursPass(1);
  github.faults.fail({ route: /PUT .*enable/, status: 403, times: 2 });
  await start();
  expect(enabled()).toEqual([SWEEP, WATCH]);
});

test("when no enable works, the run starts all the same and the issue is told", async () => {
  const { github, start, jobs } = await withoutApp();
  github.faults.fail({ route: /PUT .*enable/, status: 403, times: 4 });
  const issue = await start();
  expect(jobs()).toHaveLength(1);
  expect(commentsWith(issue, "could not enable")).toHaveLength(1);
  expect(github.violations.splice(0)).toEqual([expect.stringContaining("could not enable")]);
});

test("an event job that fails before it writes leaves its label to a sweep", async () => {
  const { hoursPass, github, start, jobs } = await withoutApp();
  await hoursPass(1);
  github.faults.fail({ route: /GET .*permission$/, status: 400, times: 1 });
  await start();
  expect(github.violations.splice(0)).toHaveLength(1);
  await hoursPass(1);
  expect(jobs()).toHaveLength(1);
});

describe.each(MODES)("%s", (mode) => {
  test("the released workflow goes on working", async () => {
    const files = { [WORKFLOW]: RELEASED_WORKFLOW, [SWEEP]: undefined, [WATCH]: undefined };
    const { start, worker, sweep, repo } = await stage({ mode, files });
    await start(prd("US-1"));
    await (await worker()).end("failure");
    await sweep();
    await (await worker()).land("US-1");
    expect(repo.pulls).toMatchObject([{ draft: false }]);
    expect(repo.disabledWorkflows).toEqual({});
  });

  test.each([
    ["an upgraded workflow", { files: upgradedFiles(RELEASED_WORKFLOW, CHOICES) }],
    [
      "an old Enterprise Server",
      {
        isEnterprise: true,
        files: workflowFiles({ ...CHOICES, isEnterprise: true }),
      },
    ],
  ])("with %s, a worker starts, and is replaced at once when it dies", async (_, options) => {
    const { start, worker, jobs } = await stage({ mode, ...options });
    await start();
    await (await worker()).end("failure");
    expect(jobs()).toHaveLength(2);
  });
});
