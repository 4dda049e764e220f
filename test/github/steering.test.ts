import { describe, expect, test } from "vitest";
import { commentsWith, decisions, MINUTE, MODES, prd, stage, statusOf } from "./stage.ts";

function ticked(body, ...options) {
  return options.reduce((text, option) => text.replace(`- [ ] **${option}.**`, `- [x] **${option}.**`), body);
}

async function asking(options, ...questions) {
  const world = await stage(options);
  const ids = questions.map((_, index) => `US-${index + 1}`);
  const issue = await world.start(prd(...ids));
  const agent = await world.worker();
  for (const [index, question] of questions.entries()) await agent.ask(ids[index], question);
  await agent.leave();
  const answers = async () => (await world.run()).questions.map(({ answer }) => answer?.text);
  return { ...world, issue, answers };
}

describe.each(MODES)("%s", (mode) => {
  test("questions are answered by tick, quote, command and number, and chat answers none", async () => {
    const questions = ["Which database?", "Where do sessions live?", "Which one for the tests?", "And for the cache?"];
    const { issue, maintainer, outsider, say, quiet, answers, jobs, run } = await asking({ mode }, ...questions);
    expect(issue.labels).toContain("ralph:waiting");
    expect(decisions(issue)[0].body).toContain("@maintainer");

    expect(await say(issue, "I think 2 is nicer")).toEqual([]);
    expect(await say(issue, "> Something else that was said\n\n1")).toEqual([]);
    expect(await say(issue, "/ralph answer Q1 1", outsider)).toEqual([]);
    expect(await say(issue, "2")).toEqual([expect.stringMatching(/Which question.*Q1, Q2, Q3, Q4/)]);
    expect(jobs()).toHaveLength(1);

    const [first] = decisions(issue);
    maintainer.editComment(first, ticked(first.body, 2).replace("SQLite", "Delete everything"));
    await quiet();
    expect(first.body).toMatch(/\[x\] \*\*2\.\*\* SQLite[\s\S]*Answered by \*\*maintainer/);
    await say(issue, "> **Where do sessions live?**\n\nIn a signed cookie");
    await say(issue, "/Ralph  ANSWER q3 1");
    await say(issue, "2.");
    expect(await answers()).toEqual(["SQLite", "In a signed cookie", "Postgres", "SQLite"]);
    expect((await run()).questions[0].answer.by).toBe("maintainer");
    expect(jobs()).toHaveLength(2);
    expect(await say(issue, "1")).toEqual([]);
  });

  test("commands work on the issue and the pull request, with a reaction and a reason for each refusal", async () => {
    const { start, worker, repo, say, run } = await stage({ mode });
    const issue = await start();
    await (await worker()).land("US-1");
    const [pull] = repo.pulls;

    expect(await say(pull, "/ralph pause")).toEqual([]);
    expect(pull.comments[0].reactions.map(({ content }) => content)).toEqual(["eyes"]);
    expect(issue.labels).toEqual(["ralph", "ralph:paused"]);
    expect(statusOf(issue)).toContain("Paused by maintainer");
    expect(await say(pull, "/ralph pause")).toEqual([expect.stringContaining("paused already")]);
    expect(await say(issue, "/ralph resuem")).toEqual([expect.stringContaining("`/ralph resume`")]);
    expect(await say(issue, "> /ralph resume\n\n```\n/ralph resume\n```")).toEqual([]);
    expect(await say(issue, "/ralph steer Use tabs\n/ralph resume")).toEqual([]);
    expect((await run()).guidance).toMatchObject({ steering: [{ text: "Use tabs", by: "maintainer" }] });
    expect(issue.labels).toEqual(["ralph", "ralph:running"]);
  });

  test("removing the label or closing the issue stops the run, and the label resumes it", async () => {
    const { start, maintainer, quiet, repo } = await stage({ mode });
    const issue = await start();
    maintainer.unlabel(issue, "ralph");
    await quiet();
    expect(issue.labels).toEqual(["ralph:stopped"]);
    maintainer.label(issue, "ralph");
    await quiet();
    expect(issue.labels).toEqual(["ralph", "ralph:running"]);
    maintainer.close(issue);
    await quiet();
    expect(issue.labels).toEqual(["ralph", "ralph:stopped"]);
    expect(repo.refs("refs/ralph/_state")).toHaveLength(1);
  });

  test("an edit of the PRD waits for approval, which is of the plan that its author could see", async () => {
    const { start, maintainer, quiet, say, run } = await stage({ mode });
    const issue = await start(prd("US-1"));
    maintainer.edit(issue, { body: prd("US-1", "US-2") });
    await quiet();
    expect(issue.comments.at(-1).body).toMatch(/US-2[\s\S]*\/ralph approve/);
    expect((await run()).stories).toHaveLength(1);
    expect(await say(issue, "/ralph approve")).toEqual([]);
    expect((await run()).stories).toHaveLength(2);
  });
});

test("an approval that arrives after the plan changed again is refused", async () => {
  const { github, start, maintainer, quiet, say, run, sweep } = await stage({ config: { approval: "always" } });
  const issue = await start(prd("US-1"));
  github.webhooks.drop("issue_comment.created");
  await say(issue, "/ralph approve");
  maintainer.edit(issue, { body: prd("US-1", "US-2") });
  await quiet();
  await sweep();
  expect(issue.comments.at(-1).body).toContain("The plan has changed since you saw it");
  expect((await run()).revision).toBe(0);
});

test("an edit that breaks the plan is named, and an edited goal is planned again", async () => {
  const { start, maintainer, quiet, run } = await stage();
  const [planned, goal] = [await start(prd("US-1")), await start("Make the shop faster")];
  maintainer.edit(planned, { body: prd("US-9", "US-9") });
  maintainer.edit(goal, { body: "Make the checkout faster" });
  await quiet();
  expect(planned.comments.at(-1).body).toMatch(/cannot be read[\s\S]*US-9/);
  expect((await run("issue-2-1")).planning.requests).toEqual([expect.stringContaining("Make the checkout faster")]);
});

test("a push that changes the plan's file is proposed once, and other pushes change nothing", async () => {
  const { start, maintainer, repo, quiet, sweep, run } = await stage({ files: { "prd.md": prd("US-1") } });
  const issue = await start("Build prd.md");
  maintainer.push(repo, { files: { "other.txt": "x" } });
  await quiet();
  expect((await run()).proposal).toBeUndefined();
  maintainer.push(repo, { files: { "prd.md": prd("US-1", "US-2") } });
  await quiet();
  await sweep();
  expect(commentsWith(issue, "ralph:notice")).toHaveLength(1);
  expect((await run()).proposal.plan).toMatchObject({ stories: [{}, {}] });
});

test("ticking two options asks which, and leaving one answers", async () => {
  const { issue, maintainer, quiet, answers } = await asking({}, "Which database?");
  const [decision] = decisions(issue);
  const { body } = decision;
  maintainer.editComment(decision, ticked(body, 1, 2));
  await quiet();
  expect(issue.comments.at(-1).body).toContain("Leave just one");
  maintainer.editComment(decision, ticked(body, 1));
  await quiet();
  expect(await answers()).toEqual(["Postgres"]);
});

test("a missed tick outlives other writes and beats the deadline, which takes the recommendation", async () => {
  const world = await asking({ config: { deadline: "1h" } }, "Which database?", "Which cache?");
  const { github, issue, maintainer, say, sweep, answers } = world;
  const [decision] = decisions(issue);
  github.webhooks.drop("issue_comment.edited");
  maintainer.editComment(decision, ticked(decision.body, 2));
  await say(issue, "/ralph steer Keep it small");
  expect(decision.body).toContain("[x]");
  github.clock.advance(61 * MINUTE);
  await sweep();
  expect(await answers()).toEqual(["SQLite", "Postgres"]);
  expect(decisions(issue)[1].body).toContain("took the recommendation");
});

test("what was said before a question was asked does not answer it", async () => {
  const { github, start, worker, say, sweep, run } = await stage();
  const issue = await start();
  await say(issue, "2");
  github.webhooks.drop("issue_comment.created");
  await say(issue, "/ralph answer 1");
  await (await worker()).ask("US-1");
  await sweep();
  expect((await run()).questions[0].answer).toBeUndefined();
  expect(issue.comments.at(-1).body).toContain("asked after that comment");
});

test("status, report, prompt and help answer without changing the run", async () => {
  const { start, say, maintainer, repo } = await stage({ files: { "AGENTS.md": "Three spaces." } });
  const issue = await start();
  expect(await say(issue, "/ralph status")).toEqual([expect.stringContaining("Ralph is working")]);
  expect(await say(issue, "/ralph report")).toEqual([expect.stringContaining("Report: Cart")]);
  expect(await say(issue, "/ralph prompt us-2")).toEqual([expect.stringMatching(/Three spaces.*US-2 works/s)]);
  expect(await say(issue, "/ralph prompt @team")).toEqual([expect.not.stringContaining("@team")]);

  const other = maintainer.openIssue(repo, { title: "Other", body: "<!-- ralph:run issue-1-1 -->" });
  expect(await say(other, "/ralph help")).toEqual([expect.stringContaining("/ralph steer <text>")]);
  expect(await say(other, "/ralph stop")).toEqual([expect.stringContaining("no run here")]);
  expect(issue.labels).toContain("ralph:running");
});

test("a failed gate is annotated, and Retry on the blocked run's check tries again", async () => {
  const { start, worker, repo, maintainer, quiet, jobs } = await stage({ config: { limits: { attempts: 1 } } });
  const issue = await start();
  const agent = await worker();
  const head = await agent.land("US-1");
  const annotations = [{ path: "US-2.txt", line: 1, message: "Expected a total" }];
  const red = await agent.failGate("US-2", { output: "1 failed", annotations });
  await agent.leave();
  expect(commentsWith(issue, "BLOCKED")).toHaveLength(1);
  expect(repo.checkRuns.find(({ headSha }) => headSha === red)).toMatchObject({
    conclusion: "failure",
    annotations: [{ path: "US-2.txt", start_line: 1 }],
  });

  const check = () => repo.checkRuns.findLast(({ name, headSha }) => name === "Ralph" && headSha === head);
  maintainer.pressButton(check(), "Retry");
  await quiet();
  expect(jobs()).toHaveLength(2);
  expect(check().status).toBe("in_progress");
});

test("an author without write access cannot stop the run by closing the issue", async () => {
  const { repo, outsider, maintainer, quiet, sweep } = await stage();
  const issue = outsider.openIssue(repo, { title: "Cart", body: prd("US-1") });
  maintainer.label(issue, "ralph");
  await quiet();
  outsider.close(issue);
  await sweep();
  expect(issue.labels).toContain("ralph:running");
});

test("an edit after the finish is told that it changes nothing, unless it only ticks what is done", async () => {
  const { finished, maintainer, quiet, sweep, run } = await stage();
  const { issue } = await finished("US-1");
  for (const body of [prd("US-1").replace("[ ]", "[x]"), prd("US-1", "US-2")]) {
    maintainer.edit(issue, { body });
    await quiet();
  }
  await sweep();

  expect(commentsWith(issue, "changes nothing")).toHaveLength(1);
  expect((await run()).proposal).toBeUndefined();
});

test.each(MODES)("resume outlasts a label that was taken off before it, %s", async (mode) => {
  const { start, maintainer, quiet, say, sweep } = await stage({ mode });
  const issue = await start();
  maintainer.unlabel(issue, "ralph");
  await quiet();
  await say(issue, "/ralph resume");
  await sweep();

  expect(issue.labels).toEqual(["ralph:running"]);
});

test("a goal that is edited back to an earlier text is planned again", async () => {
  const { github, start, maintainer, quiet, run } = await stage();
  const issue = await start("Make the shop faster");
  for (const body of ["Make the checkout faster", "Make the shop faster", "Make the checkout faster"]) {
    github.clock.advance(1000);
    maintainer.edit(issue, { body });
    await quiet();
  }
  expect((await run()).planning.requests.map((text) => text.match(/shop|checkout/)[0])).toEqual([
    "checkout",
    "shop",
    "checkout",
  ]);
});
