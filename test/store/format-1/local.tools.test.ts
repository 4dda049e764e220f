import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { ENDINGS, LOCAL_STAGES, moved, printedFor, restoreLocally } from "./fixtures.ts";

const BRANCH = "refs/heads/ralph-state/shop";
const STATE = "refs/ralph/_state/shop";

describe.each(LOCAL_STAGES)("a local run that the release left at the stage %s", (stage) => {
  test("opens, and moves with every commit as it was", async () => {
    const p = restoreLocally(stage);
    const before = p.refs();
    const { json } = await p.ralph("status", "--json");
    const { branch, stories } = printedFor(stage);
    expect(json).toMatchObject({ branch, stories: stories.map(({ id, title }) => ({ id, title })) });
    expect(p.refs()).toEqual(moved(before));
  });

  if (ENDINGS[stage])
    test("is carried on to its end", async () => {
      const { commands = [], files } = ENDINGS[stage];
      const p = restoreLocally(stage);
      if (stage.startsWith("planning")) await p.ralph("run");
      for (const command of commands) expect(await p.ralph(...command.split(" "))).toMatchObject({ code: 0 });
      const { json } = await p.ralph("run", "--json");
      expect(json).toMatchObject({ status: "done", branch: printedFor(stage).branch });
      expect(p.files(json.branch)).toEqual(files);
    });
});

/** Saves as the release does: one more commit on the branch. */
function saveOnBranch(p, change, parent = p.refs()[BRANCH]) {
  const run = JSON.parse(p.kept("show", `${parent}:run.json`));
  change(run);
  p.write({ "draft/run.json": JSON.stringify(run) });
  p.kept("read-tree", parent);
  p.kept("update-index", "--cacheinfo", `100644,${p.kept("hash-object", "-w", "draft/run.json")},run.json`);
  const commit = p.kept("commit-tree", "-p", parent, "-m", "Update run", p.kept("write-tree"));
  p.kept("update-ref", BRANCH, commit);
  return commit;
}

const steered = (text) => (run) => run.steering.push({ text, by: "maintainer" });

test("naming the plan again continues the release's run, and starts no second one", async () => {
  const p = restoreLocally("running");
  const landed = p.git("rev-parse", "ralph/shop");
  expect((await p.ralph("run", "plan.json", "--json")).json).toMatchObject({ status: "done", branch: "ralph/shop" });
  expect(p.git("rev-parse", "ralph/shop~1")).toBe(landed);
});

test("a run stays on its branch while a process of the release works on it, and moves with all that it saved", async () => {
  const p = restoreLocally("running");
  const worker = spawn("sleep", ["600"]);
  onTestFinished(() => void worker.kill());
  const lease = { job: String(worker.pid), deadline: Date.now() + 600_000 };
  saveOnBranch(p, (run) => Object.assign(run.workers[0], lease));
  const before = p.refs();

  expect((await p.ralph("status", "--json")).json.status).toBe("running");
  expect(await p.ralph("run")).toMatchObject({ code: 2, stderr: expect.stringContaining("already going") });
  expect(await p.ralph("pause")).toMatchObject({ code: 1, stderr: expect.stringContaining("earlier release") });
  expect(p.refs()).toEqual(before);

  const last = saveOnBranch(p, steered("Saved last"));
  worker.kill();
  await once(worker, "exit");
  await p.ralph("status");
  expect(p.refs()).toEqual(moved({ ...before, [BRANCH]: last }));
});

test("several commands at once move a run once, and each is recorded", async () => {
  const p = restoreLocally("blocked");
  const texts = ["one", "two", "three", "four"];
  const endings = await Promise.all(texts.map((text) => p.ralph("steer", text)));
  expect(endings.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  const { steering } = JSON.parse(p.kept("show", `${STATE}:run.json`)).guidance;
  expect(steering.map(({ text }) => text).toSorted()).toEqual(texts.toSorted());
  expect(p.refs()).not.toHaveProperty([BRANCH]);
});

describe("after a crash that left a run in both places", () => {
  function crashed() {
    const p = restoreLocally("blocked");
    const before = p.refs();
    p.kept("update-ref", STATE, BRANCH);
    return { p, before };
  }

  test("the move is finished", async () => {
    const { p, before } = crashed();
    await p.ralph("status");
    expect(p.refs()).toEqual(moved(before));
  });

  test("what the release has saved since is part of the run", async () => {
    const { p, before } = crashed();
    const last = saveOnBranch(p, steered("Saved since"));
    await p.ralph("status");
    expect(p.refs()).toEqual(moved({ ...before, [BRANCH]: last }));
  });
});

test("a branch that the release writes after the move is kept apart from the run, and named", async () => {
  const p = restoreLocally("blocked");
  const start = p.refs()[BRANCH];
  await p.ralph("steer", "Mine");
  const state = p.refs()[STATE];
  const theirs = saveOnBranch(p, steered("Theirs"), start);
  const aside = `refs/ralph/_unmerged/shop-${theirs.slice(0, 7)}`;
  expect((await p.ralph("status")).stderr).toContain(aside);
  expect(p.refs()).toMatchObject({ [STATE]: state, [aside]: theirs });
  expect(p.refs()).not.toHaveProperty([BRANCH]);
});

test("a run that cannot be moved is still shown, and a command names the cause", async () => {
  const p = restoreLocally("blocked");
  p.write({ [`.git/ralph/repository.git/${BRANCH}.lock`]: "" });
  expect((await p.ralph("status", "--json")).json.status).toBe("blocked");
  expect(await p.ralph("retry")).toMatchObject({ code: 1, stderr: expect.stringContaining("shop.lock") });
});

describe("a push that the release had already seen", () => {
  /** Changes the finished run's branch, and moves the stored head as the release did. */
  function pushed(change) {
    const p = restoreLocally("finished");
    p.git("checkout", "--quiet", "ralph/shop");
    change(p);
    p.git("checkout", "--quiet", "main");
    p.kept("fetch", "--quiet", ".", "+ralph/shop:ralph/shop");
    saveOnBranch(p, (run) => Object.assign(run, { head: p.git("rev-parse", "ralph/shop") }));
    return p;
  }
  const commitOf = (p, id) => p.git("log", "-1", "--format=%H", `--grep=^Ralph-Story: ${id}$`);

  test.each([
    ["dropped a story", (p) => p.git("reset", "--hard", `${commitOf(p, "B")}^`), "removed"],
    ["reverted a story", (p) => p.git("revert", "--no-edit", commitOf(p, "B")), "removed"],
    ["added a commit", (p) => p.commit({ "more.txt": "more\n" }), "done"],
  ])("and that %s leaves it as git has it", async (_, change, B) => {
    expect((await pushed(change).ralph("status", "--json")).statuses).toEqual({ A: "done", B });
  });
});
