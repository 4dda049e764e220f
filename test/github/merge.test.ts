import { expect, test } from "vitest";
import { commentsWith, stage, statusOf } from "./stage.ts";

const IN_PART = "MERGED, in part";

/** A finished run whose branch a person changes and merges before any job has looked at it. */
async function mergedAfter(files) {
  const world = await stage({ mode: "with event jobs" });
  const { issue, pull } = await world.finished("US-1", "US-2");
  world.maintainer.push(world.repo, { branch: (await world.run()).branch, files });
  world.maintainer.merge(pull);
  await world.quiet();
  return { ...world, issue };
}

test("a story that is taken out just before the merge is named", async () => {
  const { issue } = await mergedAfter({ "US-2.txt": null });

  expect(commentsWith(issue, IN_PART).map(({ body }) => body.match(/US-\d(?=\*\*)/g))).toEqual([["US-2"]]);
  expect(statusOf(issue)).toContain("1 of 2 stories");
});

test("a story whose file is moved just before the merge stays done", async () => {
  const { issue } = await mergedAfter({ "US-2.txt": null, "tax.txt": "US-2\n" });

  expect(commentsWith(issue, IN_PART)).toEqual([]);
});

test("the run that follows a partial merge builds only what the merge lacked", async () => {
  const { start, worker, maintainer, repo, quiet, relabel, run } = await stage();
  const issue = await start();
  const agent = await worker();
  await agent.land("US-1");
  maintainer.comment(issue, "/ralph stop");
  await quiet();
  await agent.leave();
  maintainer.setDraft(repo.pulls[0], false);
  maintainer.merge(repo.pulls[0], "squash");
  await quiet();
  await relabel(issue);

  expect((await run("issue-1-2")).stories.map(({ progress }) => progress.state)).toEqual(["marked", "pending"]);
});
