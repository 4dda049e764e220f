import { describe, expect, test } from "vitest";
import { added, MODES, stage, statusOf } from "./stage.ts";

describe.each(MODES)("%s", (mode) => {
  test("a writer's review becomes stories, and each thread gets its commit or a reason", async () => {
    const { finished, maintainer, outsider, quiet, worker, run, sweep } = await stage({ mode });
    const { pull } = await finished("US-1");
    const on = (body) => ({ path: "US-1.txt", line: 1, body });
    outsider.review(pull, { event: "REQUEST_CHANGES", body: "Add a miner" });
    maintainer.review(pull, {
      event: "APPROVE",
      body: "Looks good",
      comments: [on("Rename this"), on("Is it tested?")],
    });
    await quiet();
    const [rename, tested, ...others] = added(await run());
    expect([rename.title, tested.title, others]).toEqual(["Rename this", "Is it tested?", []]);
    expect(rename.description).toContain("US-1.txt:1");

    const agent = await worker();
    const commit = await agent.land(rename.id);
    await agent.report(tested.id, { as: "satisfied" });
    await agent.leave();
    maintainer.reply(pull, pull.reviewComments[0], "Thanks");
    await sweep();
    const replies = pull.reviewComments.filter(({ user }) => user.type === "Bot");
    expect(replies.map(({ inReplyTo, body }) => [inReplyTo, body])).toEqual([
      [rename.thread, expect.stringContaining(commit)],
      [tested.thread, expect.stringContaining("nothing to change")],
    ]);
    expect(added(await run())).toHaveLength(2);
    expect(pull.body).toContain("Rename this");
  });

  test("a merge tidies the run into the archive, and a new label starts a new run", async () => {
    const { finished, maintainer, quiet, repo, run, relabel, say, hub, sweep } = await stage({ mode });
    const { issue, pull } = await finished("US-1");
    await hub().octokit.git.createRef({ ...repo.params, ref: "refs/ralph/issue-1-1/train", sha: pull.headSha });
    maintainer.merge(pull);
    await quiet();
    expect(repo.refs().filter((ref) => !ref.startsWith("refs/pull/"))).toEqual([
      "refs/heads/main",
      "refs/ralph/_archive",
    ]);
    expect(await run()).toMatchObject({ closed: "merged", stories: [{ progress: { state: "done" } }] });
    expect(await say(pull, "/ralph report")).toEqual([expect.stringContaining("Report: Cart")]);
    expect(await say(pull, "/ralph add More")).toEqual([expect.stringContaining("is merged")]);

    maintainer.reopen(issue);
    await sweep();
    expect(await run("issue-1-2")).toBeUndefined();
    await relabel(issue);
    expect((await run("issue-1-2")).stories[0].progress.state).toBe("pending");
    expect(issue.labels).toEqual(["ralph", "ralph:running"]);
  });

  test("a base that moves is merged in only when it conflicts", async () => {
    const { finished, maintainer, quiet, repo, run, sweep, jobs } = await stage({ mode });
    await finished("US-1");
    const start = repo.sha();
    maintainer.push(repo, { files: { "other.txt": "x" } });
    await quiet();
    expect((await run()).chores).toEqual([]);
    const commit = maintainer.push(repo, { files: { "US-1.txt": "theirs\n" } });
    await quiet();
    expect((await run()).chores).toMatchObject([{ kind: "merge", work: { start, commit } }]);
    await sweep();
    expect((await run()).chores).toHaveLength(1);
    expect(jobs()).toHaveLength(2);
  });
});

test("a writer's reply in a thread is a command, a further request or a hint, and chat is none", async () => {
  const { finished, maintainer, outsider, quiet, worker, run, sweep } = await stage();
  const { pull } = await finished("US-1");
  const on = (body) => ({ path: "US-1.txt", line: 1, body });
  maintainer.review(pull, { body: "LGTM!", comments: [on("Rename this"), on("Nice 👍"), on("Cache it")] });
  await quiet();
  const [rename, praise, cache] = pull.reviewComments;
  const agent = await worker();
  await agent.land("ADD-1");
  await agent.report("ADD-2", { as: "blocked", blocker: "Which cache?" });
  async function reply(thread, body, who = maintainer) {
    const posted = who.reply(pull, thread, body);
    await quiet();
    return posted;
  }

  await reply(rename, "Add a miner", outsider);
  await reply(rename, "> Done in abc\n\nThanks, that's better");
  await reply(rename, "@colleague do you agree?");
  await reply(praise, "I wrote the first one of these");
  expect(added(await run())).toHaveLength(2);

  await reply(rename, "> Done in abc\n\nRename its test too");
  await reply(praise, "/ralph add Do the same in the cart");
  await reply(cache, "Use the one in lib/");
  const typo = await reply(cache, "/ralph skip ADD-9");
  await sweep();
  expect(added(await run()).slice(1)).toMatchObject([
    { progress: { state: "pending" } },
    { title: "Rename its test too", thread: rename.id, description: expect.stringContaining("Rename this") },
    { title: "Do the same in the cart", thread: praise.id, description: expect.stringContaining("US-1.txt:1") },
  ]);
  expect((await run()).guidance.steering).toEqual([{ text: "About ADD-2: Use the one in lib/", by: "maintainer" }]);
  expect(typo.reactions).toHaveLength(1);
  expect(pull.reviewComments.at(-1)).toMatchObject({ inReplyTo: cache.id, body: expect.stringContaining("no story") });

  await agent.ledger.refresh();
  const commit = await agent.land("ADD-3");
  expect(pull.reviewComments.at(-1)).toMatchObject({ inReplyTo: rename.id, body: expect.stringContaining(commit) });
});

test("only the bots that the config lists are heard, and only their threads", async () => {
  const { github, finished, quiet, run } = await stage({ config: { reviewers: ["linter"] } });
  const { pull } = await finished("US-1");
  for (const name of ["linter[bot]", "other[bot]", "linter"]) {
    const comments = [{ path: "US-1.txt", line: 1, body: `From ${name}` }];
    github.createUser(name, "read").review(pull, { body: "Overview", comments });
  }
  await quiet();
  expect(added(await run()).map(({ title }) => title)).toEqual(["From linter[bot]"]);
});

test("closing the pull request ends the run, which is tidied once its worker has left", async () => {
  const { start, worker, maintainer, quiet, repo } = await stage();
  const issue = await start();
  const agent = await worker();
  await agent.land("US-1");
  maintainer.close(repo.pulls[0]);
  await quiet();
  expect(statusOf(issue)).toContain("was closed");
  expect(repo.sha("refs/ralph/_state/issue-1-1")).toBeDefined();
  const later = maintainer.push(repo, { branch: "ralph/1-cart", files: { "mine.txt": "x" } });
  await agent.leave();
  expect(repo.sha("refs/ralph/_state/issue-1-1")).toBeUndefined();
  expect(repo.sha("ralph/1-cart")).toBe(later);
});

test("a person's edits to a ready pull request stay", async () => {
  const { finished, maintainer, sweep } = await stage();
  const { pull } = await finished("US-1");
  maintainer.edit(pull, { body: `${pull.body}\n\nDeploy on Monday.` });
  maintainer.setDraft(pull, true);
  await sweep();
  expect(pull).toMatchObject({ draft: true, body: expect.stringContaining("Deploy on Monday.") });
});
