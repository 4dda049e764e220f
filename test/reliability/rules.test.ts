import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { briefOf } from "../../src/run/attempts.ts";
import { missingWorkers } from "../../src/run/leases.ts";
import { startableTasks } from "../../src/run/schedule.ts";
import { redact } from "../../src/secrets/redact.ts";
import { nextSaveAt } from "../../src/worker/state-sync.ts";
import { gate, land, runOf, START, story } from "../report/runs.ts";
import { scene } from "../run/scene.ts";

describe("jobs are not asked for without end", () => {
  test("a dispatch that was never sent counts for a quarter of a death", () => {
    const it = scene();
    it.tell({ type: "workerLeft", worker: "w", forced: true });
    let lost = 0;
    for (; !it.run.holds.fault && lost < 50; lost++) {
      it.tell({ type: "dispatched", dispatch: `d${lost}` });
      it.tell({ type: "jobLost", job: `d${lost}` });
    }
    expect(lost).toBe(12);
  });

  test("when the only stories that could start are another worker's", () => {
    const it = scene(runOf([story("A"), story("B")], { workers: 3 }));
    it.start("A");
    expect(missingWorkers(it.run)).toBe(1);
    it.tell({ type: "storiesClaimed", worker: "w", stories: ["B"] });
    expect(missingWorkers(it.run)).toBe(0);
  });

  test("when each is cancelled before it finishes anything", () => {
    const it = scene();
    for (let jobs = 0; jobs < 3; jobs++) {
      expect(it.run.holds).toEqual({});
      it.join();
      it.end(it.start("A"), { outcome: { as: "interrupted" } });
      it.tell({ type: "workerLeft", worker: "w", forced: true, cutShort: "It was cancelled." });
    }
    expect(it.run.notices.at(-1)).toMatchObject({ kind: "BLOCKED", text: expect.stringContaining("was cancelled") });
    expect(missingWorkers(it.run)).toBe(0);
    it.command({ name: "resume" });
    expect(missingWorkers(it.run)).toBe(1);
  });

  test("when they die at the gates of a paused run", () => {
    const it = scene();
    it.end(it.start("A"));
    it.command({ name: "pause" });
    const wanted = [1, 2, 3].map(() => {
      it.join();
      it.tell({ type: "jobLost", job: "w" });
      return missingWorkers(it.run);
    });
    expect(wanted).toEqual([1, 1, 0]);
    expect(it.run.notices.at(-1).kind).toBe("BLOCKED");
  });
});

describe("after a plan edit", () => {
  const edited = [story("A", { description: "Now with coupons." }), story("B")];

  test("an attempt that began on the old text keeps its work, and finishes nothing", () => {
    const it = scene();
    const brief = briefOf(it.story("A"));
    it.edit(...edited);
    it.end(it.start("A", { brief }));
    expect(it.story("A")).toMatchObject({ progress: { state: "pending" }, work: { start: it.run.head } });
    it.end(it.start("A", { brief: briefOf(it.story("A")) }));
    expect(it.story("A").progress.state).toBe("finished");
  });

  test("allowing the old work's weakened checks does not finish the new text", () => {
    const it = scene(runOf([story("A"), story("B")], { limits: { attempts: 1 } }));
    it.end(it.start("A"));
    it.stack("A");
    it.judge(gate("changed checks", false, { kind: "integrity", checks: ["a.test.js"], output: "It was deleted." }));
    it.edit(...edited);
    expect(it.command({ name: "answer", text: "allow" })).toBeUndefined();
    expect(it.story("A").progress.state).toBe("pending");
  });

  test("a retried story still waits for its revert, and a task for its finder", () => {
    const it = scene(land(runOf([story("A"), story("B")]), 0));
    it.end(it.start("B"), { tasks: [{ id: "T", title: "Follow up", blockedBy: [] }] });
    it.command({ name: "revert", story: "A" });
    it.command({ name: "retry", story: "A" });
    it.edit(story("A"), story("B"), story("C"));
    expect(startableTasks(it.run).map((task) => task.change.id)).toEqual(["C"]);
  });
});

test("a second worker's late verdict does not replace the one that a commit landed with", () => {
  const it = scene(runOf([story("A"), story("B")], { workers: 2 }));
  it.join("other");
  it.end(it.start("A"));
  it.stack("A");
  it.judge(gate("test", true));
  it.judge(gate("test", false), "other");
  expect([it.run.train.verdict.results[0].ok, it.run.questions]).toEqual([true, []]);
});

test("a later attempt's patch replaces an earlier one only file by file", () => {
  const it = scene();
  const patch = (file, line) => `diff --git a/${file} b/${file}\n+${line}\n`;
  it.end(it.start("A"), { outcome: { as: "interrupted" }, patch: patch("a.yml", "old") + patch("b.yml", "kept") });
  it.end(it.start("A"), { patch: patch("a.yml", "new") });
  expect(it.story("A").result.patch).toBe(patch("a.yml", "new") + patch("b.yml", "kept"));
});

test("a secret that starts with another is hidden whole", () => {
  expect(redact(["dummy-key-and-more"], ["dummy-key", "dummy-key-and-more"])).toEqual(["***"]);
});

test("however many workers ask, and however urgently, a run saves at most six times a minute", () => {
  const wishes = fc.array(fc.tuple(fc.nat(7), fc.nat(15_000), fc.boolean()), { minLength: 20, maxLength: 80 });
  const property = fc.property(fc.integer({ min: 1, max: 8 }), wishes, (count, all) => {
    const workers = Array.from({ length: count }, () => ({ savedAt: 0 }));
    const savedAt = [];
    let now = START;
    for (const [index, wait, isUrgent] of all) {
      const worker = workers[index % count];
      now = Math.max(
        now + wait,
        nextSaveAt({ ledger: { savedAt }, leases: { workers } }, worker.savedAt, 12_000, isUrgent),
      );
      worker.savedAt = now;
      savedAt.push(now);
    }
    for (const [index, time] of savedAt.slice(6).entries())
      expect(time - savedAt[index]).toBeGreaterThanOrEqual(60_000);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});
