import { expect, test } from "vitest";
import { MODES, stage } from "./stage.ts";

async function pushedTo(options, prepare = (_world) => {}) {
  const world = await stage(options);
  const { issue } = await world.finished("US-1");
  prepare(world);
  world.maintainer.push(world.repo, { branch: (await world.run()).branch, files: { "US-1.txt": null } });
  await world.quiet();
  return { ...world, issue };
}

test.each([
  ["without the App", { mode: MODES[1] }],
  ["to a branch of any name", { config: { branch: "feature/{slug}" } }],
  ["to a branch that has no pull request", { mode: MODES[1], actionsCanCreatePullRequests: false }],
])("a push %s starts a job at once", async (_, options) => {
  expect((await pushedTo(options)).jobs()).toHaveLength(2);
});

test("status tells of a push whose event never came", async () => {
  const { say, issue } = await pushedTo({}, ({ github }) => github.webhooks.drop("push"));
  expect(await say(issue, "/ralph status")).toEqual([expect.stringContaining("Someone has pushed")]);
});

test("a ready pull request stops listing a story once it is reverted, though the run does not finish", async () => {
  const { finished, say } = await stage();
  const { pull } = await finished("US-1", "US-2");
  await say(pull, "/ralph revert US-2");
  expect(pull.body).toMatch(/built 1 of 2 stories.*Part of #1/);
});

test("a push that is undone and made again is looked at again", async () => {
  const { finished, maintainer, repo, quiet, run, worker, jobs } = await stage();
  await finished("US-1");
  const { branch, head } = await run();
  const pushed = maintainer.push(repo, { branch, files: { "US-1.txt": null } });
  for (const commit of [pushed, head]) {
    if (commit === head) maintainer.forceBranch(repo, branch, head);
    await quiet();
    const agent = await worker();
    await agent.ledger.record({ type: "branchMoved", commit });
    await agent.pass();
    await agent.leave();
  }
  maintainer.forceBranch(repo, branch, pushed);
  await quiet();
  expect(jobs()).toHaveLength(4);
});
