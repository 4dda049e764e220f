import { describe, expect, test } from "vitest";
import { basisOf } from "../../src/run/plan-view.ts";
import { briefOfPlanning } from "../../src/run/planning.ts";
import { statusOf } from "../../src/run/status.ts";
import { planWith, runOf, story } from "../report/runs.ts";
import { scene } from "./scene.ts";

const proposed = () => scene(runOf([story("A"), story("B")], { approval: "always" }));
const proposedIds = ({ run }) => run.proposal.plan.stories.map(({ id }) => id);

test("a story that is taken out of the plan and put back is built", () => {
  const it = scene();
  it.block("A");
  it.edit(story("B"));
  it.edit(story("A"), story("B"));
  expect(it.states()).toEqual(["pending", "pending"]);
});

test("deleting a proposed story changes the proposal", () => {
  const it = scene();
  it.propose([story("A"), story("B"), story("C"), story("D")]);
  it.propose([story("A"), story("B"), story("C")]);
  expect(proposedIds(it)).toEqual(["A", "B", "C"]);
});

test("marking a story as skipped skips it", () => {
  const it = scene();
  it.edit(story("A", { aside: { as: "skipped" } }), story("B"));
  expect(it.states()).toEqual(["skipped", "pending"]);
});

test("the second of two edits of one plan is refused", () => {
  const it = proposed();
  const basis = basisOf(it.run);
  it.propose([story("A")], { basis });
  expect([it.propose([story("B")], { basis }), proposedIds(it)]).toEqual([
    expect.stringContaining("has changed"),
    ["A"],
  ]);
});

describe("while the planner works", () => {
  function planning(meanwhile) {
    const it = proposed();
    it.say("revise Add coupons");
    const brief = briefOfPlanning(it.run);
    const ids = it.start(undefined, { kind: "plan" });
    meanwhile(it);
    it.end(ids, { outcome: { as: "planned", plan: planWith([story("A"), story("C")]) }, brief, work: undefined });
    return it.run;
  }

  test("a further revise is owed another session", () => {
    expect(planning((it) => it.say("revise And tax")).planning.requests).toContain("And tax");
  });

  test("an edit is what the next session revises", () => {
    const { previous } = planning((it) => it.propose([story("Z")])).planning;
    expect(previous.stories.map(({ id }) => id)).toEqual(["Z"]);
  });

  test("nothing else being said, its plan is proposed", () => {
    expect(proposedIds({ run: planning(() => {}) })).toEqual(["A", "C"]);
  });
});

describe("reject", () => {
  test("ends a run that has no other plan", () => {
    const it = proposed();
    it.say("reject");
    expect(statusOf(it.run)).toBe("stopped");
  });

  test("keeps the plan in force", () => {
    const it = scene();
    it.propose([story("C")]);
    it.say("reject");
    expect([it.run.proposal, it.states()]).toEqual([undefined, ["pending", "pending"]]);
  });
});
