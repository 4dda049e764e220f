import { appendFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Repository } from "../../src/git/repository.ts";
import { commitsOf } from "../../src/run/stories.ts";
import { branchContents } from "../../src/store/branch-contents.ts";
import { gate, runOf, story } from "../report/runs.ts";
import { scene } from "../run/scene.ts";
import { project } from "../support/project.ts";

const IDS = ["A", "B", "C"];
const textOf = (id) => `import "shop";\nconst name = "${id}";\nsell("${id}");\n`;

/** Three stories landed as real commits. `push` lets a person change the branch, and tells the run what git says. */
async function landed({ isLogged = false } = {}) {
  const p = project();
  const base = p.git("rev-parse", "HEAD");
  const run = runOf(IDS.map((id) => story(id)));
  run.base.commit = base;
  p.git("checkout", "--quiet", "-b", "work");
  const commits = {};
  for (const each of run.stories) {
    const start = p.git("rev-parse", "HEAD");
    writeFileSync(join(p.folder, `${each.id}.txt`), textOf(each.id));
    if (isLogged) appendFileSync(join(p.folder, "CHANGES"), `Added ${each.id}\n`);
    p.git("add", ".");
    p.git("commit", "--quiet", "-m", `Build ${each.id}\n\nRalph-Story: ${each.id}`);
    run.head = commits[each.id] = p.git("rev-parse", "HEAD");
    each.files = [`${each.id}.txt`, ...(isLogged ? ["CHANGES"] : [])];
    each.progress = { state: "done", landing: { start, commit: run.head, at: 0, gates: ["test"] } };
  }
  const folder = join(dirname(p.folder), "copy");
  const author = { name: "Ralph", email: "ralph@example.com" };
  const repository = await Repository.open({ folder, env: p.env, remote: { url: p.folder }, author });
  const fetch = () => p.git(`--git-dir=${folder}`, "fetch", "--quiet", p.folder, "work");
  fetch();
  async function push(it) {
    fetch();
    const commit = p.git("rev-parse", "HEAD");
    it.tell({ type: "branchMoved", commit, ...(await branchContents(repository, it.run, commit)) });
  }
  return { ...p, ...commits, base, run, push, fetch };
}

function squash(p, ...message) {
  p.git("reset", "--quiet", "--hard", p.base);
  p.git("merge", "--quiet", "--squash", p.C);
  p.git("commit", "--quiet", ...message);
}

function rebase(p) {
  p.git("checkout", "--quiet", "main");
  p.commit({ "other.txt": "other\n" });
  p.git("rebase", "--quiet", "main", "work");
}

function reformat(p) {
  for (const id of IDS) p.write({ [`${id}.txt`]: textOf(id).replaceAll('"', "'").replaceAll(";", "") });
  p.git("add", ".");
}

/** Rewrites the branch as `git rebase --interactive` does. `steps` are git commands, after which A is on the base. */
function rewrite(p, ...steps) {
  p.git("reset", "--quiet", "--hard", p.A);
  for (const step of steps) p.git(...step);
}

function otherPlanOnBase(p) {
  p.git("checkout", "--quiet", "-B", "work", p.base);
  p.write({ "other.txt": textOf("B") });
  p.git("add", ".");
  p.git("commit", "--quiet", "--date=2020-01-01", "-m", "Build another B\n\nRalph-Story: B");
}

test.each([
  ["a further commit", (p) => p.commit({ "B.txt": "better\n" }), "done done done"],
  ["a rebase", rebase, "done done done"],
  ["a squash", (p) => squash(p, "--no-edit"), "done done done"],
  ["a squash with a new message", (p) => squash(p, "-m", "All of it"), "done done done"],
  ["a reset", (p) => p.git("reset", "--quiet", "--hard", p.A), "done removed removed"],
  ["a dropped commit", (p) => p.git("rebase", "--quiet", "--onto", p.A, p.B), "done removed done"],
  [
    "a squash that is reformatted",
    (p) => [squash(p, "-m", "All"), reformat(p), p.git("commit", "--amend", "-m", "All")],
    "done done done",
  ],
  [
    "a move that is reformatted",
    (p) => [reformat(p), p.git("mv", "B.txt", "b.js"), p.git("commit", "-m", "Move")],
    "done done done",
  ],
  [
    "an amend under a new message",
    (p) => [p.write({ "C.txt": "other\n" }), p.git("commit", "-a", "--amend", "-m", "Three")],
    "done done done",
  ],
  [
    "a drop onto another plan's story of that id",
    (p) => [otherPlanOnBase(p), p.git("cherry-pick", p.A, p.C)],
    "done removed done",
  ],
  [
    "a revert beside the move of a similar file",
    (p) => [p.git("mv", "B.txt", "b.js"), p.git("commit", "-m", "Move"), p.git("revert", "--no-edit", p.A)],
    "removed done done",
  ],
  ["git revert", (p) => p.git("revert", "--no-edit", p.B), "done removed done"],
])("after %s, the stories are as git has them", async (_, change, states) => {
  const p = await landed();
  const it = scene(p.run);
  change(p);
  await p.push(it);
  expect(it.states().join(" ")).toBe(states);
});

test("a revert is seen though it had a conflict", async () => {
  const p = await landed({ isLogged: true });
  const it = scene(p.run);
  p.git("rm", "--quiet", "B.txt");
  p.commit({ CHANGES: "Added A\nAdded C\n" });
  await p.push(it);
  expect(it.states()).toEqual(["done", "removed", "done"]);
});

test.each([
  ["a squash", (p) => squash(p, "--no-edit"), ""],
  [
    "a fixup of B into A",
    (p) => rewrite(p, ["cherry-pick", "-n", p.B], ["commit", "--amend", "--no-edit"], ["cherry-pick", p.C]),
    "C",
  ],
  ["a new message for A", (p) => rewrite(p, ["commit", "--amend", "-m", "First"], ["cherry-pick", p.B, p.C]), "ABC"],
])("after %s, only the stories with a commit of their own can be reverted", async (_, change, ids) => {
  const p = await landed();
  const it = scene(p.run);
  change(p);
  await p.push(it);
  expect(IDS.filter((id) => it.say(`revert ${id}`) === undefined).join("")).toBe(ids);
});

test("a story that was split in two is reverted whole", async () => {
  const p = await landed();
  const it = scene(p.run);
  p.git("commit", "--amend", "--quiet", "--no-edit", "--signoff");
  p.write({ "C.test.txt": "test\n" });
  p.git("add", ".");
  p.git("commit", "--quiet", "-C", p.C);
  await p.push(it);
  it.say("revert C");
  expect(it.story("REVERT-1").mechanical).toEqual({ start: p.git("rev-parse", "HEAD"), commit: p.B });
});

test.each(["answer build", "answer skip", "done C"])(
  "a dropped story is done when it comes back after %j",
  async (said) => {
    const p = await landed();
    const it = scene(p.run);
    p.git("reset", "--quiet", "--hard", p.B);
    await p.push(it);
    it.say(said);
    p.git("reset", "--quiet", "--hard", p.C);
    await p.push(it);
    expect(it.story("C").progress).toMatchObject({ state: "done", landing: { commit: p.C } });
  },
);

test("a story is done again when its revert is dropped", async () => {
  const p = await landed();
  const it = scene(p.run);
  it.say("revert B");
  p.git("revert", "--no-edit", p.B);
  const commit = p.git("rev-parse", "HEAD");
  p.fetch();
  it.tell({ type: "stacked", worker: "w", story: "REVERT-1", parent: p.C, commit });
  it.judge(gate("test", true));
  expect(it.states()).toEqual(["done", "reverted", "done"]);
  p.git("reset", "--quiet", "--hard", p.C);
  await p.push(it);
  expect(it.states()).toEqual(["done", "done", "done"]);
});

test("however the commits are picked, push after push, a story is done exactly when the branch holds its file", async () => {
  const p = await landed();
  const pushes = fc.array(fc.shuffledSubarray(IDS), { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(pushes, async (all) => {
    const it = scene(p.run);
    for (const picked of all) {
      p.git("reset", "--quiet", "--hard", p.base);
      for (const id of picked) p.git("cherry-pick", p[id]);
      await p.push(it);
      expect(it.states()).toEqual(IDS.map((id) => (picked.includes(id) ? "done" : "removed")));
      for (const each of it.run.stories)
        for (const { commit } of commitsOf(each)) p.git("merge-base", "--is-ancestor", commit, "HEAD");
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 8 });
});

/** A new run of the same plan, which meets the branch for the first time. */
function successorOf(p) {
  const run = runOf(IDS.map((id) => story(id)));
  return scene({ ...run, head: p.base, base: { ...run.base, commit: p.base } });
}

test("after lost state, a story that had been reverted is asked about, and not built again", async () => {
  const p = await landed();
  p.git("revert", "--no-edit", p.B);
  const it = successorOf(p);
  await p.push(it);
  expect(it.states()).toEqual(["done", "removed", "done"]);
});

test("after lost state, a new request is not taken for an old one with the same id", async () => {
  const p = await landed();
  p.git("commit", "--quiet", "--amend", "-m", "Add docs\n\nRalph-Story: ADD-1");
  const it = successorOf(p);
  it.say("add Export to CSV");
  await p.push(it);
  expect(it.story("ADD-1").progress.state).toBe("pending");
});
