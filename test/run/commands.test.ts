import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { pullBody } from "../../src/report/pull.ts";
import { statusComment } from "../../src/report/status-comment.ts";
import { startableTasks } from "../../src/run/schedule.ts";
import { statusOf } from "../../src/run/status.ts";
import { links, runOf, story } from "../report/runs.ts";
import { scene } from "./scene.ts";

const REACH = {
  pending() {},
  running: (it) => it.start("A"),
  finished: (it) => it.end(it.start("A")),
  queued: (it) => [it.end(it.start("A")), it.stack("A")],
  done: (it) => it.land("A"),
  blocked: (it) => it.block("A"),
  satisfied: (it) => it.end(it.start("A"), { outcome: { as: "satisfied" }, work: undefined }),
  skipped: (it) => it.say("skip A"),
  marked: (it) => it.say("done A"),
  reverting: (it) => [it.land("A"), it.say("revert A")],
  reverted: (it) => [it.land("A"), it.say("revert A"), it.land("REVERT-1")],
  removed: (it) => it.tell({ type: "branchMoved", moved: [{ story: "A", was: it.land("A") }], commit: it.newCommit() }),
};
const REFUSED = "refused";

describe.each([
  ["pending", REFUSED, "skipped", "marked", REFUSED],
  ["running", REFUSED, "skipped", "marked", REFUSED],
  ["finished", REFUSED, "skipped", "marked", REFUSED],
  ["queued", REFUSED, "skipped", "marked", REFUSED],
  ["done", REFUSED, REFUSED, REFUSED, "reverting"],
  ["blocked", "pending", "skipped", "marked", REFUSED],
  ["satisfied", "pending", "skipped", "marked", REFUSED],
  ["skipped", "pending", REFUSED, "marked", REFUSED],
  ["marked", "pending", "skipped", REFUSED, REFUSED],
  ["reverting", "pending", REFUSED, REFUSED, REFUSED],
  ["reverted", "pending", "skipped", "marked", REFUSED],
  ["removed", "pending", "skipped", "marked", REFUSED],
])("a story that is %s", (state, ...results) => {
  test.each(["retry", "skip", "done", "revert"].map((name, index) => [name, results[index]]))(
    "after %s: %s",
    (name, result) => {
      const it = scene();
      REACH[state](it);
      expect(it.states()[0]).toBe(state);
      const refusal = it.say(`${name} A`);
      expect([refusal !== undefined, it.states()[0]]).toEqual(result === REFUSED ? [true, state] : [false, result]);
      if (!refusal) expect(it.run.train.cars).toEqual([]);
    },
  );
});

test("a story that a person called done is not shown as verified work", () => {
  const it = scene();
  it.land("B");
  it.say("done A");
  expect(statusComment(it.run, links)).toMatch(/\*\*A\*\*.*maintainer.*not verified/);
  expect(pullBody(it.run, links)).toContain("Ralph built 1 of 2 stories");
});

describe("holds", () => {
  const fault = (it) => it.tell({ type: "faulted", reason: "The key was refused." });

  test("a pause outlives a fault and its retry", () => {
    const it = scene();
    it.say("pause");
    fault(it);
    it.say("retry");
    expect([statusOf(it.run), startableTasks(it.run)]).toEqual(["paused", []]);
  });

  test("a fault is still named after a pause", () => {
    const it = scene();
    fault(it);
    it.say("pause");
    expect(statusComment(it.run, links)).toContain("The key was refused.");
  });

  test("resume lifts a stop, a pause and a fault together", () => {
    const it = scene();
    for (const line of ["pause", "stop"]) it.say(line);
    fault(it);
    expect([it.say("resume"), it.run.holds]).toEqual([undefined, {}]);
  });
});

test("whatever else is said, no command that was accepted is lost", () => {
  const lines = fc.constantFrom(
    ...["steer", "add", "revise", "pause", "stop", "resume", "retry", "approve"],
    ...["skip A", "done B", "retry A", "revert A"],
  );
  const steps = fc.array(fc.oneof(lines, fc.constantFrom("fault", "land")), { maxLength: 20 });
  const property = fc.property(steps, (all) => {
    const it = scene(runOf([story("A"), story("B"), story("C")]));
    const given = { steer: [], add: [], revise: [] };
    let isPaused = false;
    for (const [index, step] of all.entries()) {
      if (step === "fault") it.tell({ type: "faulted", reason: "No key." });
      else if (step === "land") it.land("A");
      else if (it.say(given[step] ? `${step} Note ${index}` : step) === undefined) {
        given[step]?.push(`Note ${index}`);
        if (step === "pause" || step === "resume") isPaused = step === "pause";
      }
    }
    expect({
      steer: it.run.guidance.steering.map(({ text }) => text),
      add: it.run.stories.flatMap(({ origin, title }) => (origin === "request" ? title : [])),
      revise: it.run.planning?.requests ?? [],
    }).toEqual(given);
    expect("paused" in it.run.holds).toBe(isPaused);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
