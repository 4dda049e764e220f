import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { handleEvent } from "../../src/github/handle.ts";
import { gitHubMirror } from "../../src/github/mirror.ts";
import { commentsWith, decisions, MINUTE, MODES, prd, stage, statusOf, WORKFLOW } from "./stage.ts";

describe.each(MODES)("%s", (mode) => {
  test("dead and cancelled jobs are replaced, until the third in a row blocks the run", async () => {
    const { start, worker, takeJob, maintainer, github, jobs, say } = await stage({ mode });
    const issue = await start();
    await (await worker()).end("failure");
    expect(jobs()).toHaveLength(2);

    await takeJob();
    maintainer.cancel(jobs()[1]);
    await github.until(() => jobs()[1].status === "completed");
    await (await worker()).end("failure");
    expect(jobs()).toHaveLength(3);
    expect(commentsWith(issue, "BLOCKED")).toHaveLength(1);
    await say(issue, "/ralph resume");
    expect(jobs()).toHaveLength(4);
  });

  test("sweeping a run that is in order writes nothing", async () => {
    const { start, worker, github, sweep, writes } = await stage({ mode });
    await start();
    const agent = await worker();
    await agent.land("US-1");
    await agent.ask("US-2");
    await agent.leave();
    const before = github.requests.length;
    await sweep();
    expect(writes(before)).toEqual([]);
  });
});

describe("the sweeper", () => {
  test("finds a missed label, command, review, unlabelling and merge", async () => {
    const { github, start, sweep, worker, say, maintainer, repo, run } = await stage();
    github.webhooks.drop(undefined, { times: Infinity });
    const issue = await start();
    await sweep();
    await (await worker()).land("US-1");
    await say(repo.pulls[0], "/ralph steer Use tabs");
    maintainer.review(repo.pulls[0], { event: "REQUEST_CHANGES", body: "Add docs" });
    maintainer.unlabel(issue, "ralph");
    await sweep();
    expect(await run()).toMatchObject({
      guidance: { steering: [{}] },
      stories: [{}, {}, { title: "Add docs" }],
      holds: { stopped: {} },
    });

    await say(issue, "/ralph resume");
    await sweep();
    await sweep();
    expect((await run()).holds).toEqual({});
    maintainer.setDraft(repo.pulls[0], false);
    maintainer.merge(repo.pulls[0]);
    await sweep();
    expect((await run()).closed).toBe("merged");
  });

  test("finds a writer's missed edit of the issue, once, and not an outsider's", async () => {
    const { github, repo, maintainer, outsider, quiet, sweep, say, run } = await stage();
    const issue = outsider.openIssue(repo, { title: "Cart", body: prd("US-1") });
    maintainer.label(issue, "ralph");
    await quiet();
    github.webhooks.drop("issues.edited", { times: Infinity });
    outsider.edit(issue, { body: prd("US-1", "US-666") });
    await sweep();
    expect((await run()).proposal).toBeUndefined();
    maintainer.edit(issue, { body: prd("US-1", "US-2") });
    await sweep();
    expect(issue.comments.at(-1).body).toMatch(/US-2[\s\S]*\/ralph approve/);
    await say(issue, "/ralph revise Split the second");
    await sweep();
    expect((await run()).proposal).toBeUndefined();
  });

  test("does not start on text that an outsider changed after the label", async () => {
    const { github, repo, maintainer, outsider, sweep, run } = await stage();
    github.webhooks.drop("issues.labeled");
    const issue = outsider.openIssue(repo, { title: "Cart", body: prd("US-1") });
    maintainer.label(issue, "ralph");
    outsider.edit(issue, { body: prd("US-666") });
    await sweep();
    await sweep();
    expect(await run()).toBeUndefined();
    expect(commentsWith(issue, "edited this issue after it was labelled")).toHaveLength(1);
  });

  test("does not let a missed stop undo the resume that followed it", async () => {
    const { github, start, say, sweep } = await stage();
    const issue = await start();
    await say(issue, "/ralph pause");
    github.webhooks.drop("issue_comment.created");
    await say(issue, "/ralph stop");
    await say(issue, "/ralph resume");
    await sweep();
    expect(issue.labels).toContain("ralph:running");
  });

  test("makes what a writer claimed and never made, and replaces a worker that fell silent", async () => {
    const { github, start, worker, sweep, jobs } = await stage();
    const issue = await start();
    const { ledger, mirror } = await worker();
    ledger.apply({ type: "noticed", notice: { kind: "ERROR", text: "The disk is full." } });
    for (const claim of mirror.reservations(ledger.run)) ledger.apply(claim);
    await ledger.save();
    await sweep();
    expect(commentsWith(issue, "disk is full")).toEqual([]);
    github.clock.advance(11 * MINUTE);
    await sweep();
    expect(commentsWith(issue, "disk is full")).toHaveLength(1);
    expect(jobs()).toHaveLength(2);
  });

  test("runs on the App's timer", async () => {
    const { github, start, jobs } = await stage({ env: { RALPH_SWEEP_SECONDS: "1" } });
    github.webhooks.drop("issues.labeled");
    const issue = await start();
    await github.until(() => statusOf(issue));
    expect(jobs()).toHaveLength(1);
  });
});

test("lost replies make no second comment, pull request, check or job", async () => {
  const { github, finished, repo, jobs } = await stage();
  for (const route of [
    /POST .*comments$/,
    /POST .*pulls$/,
    /dispatches$/,
    /POST .*check-runs$/,
    /POST .*refs$/,
    "POST /graphql",
  ]) {
    github.faults.fail({ route, when: "after" });
  }
  const { issue, pull } = await finished("US-1");
  expect([issue.comments.length, repo.pulls.length, repo.checkRuns.length, jobs().length]).toEqual([2, 1, 2, 1]);
  expect(pull.draft).toBe(false);
});

test("a server that comes to refuse Ralph's refs is named, and the command counts once it takes them", async () => {
  const { start, repo, say, sweep } = await stage();
  const issue = await start();
  repo.refusedRefs = ["refs/ralph/**"];
  expect(await say(issue, "/ralph pause")).toEqual([expect.stringMatching(/could not record[\s\S]*may not write/)]);
  await sweep();
  await sweep();
  expect(commentsWith(issue, "may not write").map(({ body }) => body.includes("@maintainer"))).toEqual([false, true]);
  repo.refusedRefs = [];
  await sweep();
  expect(issue.labels).toContain("ralph:paused");
});

test("outages and rate limits are waited out", async () => {
  const { github, start, jobs } = await stage();
  for (const route of [/GET .*permission/, /POST .*comments$/, /dispatches$/]) github.faults.fail({ route });
  github.faults.rateLimit({ route: /POST .*comments$/ });
  const issue = await start();
  expect([issue.comments.length, jobs().length]).toEqual([1, 1]);
});

test("events that come twice at once, or again later, count once", async () => {
  const { github, start, say, hub, jobs, run, maintainer, repo } = await stage();
  github.webhooks.drop(undefined, { times: Infinity });
  async function deliverTwice(name) {
    const { payload } = github.deliveries.findLast((each) => each.name === name && each.payload.sender.type === "User");
    await Promise.all([1, 2].map(() => handleEvent(hub(), { name: name.split(".")[0], payload })));
  }
  const issue = await start();
  await deliverTwice("issues.labeled");
  await say(issue, "/ralph add Write docs\n/ralph skip US-9\n/ralph stop");
  await deliverTwice("issue_comment.created");
  await deliverTwice("issue_comment.created");
  await deliverTwice("issues.labeled");
  expect(await run()).toMatchObject({ stories: [{}, {}, {}], holds: { stopped: {} } });
  expect([issue.comments.length, jobs().length]).toEqual([3, 1]);

  const empty = maintainer.openIssue(repo, { title: "Empty", labels: ["ralph"] });
  await deliverTwice("issues.labeled");
  expect(empty.comments).toHaveLength(1);
});

test("a label's event that arrives after its removal starts nothing", async () => {
  const { github, maintainer, repo, run } = await stage();
  const release = github.webhooks.hold("issues");
  maintainer.unlabel(maintainer.openIssue(repo, { title: "Cart", body: prd("US-1"), labels: ["ralph"] }), "ralph");
  await release({ reversed: true });
  expect(await run()).toBeUndefined();
});

test("a repository with both the App and event jobs handles each event once", async () => {
  const { start, worker, say, jobs, run } = await stage({ mode: "both" });
  const issue = await start();
  await (await worker()).ask("US-1");
  expect(await say(issue, "/ralph answer 2")).toEqual([]);
  expect(await say(issue, "/ralph skip US-9")).toHaveLength(1);
  expect([commentsWith(issue, "ralph:status").length, decisions(issue).length, jobs().length]).toEqual([1, 1, 1]);
  expect((await run()).questions[0].answer.text).toBe("SQLite");
  expect((await start("")).comments).toHaveLength(1);
});

test("a stale writer leaves no old status standing", async () => {
  const { start, say, run, hub } = await stage();
  const issue = await start();
  const old = await run();
  await say(issue, "/ralph stop");
  await gitHubMirror(hub()).show(old, () => {});
  expect(statusOf(issue)).toContain("Ralph is stopped");
  expect(issue.labels).toEqual(["ralph", "ralph:stopped"]);
});

test("a copy of Ralph's marker is not taken for its comment, and a deleted status comes back", async () => {
  const { repo, maintainer, outsider, quiet, sweep } = await stage();
  const issue = maintainer.openIssue(repo, { title: "Cart", body: prd("US-1") });
  const copy = outsider.comment(issue, "<!-- ralph:status issue-1-1 -->\nMine");
  maintainer.label(issue, "ralph");
  await quiet();
  maintainer.deleteComment(commentsWith(issue, "Ralph is working")[0]);
  await sweep();
  expect(commentsWith(issue, "Ralph is working")).toHaveLength(1);
  expect(copy.body).toContain("Mine");
});

test("a workflow that refuses the dispatch holds the run with the reason, until it is fixed", async () => {
  const { start, say, jobs, maintainer, repo } = await stage();
  const [good, old] = [repo.file(WORKFLOW), "on: workflow_dispatch\njobs: {work: {runs-on: x, steps: [{run: x}]}}\n"];
  maintainer.push(repo, { files: { [WORKFLOW]: old } });
  const issue = await start();
  expect(commentsWith(issue, "ERROR").map(({ body }) => body)).toEqual([expect.stringContaining("Unexpected inputs")]);
  expect(issue.labels).toEqual(["ralph", "ralph:failed"]);
  maintainer.push(repo, { files: { [WORKFLOW]: good } });
  await say(issue, "/ralph resume");
  expect(jobs()).toHaveLength(1);
});

test("notices reach the outgoing webhook once each, even when it fails", async () => {
  const texts = [];
  const chat = createServer(async (request, response) => {
    texts.push((await json(request)).text);
    response.writeHead(500).end();
  }).listen(0, "127.0.0.1");
  await once(chat, "listening");
  onTestFinished(() => chat.close().closeAllConnections());
  const { start, worker, say, sweep } = await stage({
    env: { RALPH_WEBHOOK_URL: `http://127.0.0.1:${chat.address().port}` },
  });
  const issue = await start(prd("US-1"));
  const agent = await worker();
  await agent.ask("US-1", "Tell <!channel>?");
  await say(issue, "/ralph status\n/ralph answer 1");
  await agent.land("US-1");
  await sweep();
  expect(texts).toEqual([
    expect.stringMatching(/^Ralph DECISION[^<]*\/issues\/1$/),
    expect.stringMatching(/^Ralph DONE/),
  ]);
});

test("a run of eight stories takes at most two comment and pull request writes a story", async () => {
  const { finished, writes } = await stage();
  await finished(...Array.from({ length: 8 }, (_, index) => `US-${index + 1}`));
  expect(writes().filter(({ route }) => /comments|pulls/.test(route)).length).toBeLessThanOrEqual(16);
});
