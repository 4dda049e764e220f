import { readdirSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { diffPlans } from "../../src/plan/diff.ts";
import { recordDone } from "../../src/plan/record.ts";
import { groupByPhase } from "../../src/plan/reshape.ts";
import { filesOf, fixture, planOf, seeded } from "./support.ts";

const now = new Date("2027-03-04T05:06:07Z");

async function recorded(text, ids, approved?) {
  const edits = await recordDone("plan.md", filesOf({ "plan.md": text }), ids, now, approved);
  return edits[0]?.text ?? text;
}

it.each([
  [
    "prd.md",
    ["US-002", "US-003"],
    [
      ["[ ] A search", "[x] A search"],
      ["In Progress", "Done"],
    ],
  ],
  [
    "checklist.md",
    ["2"],
    [
      ["[ ] Order", "[x] Order"],
      ["[ ] The colour", "[x] The colour"],
    ],
  ],
  ["kiro.md", ["18.1"], [["[-]", "[x]"]]],
  [
    "kiro.md",
    ["18.1", "18.2"],
    [
      ["[-]", "[x]"],
      ["[ ] 18.", "[x] 18."],
    ],
  ],
  ["prd.json", ["US-000", "alerts"], [["false", "true"]]],
  [
    "taskmaster.json",
    ["2"],
    [
      ["in-progress", "done"],
      ['counter", "status": "pending', 'counter", "status": "done'],
    ],
  ],
  [
    "ralphy.yaml",
    ["2", "3"],
    [
      ["false", "true"],
      ["    description", "    completed: true\n    description"],
    ],
  ],
  ["tasks.jsonl", ["task-2-bb"], [['"open"', '"closed"']]],
  [
    "task-steps.md",
    ["2"],
    [
      ["[ ] **Step 1: Write", "[x] **Step 1: Write"],
      ["[ ] **Step 2", "[x] **Step 2"],
    ],
  ],
  ["gsd-PLAN.md", ["2"], [['<task type="auto">', '<task type="auto" status="done">']]],
  ["beads.jsonl", ["bus-5"], [["in_progress", "closed"]]],
  ["cursor.plan.md", ["map"], [["pending", "completed"]]],
  [
    "queued.plan.md",
    ["plan.md"],
    [
      ["planned", "done"],
      ["2026-01-01T00:00:00.000Z", now.toISOString()],
      ["at: none", `at: ${now.toISOString()}`],
    ],
  ],
])("in %s records %j and changes no other byte", async (name, ids, changes) => {
  const expected = changes.reduce((text, [from, to]) => text.replaceAll(from, to), fixture(name));
  const windows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  expect(await recorded(fixture(name), ids)).toBe(expected);
  expect(await recorded(windows(fixture(name)), ids)).toBe(windows(expected));
});

it.each(["## US-1: a\nText", '[{"id": "US-1", "title": "a"}]', '{"broken', "A goal"])(
  "leaves %j alone",
  async (text) => {
    expect(await recordDone("p", filesOf({ p: text }), ["US-1"], now)).toEqual([]);
  },
);

it("moves a queue's finished files to done/", async () => {
  const files = filesOf({
    "q/a.plan.md": "status: in-progress\n\n# A",
    "q/b.plan.md": "# B",
    "q/done/c.plan.md": "# C",
  });
  expect(await recordDone("q/", files, ["a.plan.md", "c.plan.md"], now)).toEqual([
    { path: "q/a.plan.md", text: null },
    { path: "q/done/a.plan.md", text: "status: done\n\n# A" },
  ]);
});

it("finds the right item after an agent has edited the list", async () => {
  const approved = planOf("- [ ] dig\n- [ ] sow\n- [ ] reap");
  expect(await recorded("- [ ] new\n- [ ] dig\n- [ ] reap", ["1", "2"], approved)).toBe(
    "- [ ] new\n- [x] dig\n- [ ] reap",
  );
});

it("ticks the members of a grouped story", async () => {
  const text = "## A\n- [ ] dig\n- [ ] sow\n";
  expect(await recorded(text, ["1-2"], groupByPhase(planOf(text)))).toBe(text.replaceAll("[ ]", "[x]"));
});

it("marks exactly the chosen stories, once, and leaves the work as it was", async () => {
  const names = readdirSync(new URL("../fixtures/plans", import.meta.url));
  const property = fc.asyncProperty(fc.constantFrom(...names), fc.nat(63), async (name, bits) => {
    const before = planOf(fixture(name));
    // That story has neither a box nor a status line.
    const ids = before.stories.map(({ id }) => id).filter((id, at) => bits & (1 << at) && id !== "US-4b");
    const text = await recorded(fixture(name), ids);
    const after = planOf(text);
    expect(after.stories.map(({ done }) => done)).toEqual(
      before.stories.map(({ id, done }) => done || ids.includes(id)),
    );
    expect(diffPlans(before, after)).toMatchObject({ added: [], removed: [], changed: [], overview: false });
    expect(await recorded(text, ids)).toBe(text);
  });
  await fc.assert(property, { ...seeded, numRuns: 120 });
});
