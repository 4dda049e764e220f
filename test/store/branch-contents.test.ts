import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Repository } from "../../src/git/repository.ts";
import { commitsOf } from "../../src/run/stories.ts";
import { branchContents } from "../../src/store/branch-contents.ts";
import { runOf, story } from "../report/runs.ts";
import { scene } from "../run/scene.ts";
import { project } from "../support/project.ts";

const IDS = ["A", "B", "C"];

/** Three stories landed as real commits. `push` lets a person change the branch, and tells the run what git says. */
async function landed() {
  const p = project();
  const base = p.git("rev-parse", "HEAD");
  const run = runOf(IDS.map((id) => story(id)));
  run.base.commit = base;
  p.git("checkout", "--quiet", "-b", "work");
  const commits = {};
  for (const each of run.stories) {
    const start = p.git("rev-parse", "HEAD");
    writeFileSync(join(p.folder, `${each.id}.txt`), `${each.id}\n`);
    p.git("add", ".");
    p.git("commit", "--quiet", "-m", `Build ${each.id}\n\nRalph-Story: ${each.id}`);
    run.head = commits[each.id] = p.git("rev-parse", "HEAD");
    each.files = [`${each.id}.txt`];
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
  return { ...p, ...commits, base, run, push };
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

test.each([
  ["a further commit", (p) => p.commit({ "B.txt": "better\n" }), "done done done"],
  ["a rebase", rebase, "done done done"],
  ["a squash", (p) => squash(p, "--no-edit"), "done done done"],
  ["a squash with a new message", (p) => squash(p, "-m", "All of it"), "done done done"],
  ["a reset", (p) => p.git("reset", "--quiet", "--hard", p.A), "done removed removed"],
  ["a dropped commit", (p) => p.git("rebase", "--quiet", "--onto", p.A, p.B), "done removed done"],
  ["git revert", (p) => p.git("revert", "--no-edit", p.B), "done removed done"],
])("after %s, the stories are as git has them", async (_, change, states) => {
  const p = await landed();
  const it = scene(p.run);
  change(p);
  await p.push(it);
  expect(it.states().join(" ")).toBe(states);
});

test("a squashed story is not reverted with the others' work", async () => {
  const p = await landed();
  const it = scene(p.run);
  squash(p, "--no-edit");
  await p.push(it);
  expect(it.say("revert B")).toContain("squashed");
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
