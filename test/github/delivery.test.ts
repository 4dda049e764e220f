import { describe, expect, test } from "vitest";
import { handleEvent } from "../../src/github/handle.ts";
import { openRun } from "../../src/github/runs.ts";
import { added, commentsWith, stage } from "./stage.ts";

/** Comments, and gives the event that a job would get. Nothing delivers it. */
function undelivered({ github, maintainer }, thread, body) {
  github.webhooks.drop("issue_comment.created");
  maintainer.comment(thread, body);
  const { payload } = github.deliveries.findLast(({ name }) => name === "issue_comment.created");
  return { name: "issue_comment", payload };
}

test("a comment's second command is not lost when the job dies after one save", async () => {
  const world = await stage();
  const event = undelivered(world, await world.start(), "/ralph add Write docs\n/ralph pause");
  const hub = world.hub();
  let saves = 0;
  hub.octokit.hook.before("request", ({ method, url }) => {
    if (method === "POST" && url.endsWith("/git/commits") && ++saves > 1) throw new Error("The job died.");
  });
  await handleEvent(hub, event).catch(() => {});
  await world.sweep();

  const run = await world.run();
  expect(added(run)).toHaveLength(1);
  expect(run.holds.paused).toBeDefined();
});

test("stop and then resume leave the run going, whichever job comes first", async () => {
  const world = await stage();
  const { issue, pull } = await world.finished("US-1");
  await world.say(issue, "/ralph add Write docs");
  const stop = undelivered(world, issue, "/ralph stop");
  const resume = undelivered(world, pull, "/ralph resume");
  await handleEvent(world.hub(), resume);
  await handleEvent(world.hub(), stop);

  expect((await world.run()).holds).toEqual({});
  expect(commentsWith(pull, "not paused")).toEqual([]);
});

test("a review makes its story once, however many events follow", async () => {
  const { finished, maintainer, quiet, hub, sweep, run } = await stage();
  const { pull } = await finished("US-1");
  maintainer.review(pull, { event: "REQUEST_CHANGES", body: "Add docs" });
  await quiet();
  const ledger = await openRun(hub(), "issue-1-1");
  for (let count = 0; count < 1001; count++) ledger.apply({ type: "timePassed", id: `comment:later-${count}` });
  await ledger.save();
  await sweep();

  expect(added(await run())).toHaveLength(1);
});

describe.each([
  ["in order", (events) => events],
  ["in reverse", (events) => events.toReversed()],
])("a label and a comment whose jobs run %s", (_, arrange) => {
  test.each([
    ["/ralph pause", "unlabel", "/ralph resume", []],
    ["/ralph pause", "/ralph resume", "unlabel", ["stopped"]],
    ["unlabel", "label", "/ralph stop", ["stopped"]],
    ["unlabel", "/ralph pause", "label", []],
  ])("after %s: %s and then %s leave the holds %j", async (before, first, second, holds) => {
    const world = await stage();
    const { github, maintainer } = world;
    const issue = await world.start();
    function act(step) {
      github.clock.advance(5000);
      if (step.startsWith("/")) return undelivered(world, issue, step);
      github.webhooks.drop(`issues.${step}ed`);
      maintainer[step](issue, "ralph");
      return { name: "issues", payload: github.deliveries.findLast(({ name }) => name === `issues.${step}ed`).payload };
    }
    await handleEvent(world.hub(), act(before));
    for (const event of arrange([act(first), act(second)])) await handleEvent(world.hub(), event);

    expect(Object.keys((await world.run()).holds)).toEqual(holds);
  });
});
