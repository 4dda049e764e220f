import { expect, test } from "vitest";
import { prdOf, scene, WRITE_FILE } from "../action/scene.ts";
import { added, commentsWith, stage, statusOf } from "./stage.ts";

const LOST = "has been deleted";

function deleteState({ repo, maintainer }) {
  for (const ref of repo.refs("refs/ralph/")) maintainer.deleteRef(repo, ref);
}

/** A run that has landed one of its two stories, and whose job is still at work. */
async function halfDone(options) {
  const world = await stage(options);
  const issue = await world.start();
  if (options?.config?.approval) await world.say(issue, "/ralph approve");
  const agent = await world.worker();
  await agent.land("US-1");
  return { ...world, issue, agent, pull: world.repo.pulls[0], old: await world.run() };
}

async function lose(world) {
  await world.say(world.issue, "/ralph stop");
  await world.agent.leave();
  deleteState(world);
}

test("a run whose state is lost ends in the same pull request, and builds no story twice", async () => {
  const agent = `${WRITE_FILE}; [ $RALPH_STORY = US-001 ] || [ -n "$MENDED" ] || echo "BLOCKED: No" > .ralph/pending-notification.txt`;
  const world = await scene(agent, { config: { parallel: 1 } });
  const { github, repo, maintainer, labelled, commentOn, readyPull, savedRun } = world;
  const issue = labelled("Shop", prdOf("Cart", "Tax"));
  await commentOn(issue, /BLOCKED/);
  await github.settled();
  deleteState(world);
  const config = repo.file(".github/ralph.yml").replace("echo done", "MENDED=1; echo done");
  maintainer.push(repo, { files: { ".github/ralph.yml": config } });
  maintainer.unlabel(issue, "ralph");
  maintainer.label(issue, "ralph");

  const pull = await readyPull();
  await github.settled();
  expect(repo.pulls).toEqual([pull]);
  expect(pull.body.match(/<!-- ralph:run .*/g)).toEqual(["<!-- ralph:run issue-1-2 -->"]);
  expect(savedRun().stories[0]).toMatchObject({ progress: { state: "done" }, attempts: [] });
  expect(savedRun().stories[1].progress.state).toBe("done");
});

test("nothing starts while a job of the lost run may still restore it", async () => {
  const world = await halfDone();
  deleteState(world);
  await world.sweep();

  expect(world.repo.refs("refs/ralph/")).toEqual([]);
  expect(world.jobs()).toHaveLength(1);
});

test("the loss is named once, and the old status no longer stands", async () => {
  const world = await halfDone();
  await lose(world);
  await world.sweep();
  await world.sweep();

  expect(commentsWith(world.issue, LOST)).toHaveLength(1);
  expect(statusOf(world.issue)).toContain("`issue-1-2` has taken its place");
});

test("the pull request's old reviews make no stories, and a new one does", async () => {
  const world = await halfDone();
  world.maintainer.review(world.pull, { event: "REQUEST_CHANGES", body: "Add docs" });
  await lose(world);
  await world.sweep();
  await world.sweep();
  world.maintainer.review(world.pull, { event: "REQUEST_CHANGES", body: "Add tests" });
  await world.quiet();

  expect(added(await world.run("issue-1-2")).map(({ title }) => title)).toEqual(["Add tests"]);
});

test("the pull request alone is enough to tell of the loss", async () => {
  const world = await halfDone();
  await lose(world);
  world.maintainer.deleteComment(commentsWith(world.issue, "ralph:status")[0]);
  await world.sweep();

  expect((await world.run("issue-1-2")).branch).toBe(world.old.branch);
});

test("a branch without a pull request is continued too", async () => {
  const world = await halfDone({ mode: "with event jobs", actionsCanCreatePullRequests: false });
  await lose(world);
  await world.sweep();

  expect((await world.run("issue-1-2")).branch).toBe(world.old.branch);
});

test("a branch whose pull request was closed is left", async () => {
  const world = await halfDone();
  await lose(world);
  world.maintainer.close(world.pull);
  await world.sweep();

  expect((await world.run("issue-1-2")).branch).not.toBe(world.old.branch);
});

test("no job looks for the stories on the branch before their plan is approved", async () => {
  const world = await halfDone({ config: { approval: "always" } });
  await lose(world);
  await world.sweep();
  await world.sweep();

  expect(world.jobs()).toHaveLength(1);
});

test("a person's copy of Ralph's marker is no lost run", async () => {
  const { repo, maintainer, outsider, quiet, run } = await stage();
  const issue = maintainer.openIssue(repo, { title: "Cart", body: prdOf("Cart") });
  outsider.comment(issue, "<!-- ralph:status issue-1-7 -->\nMine");
  maintainer.label(issue, "ralph");
  await quiet();

  expect(await run("issue-1-1")).toBeDefined();
});

test("a run that was stopped is not set going by its loss, but by the label", async () => {
  const world = await halfDone();
  await lose(world);
  await world.sweep();
  expect(world.issue.labels).toContain("ralph:paused");

  await world.relabel(world.issue);
  expect(world.issue.labels).toContain("ralph:running");
});

test("a command on the pull request is told of the loss", async () => {
  const world = await halfDone();
  await lose(world);

  expect(await world.say(world.pull, "/ralph add Tax")).toEqual([expect.stringContaining(LOST)]);
});
