import { describe, expect, test } from "vitest";
import { isReplaced } from "../../src/commands/start.ts";
import { planWith, runOf, story } from "../report/runs.ts";
import { scene } from "../run/scene.ts";

const fault = (it) => it.tell({ type: "faulted", reason: "No key." });

test.each([
  ["that failed", "the config", true, [fault]],
  ["that failed", "the base", true, [fault]],
  ["that failed", "nothing", false, [fault]],
  ["that was only stopped", "the base", false, [(it) => it.say("stop")]],
  ["that failed after it was steered", "the base", false, [(it) => it.say("steer Use tabs"), fault]],
  ["that failed after a landing", "the config", false, [(it) => it.land("A"), fault]],
])("a run %s, when %s has changed, is replaced: %s", async (_, changed, isExpected, steps) => {
  const it = scene();
  for (const step of steps) step(it);
  const changes = {
    isConfigChanged: async () => changed === "the config",
    hasBaseMoved: async () => changed === "the base",
  };
  expect(await isReplaced(it.run, changes)).toBe(isExpected);
});

describe("continuing with yolo", () => {
  function continued(run, more = {}) {
    const it = scene(run);
    expect(it.tell({ type: "continued", by: "maintainer", yolo: true, ...more })).toBeUndefined();
    return it;
  }
  const edit = { plan: planWith([story("A"), story("B")]), prd: "Edited" };

  test("adopts the plan that waits", () => {
    expect(continued(runOf([story("A")], { approval: "always" })).states()).toEqual(["pending"]);
  });

  test("adopts an edited file, whose new story can be selected", () => {
    const local = { ...runOf([story("A")]), issue: undefined };
    expect(continued(local, { ...edit, selection: { only: ["B"] } }).states()).toEqual(["deferred", "pending"]);
  });

  test("leaves an edited issue to be approved", () => {
    expect(continued(runOf([story("A")]), edit).run.proposal.why).toBe("edited");
  });
});

describe("a run that takes another's place", () => {
  function successor(last, config = {}) {
    return scene(runOf([story("A"), story("B"), story("C")], config, { predecessor: last.run }));
  }

  function mergedInPart() {
    const it = scene(runOf([story("A"), story("B"), story("C")]));
    it.land("A");
    for (const line of ["skip B", "add Export to CSV", "steer Use tabs"]) it.say(line);
    it.end(it.start("C"), { outcome: { as: "asked", questions: [{ text: "Which database?", options: [] }] } });
    it.say("answer SQLite");
    it.tell({ type: "pullClosed", merged: true });
    return it;
  }

  test("builds what was still wanted, and nothing that was merged or skipped", () => {
    expect(successor(mergedInPart()).states()).toEqual(["marked", "skipped", "pending", "pending"]);
  });

  test("keeps the guidance and the answers", () => {
    expect(successor(mergedInPart()).run).toMatchObject({
      guidance: { steering: [{ text: "Use tabs" }] },
      questions: [{ text: "Which database?", answer: { text: "SQLite" } }],
    });
  });

  test("builds nothing before its plan is approved", () => {
    const it = successor(mergedInPart(), { approval: "always" });
    expect(it.states()).toEqual([]);
    it.say("approve");
    expect(it.states()).toEqual(["marked", "skipped", "pending", "pending"]);
  });
});
