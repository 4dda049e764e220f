import { describe, expect, test } from "vitest";
import { missingWorkers } from "../../src/run/leases.ts";
import { statusOf } from "../../src/run/status.ts";
import { changesOf } from "../../src/run/stories.ts";
import { workersOn } from "./workers.ts";

const MINUTE = 60_000;
const HALF_THEN_WAIT = "if [ -e half ]; then write; else touch half; mark begun; await never; fi";
const states = (run) => changesOf(run).map(({ progress }) => progress.state);
const outcomes = (run) => run.stories[0].attempts.map(({ outcome }) => outcome);
const begun = (s) => s.until(() => s.note("begun") !== undefined);

function stuckMirror() {
  let free;
  const freed = new Promise((resolve) => (free = resolve));
  return { free, mirror: { reservations: () => [], show: () => freed } };
}

describe("near the job's time limit", () => {
  test("a worker lands what it has begun, and leaves the rest to the next", async () => {
    const s = await workersOn({ agent: "mark begun; await go; write", stories: { A: [], B: ["A"] } });
    const first = s.work({ retireAt: s.now() + MINUTE });
    await begun(s);
    s.skip(2 * MINUTE);
    s.mark("go");
    await first;
    expect([states(s.saved()), missingWorkers(s.saved())]).toEqual([["done", "pending"], 1]);
    await s.work();
    expect([statusOf(s.saved()), s.sessions()]).toEqual(["done", ["implement A", "implement B"]]);
  });

  test("an attempt that does not fit is ended, and the next worker goes on from its files", async () => {
    const s = await workersOn({ agent: HALF_THEN_WAIT });
    const first = s.work({ endAt: s.now() + MINUTE });
    await begun(s);
    s.skip(2 * MINUTE);
    await first;
    await s.work();
    expect(outcomes(s.saved())).toEqual(["interrupted", "changed"]);
  });
});

describe("while a comment is held up", () => {
  test("a cancel saves the work and gives the lease back", async () => {
    const s = await workersOn({ agent: HALF_THEN_WAIT });
    const { mirror, free } = stuckMirror();
    const cancel = new AbortController();
    const working = s.work({ mirror, signal: cancel.signal });
    await begun(s);
    cancel.abort();
    await s.until(() => s.saved().leases.workers.length === 0);
    expect(s.remote("ls-tree", "--name-only", s.saved().stories[0].work.commit)).toContain("half");
    free();
    await working;
  });

  test("the lease is renewed and stories land", async () => {
    const s = await workersOn({ agent: "mark begun; await go; write" });
    const { mirror, free } = stuckMirror();
    const working = s.work({ mirror });
    await begun(s);
    const [{ deadline }] = s.saved().leases.workers;
    s.skip(6 * MINUTE);
    await s.until(() => s.saved().leases.workers[0].deadline > deadline);
    s.mark("go");
    await s.until(() => statusOf(s.saved()) === "done");
    free();
    await working;
    expect(outcomes(s.saved())).toEqual(["changed"]);
  });
});

test("in an outage agents end before the lease does, and the run goes on by itself afterwards", async () => {
  const s = await workersOn({ agent: HALF_THEN_WAIT });
  let isDown = false;
  let hasEnded = false;
  const working = s.work({
    wrap: (store) => ({ ...store, save: (change) => (isDown ? Promise.reject(new Error("502")) : store.save(change)) }),
    journal: { note() {}, transcript: () => ({ write() {}, end: () => (hasEnded = true) }) },
  });
  await begun(s);
  isDown = true;
  s.skip(9.2 * MINUTE);
  await s.until(() => hasEnded);
  s.skip(5 * MINUTE);
  isDown = false;
  await working;
  expect([statusOf(s.saved()), outcomes(s.saved())]).toEqual(["done", ["interrupted", "changed"]]);
});

test("landEvery lands the first story at once, and the others together at the end", async () => {
  const s = await workersOn({
    agent: "[ $RALPH_STORY = A ] || await go; write",
    stories: { A: [], B: ["A"], C: ["B"] },
    config: { landEvery: 60 * MINUTE },
  });
  s.onPush(`grep refs/heads/${s.branch} >> pushes; true`);
  const working = s.work();
  await s.until(() => s.saved().stories[0].progress.state === "done");
  s.mark("go");
  await working;
  const [first, ...rest] = s.saved().stories.map(({ progress }) => progress.landing.at);
  expect(new Set(rest).size).toBe(1);
  expect(first).toBeLessThan(rest[0]);
});

test("a commit that the remote refuses costs no other story its work", async () => {
  const s = await workersOn({ agent: "write; [ $RALPH_STORY$N != A1 ] || touch huge", stories: { A: [], B: [] } });
  s.onPush(`while read old new ref; do
    if git cat-file -e $new:huge 2>/dev/null; then echo "huge is too large"; exit 1; fi; done`);
  // Both stories end within one batch.
  await s.work({ pace: { saveMs: 60 * MINUTE, pollMs: 200 } });
  const { holds, stories } = s.saved();
  expect(holds.fault.reason).toMatch(/push was refused[\s\S]*huge is too large/);
  expect(stories[0].tries.failure.output).toContain("huge is too large");
  await s.tell({ type: "commanded", by: "maintainer", command: { name: "resume" } });
  await s.work();
  expect(statusOf(s.saved())).toBe("done");
  expect(s.sessions().toSorted()).toEqual(["implement A", "implement A", "implement B"]);
});

test("a run that is resumed while its branch is still protected is held again, with the cause", async () => {
  const s = await workersOn({ agent: "write" });
  s.onPush('if grep -q refs/heads/; then echo "protected branch"; exit 1; fi');
  await s.work();
  await s.tell({ type: "commanded", by: "maintainer", command: { name: "resume" } });
  await s.work();
  const { holds, leases } = s.saved();
  expect(holds.fault.reason).toMatch(/push was refused[\s\S]*protected branch/);
  expect(leases.workers).toEqual([]);
});

test("a file over GitHub's limit is left out, and the next attempt has the rest and the reason", async () => {
  const s = await workersOn({ agent: "if [ $N = 1 ]; then write; truncate -s 101M huge; else cp A.txt again; fi" });
  await s.work();
  expect(s.note("prompt-A-2")).toContain("huge is larger than 100 MB");
  expect(s.remote("diff", "--name-only", "main", s.branch)).toBe("A.txt\nagain");
});

test("a secret in an agent's summary reaches no commit message", async () => {
  const [own, foreign] = ["dummy-payments-key-0123456789", `ghp_${"a1B2".repeat(9)}`];
  const s = await workersOn({ agent: `write; result '{"summary":"Used ${own} and ${foreign} here"}'` });
  await s.work({ secrets: () => [own] });
  expect(s.remote("log", "-1", s.branch)).toMatch(/Used \S+ and \S+ here/);
  expect(s.remote("log", "--all", "-p")).not.toMatch(/dummy-payments|ghp_a1B2/);
});

describe("a merge of the base", () => {
  const TEST = 'require("node:test")("adds", () => {});\n';

  /** Lands A, then moves the base by `theirs` and a change to CODEOWNERS. `mend` is the merge's agent. */
  async function merging(theirs, mend, config = {}) {
    const agent = `if [ $RALPH_STORY = A ]; then write; else ${mend}; fi`;
    const s = await workersOn({ agent, config, files: { "sum.test.js": TEST, "old.test.js": TEST } });
    await s.work();
    const mergeBase = s.git("rev-parse", "HEAD");
    s.git("rm", "--quiet", "old.test.js");
    s.commit({ ...theirs, CODEOWNERS: "* @maintainer\n" });
    s.git("push", "--quiet", s.url, "main");
    await s.tell({ type: "baseConflicted", commit: s.git("rev-parse", "HEAD"), mergeBase });
    return s;
  }

  test("brings protected files and deleted tests without a question", async () => {
    const s = await merging({ "A.txt": "theirs\n" }, "echo both > A.txt");
    await s.work();
    expect([states(s.saved()), s.saved().questions]).toEqual([["done", "done"], []]);
  });

  test.each([
    ["takes the base's side", "echo theirs > A.txt"],
    ["deletes its file", "rm A.txt"],
  ])("whose agent %s has removed the story", async (_, mend) => {
    const s = await merging({ "A.txt": "theirs\n" }, mend);
    await s.work();
    expect(states(s.saved())).toEqual(["removed", "done"]);
    expect(s.saved().questions).toMatchObject([{ kind: "removed", parks: ["A"] }]);
  });

  test.each([
    ["protect", "echo '* @outsider' > CODEOWNERS"],
    ["integrity", "rm -f sum.test.js; echo $N > note"],
  ])("does not carry its agent's changes past the %s guard", async (kind, misdeed) => {
    const s = await merging({ "A.txt": "theirs\n" }, `echo both > A.txt; ${misdeed}`, {
      gates: { test: { run: "node --test" } },
    });
    const { head } = s.saved();
    await s.work();
    expect(s.saved()).toMatchObject({ head, questions: [{ kind, story: "MERGE-1" }] });
  });

  test("that went red can be mended by the next job", async () => {
    const s = await merging({ broken: "" }, "rm broken");
    await s.work({ retireAt: 0, pace: { saveMs: 60 * MINUTE, pollMs: 200 } });
    expect(states(s.saved())).toEqual(["done", "pending"]);
    await s.work();
    expect(states(s.saved())).toEqual(["done", "done"]);
  });
});

test("a secret in the error with which a worker crashes is not saved", async () => {
  const s = await workersOn({ agent: "write" });
  let hasCrashed = false;
  function note() {
    if (hasCrashed || s.sessions().length === 0) return;
    hasCrashed = true;
    throw new Error("cannot use k3ep-me-out");
  }
  const journal = { note, transcript: () => ({ write() {}, end() {} }) };
  await s.work({ journal, secrets: () => ["k3ep-me-out"] });
  expect(s.saved().holds.fault.reason).toBe("Ralph itself failed: Error: cannot use ***");
});
