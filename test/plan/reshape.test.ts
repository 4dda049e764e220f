import { expect, it } from "vitest";
import { diffPlans, keepIds } from "../../src/plan/diff.ts";
import { groupByPhase, splitOversized } from "../../src/plan/reshape.ts";
import { fixture, planOf, summary } from "./support.ts";

it("joins the tiny open tasks of a phase", () => {
  const { stories } = groupByPhase(planOf(fixture("spec-kit.md")));
  expect(stories.map(({ id }) => id)).toEqual(["T001", "T002", "T003-T005-1"]);
  expect(stories[2]).toMatchObject({
    title: "Phase 2: User Story 1 - Today's tides",
    members: ["T003", "T004", "T005", "T005-1"],
    dependsOn: [],
  });
  expect(stories[2].description).toContain("src/tides.ts");
});

it("points edges at the joined story", () => {
  const plan = planOf("## A\n- [ ] T001 a\n- [ ] T002 b\n## B\n- [ ] T003 c (after T001)");
  expect(groupByPhase(plan).stories[1].dependsOn).toEqual(["T001-T002"]);
});

it("slices only a story that is clearly too big", () => {
  const criteria = (count) => Array.from({ length: count }, (_, at) => `- [ ] c${at}\n`).join("");
  const { stories } = splitOversized(planOf(`## US-1: a\n${criteria(15)}## US-2: b\n${criteria(17)}`));
  expect(stories[0].slices).toBeUndefined();
  expect(stories[1].slices.map(({ text }) => text.match(/c\d+/g).length)).toEqual([6, 6, 5]);
});

it("sees an insertion into a list as one new story", () => {
  const before = planOf("- [ ] a\n- [ ] b\n- [ ] c");
  const after = keepIds(before, planOf("- [ ] new\n- [x] a\n- [ ] b\n  - [ ] more\n"));
  expect(summary(after)).toEqual(["4 new", "x 1 a", "2 b"]);
  expect(diffPlans(before, after)).toMatchObject({ added: ["4"], removed: ["3"], changed: ["2"], overview: false });
});

it("tells a changed overview from recorded progress", () => {
  const text = fixture("prd.md");
  const edited = text.replace("In Progress", "Done").replace("Selling", "Swapping");
  expect(diffPlans(planOf(text), planOf(edited))).toMatchObject({
    added: [],
    removed: [],
    changed: [],
    overview: true,
  });
});
