import { describe, expect, test } from "vitest";
import { added, commentsWith, MODES, stage, statusOf } from "./stage.ts";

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

test.each([
  ["comment", "issue_comment.created", (person, pull) => person.comment(pull, "/ralph add Add docs")],
  ["review", "pull_request_review.submitted", (person, pull) => person.review(pull, { body: "Add docs" })],
])("a %s that Ralph had not heard of by the merge is named, and the next run builds it", async (_, event, ask) => {
  const { github, finished, maintainer, quiet, relabel, run } = await stage();
  const { issue, pull } = await finished("US-1");
  github.webhooks.drop(event);
  ask(maintainer, pull);
  maintainer.merge(pull);
  await quiet();
  expect(commentsWith(issue, IN_PART)[0]?.body).toContain("Add docs");

  maintainer.reopen(issue);
  await relabel(issue);
  expect(added(await run("issue-1-2"))).toMatchObject([{ title: "Add docs", progress: { state: "pending" } }]);
});

describe("a pull request that is reopened", () => {
  async function reopened(options) {
    const world = await stage(options);
    const { issue, pull } = await world.finished("US-1");
    world.maintainer.close(pull);
    await world.quiet();
    world.maintainer.restoreBranch(pull);
    world.maintainer.reopen(pull);
    await world.quiet();
    return { ...world, issue, pull };
  }

  test.each(MODES)("is told how its work goes on, %s", async (mode) => {
    const { pull } = await reopened({ mode });
    expect(commentsWith(pull, "goes on in this pull request")).toHaveLength(1);
  });

  test("is taken over by the next run, which then hears its comments and its merge", async () => {
    const { issue, pull, relabel, say, run, maintainer, quiet } = await reopened();
    await relabel(issue);
    await say(pull, "/ralph steer Use tabs");
    maintainer.merge(pull);
    await quiet();

    const steering = [{ text: "Use tabs" }];
    expect(await run("issue-1-2")).toMatchObject({ branch: pull.head, guidance: { steering }, closed: "merged" });
    expect(commentsWith(issue, "has been deleted")).toEqual([]);
  });
});
