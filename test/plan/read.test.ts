import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readPlan } from "../../src/plan/read.ts";
import { planFromAgent } from "../../src/plan/written.ts";
import { fixture, planOf, seeded, summary } from "./support.ts";

const readings = {
  "prd.md": [
    "prd-md",
    "x US-001 List the seeds",
    'US-002 Search by "season" < US-001',
    "US-003 Borrow a packet",
    "US-4b Return seeds < US-001,US-002,US-003",
  ],
  "checklist.md": [
    "checklist",
    "x 1 Count the broken tiles",
    "2 Order new tiles",
    "3 Oil the hinges",
    "4 Manually verify that the door shuts (manual)",
  ],
  "implementation-plan.md": [
    "impl-plan",
    "x 1.1 Create the tables",
    "1.9 Import the ledger.",
    "1.10 Export the ledger",
    "7 Print a summary",
    "3.0 Charts (skipped)",
  ],
  "spec-kit.md": [
    "speckit",
    "x T001 Create the project",
    "T002 Add the linter",
    "T003 Add the harbour model",
    "T004 Add the tide model",
    "T005 Verify that the tests of T003 fail",
    "T005-1 Add the service in `src/tides.ts` (depends on T003-T004) < T003,T004",
  ],
  "kiro.md": [
    "kiro",
    "x 17.1 Add the hive model",
    "17.2 Test the hive model (skipped)",
    "18.1 Add the form",
    "18.2 Add the list",
    "19 Checkpoint",
    "20.1 Test reminders",
  ],
  "openspec.md": ["openspec", "x 1.1 安装 `xlsx`", "1.2 添加导出按钮", "2.1 运行 `npm test`"],
  "prd.json": ["prd-json", "US-000 Load the timetable", "x page Draw the page", "alerts Warn of storms < US-000"],
  "taskmaster.json": ["taskmaster", "x 1 Scan tickets", "2 Count visitors < 1", "3 Sell online < 2 (skipped)"],
  "ralphy.yaml": ["ralphy", "x 1 Take orders", "2 Print: labels", "3 Plan the oven"],
  "tasks.jsonl": [
    "tasks-jsonl",
    "x task-1-aa Weigh parcels",
    "task-2-bb Price parcels < task-1-aa",
    "task-3-cc Track parcels (blocked)",
  ],
  "cursor.plan.md": ["cursor", "x form Add the sighting form", "map Map: one pin for each sighting"],
  "task-steps.md": ["prd-md", "x 1 Parse a reading", "2 Describe the format", "3 Add up a week"],
  "gsd-PLAN.md": ["gsd", "x 1 Keep a log", "2 Warn of heat", "3 The bell (manual)"],
  "beads.jsonl": [
    "tasks-jsonl",
    "x bus-2 Load the stops",
    "bus-3 Load the routes < bus-2",
    "bus-5 Price a trip < bus-2,bus-3",
    "bus-6 Mend a stop's name",
  ],
  "queued.plan.md": ["plan-md", "plan.md Ring the bell"],
};

describe.each(Object.entries(readings))("%s", (name, [format, ...stories]) => {
  const text = fixture(name);

  it("is recognised by its content", () => {
    expect(planOf(text).format).toBe(format);
    expect(summary(planOf(text))).toEqual(stories);
  });

  it("has no line to warn of", () => {
    expect(planOf(text).warnings.filter((warning) => warning.startsWith("plan.md:"))).toEqual([]);
  });

  it("reads the same as Windows saves it, and survives being stored", () => {
    const plan = planOf(`\uFEFF${text.replaceAll("\n", "\r\n")}`);
    expect(JSON.parse(JSON.stringify(plan))).toStrictEqual(planOf(text));
  });
});

describe("what a story carries", () => {
  it("keeps every part of a PRD", () => {
    const plan = planOf(fixture("prd.md"), "docs/prd.md");
    expect(plan.title).toBe("Seed library");
    expect(plan.overview).toMatch(/Members borrow seeds.*Selling seeds/s);
    expect(plan.overview).not.toContain("As a member");
    expect(plan.stories[1].description).toContain("# Mock screen");
    expect(plan.stories.map((story) => story.criteria).slice(1, 3)).toEqual([
      ["A month narrows the list", "A search with no match says so"],
      ["The count goes down by one"],
    ]);
    expect(plan.stories.map((story) => story.declared)).toEqual([true, true, undefined, true]);
    expect(plan.stories[2].phase).toBe("Phase 2: Loans");
    expect(plan.attachments).toEqual([{ kind: "path", target: "docs/images/shelf.png" }]);
  });

  it("ties an open question only to the stories that it names", () => {
    expect(planOf(fixture("prd.md")).openQuestions).toEqual([
      { text: "How many packets may one member hold in US-003?", options: ["Three", "No limit"], stories: ["US-003"] },
      { text: "Should there be a newsletter?", options: [], stories: [] },
    ]);
  });

  it("keeps checks, notes, slices and subtasks", () => {
    const { stories, branchName } = planOf(fixture("prd.json"));
    expect(branchName).toBe("ralph/ferry");
    expect(stories[0]).toMatchObject({
      checks: ["test -f times.csv"],
      description: "**Notes:** Times are local.",
      declared: true,
    });
    expect(stories[2].slices).toEqual([
      { id: "a", text: "Reads the forecast\n\n**Red hint:** Use a saved reply", done: true },
      { id: "b", text: "Shows a banner", done: false },
    ]);
    const tagged = planOf(fixture("taskmaster.json"));
    expect(tagged.stories[1].description).toMatch(/Reset at midnight.*Scan twice.*Add the counter/s);
    expect(tagged.warnings).toEqual([expect.stringContaining('"later" (has open tasks)')]);
  });

  it("hands a parent's own work to a child", () => {
    expect(planOf(fixture("kiro.md")).stories.at(-1).description).toContain("Send one a week");
  });

  it("cuts a long title and keeps the text", () => {
    const text = `Draw the map of the whole valley. ${"Show every path. ".repeat(40)}`.trim();
    expect(planOf(`- [ ] ${text}`).stories[0]).toMatchObject({
      title: "Draw the map of the whole valley",
      description: text,
    });
  });
});

it.each([
  ["near-miss checkboxes", "-[ ] a\n* [X] b\n+ [] c\n[x] d\n• [ ] e", ["1 a", "x 2 b", "3 c", "x 4 d", "5 e"]],
  ["links that look like boxes", "- [x](http://example.test)\n- [ ] a", ["1 a"]],
  ["an indented list", "    - [ ] a\n    - [ ] b", ["1 a", "2 b"]],
  ["examples", "<!--\n- [ ] no\n-->\n> - [ ] no\n\n~~~\n- [ ] no\n~~~\n\n    - [ ] no\n\n- [ ] a", ["1 a"]],
  ["ordered boxes", "6. [x] **a** - b\n7. [ ] c (depends on task 6)", ["x 6 a - b", "7 c (depends on task 6) < 6"]],
  ["numbers that restart", "## A\n- [ ] 1. a\n## B\n- [ ] 1. b", ["1 a", "2 b"]],
  ["an item that starts with a number", "- [ ] a\n- [ ] 2.0 notes\n- [ ] b", ["1 a", "2 2.0 notes", "3 b"]],
  ["plain items under Tasks", "Intro\n- no\n\n## Tasks\n- a\n- b", ["1 a", "2 b"]],
  ["epics", "### EP-001: e\n#### US-1 a\n#### US-QG — b\n**Depends on:** All (US-1)", ["US-1 a", "US-QG b < US-1"]],
  ["bold stories", "**US-1: a**\n- [x] c\n\n**US-2: b**\n- [ ] c", ["x US-1 a", "US-2 b"]],
  ["stories without ids", "# P\n## a\n### Critères d'acceptation\n- c\n## b\n**验收标准**：\n- c", ["1 a", "2 b"]],
  [
    "status lines",
    "#### 003-005: a\n**Status:** ✅ COMPLETED\n- [ ] c\n#### 001-001: b\n**Dependencies:** ✅ 003-005",
    ["x 003-005 a", "001-001 b < 003-005"],
  ],
  ["a list of dependencies", "## US-1: a\n## US-2: b\nDepends on:\n- US-1: not US-2", ["US-1 a", "US-2 b < US-1"]],
  ["software as a dependency", "- [ ] 1.1 a\n- [ ] 1.2 b\n  Dependencies: Python 3.11", ["1.1 a", "1.2 b"]],
  ["only criteria", "# Fix it\nText\n## Acceptance criteria\n- [ ] a\n- [ ] b", ["1 Fix it"]],
  ["a draft's front matter", "---\nstatus: draft\n---\n## US-1: a\n## US-2: b", ["US-1 a", "US-2 b"]],
  [
    "manual steps",
    "## US-1: Add a manual override\n## Manual steps\n- Buy a domain",
    ["US-1 Add a manual override", "manual-1 Buy a domain (manual)"],
  ],
  ["a bare array", '[{"description": "a", "steps": ["s"], "complete": true},]', ["x 1 a"]],
  ["fenced JSON", 'Plan:\n```json\n{\n"userStories": [{"title": "a"}]}\n```', ["1 a"]],
  ["fenced YAML", "Plan:\n```yaml\ntasks:\n- title: a\n  completed: true\n```", ["x 1 a"]],
  ["old Mac line ends", "tasks:\r- title: a\r- title: b", ["1 a", "2 b"]],
  ["edges by title", "tasks:\n- name: a, b\n- name: c\n  depends_on: ['a, b']", ["1 a, b", "2 c < 1"]],
  ["YAML ids like numbers", "tasks:\n- id: 1.1\n  title: a\n- id: 1.10\n  title: b", ["1.1 a", "1.10 b"]],
])("reads %s", (_, text, stories) => {
  expect(summary(planOf(text))).toEqual(stories);
});

it("takes phases from plain lines", () => {
  const { stories } = planOf("Phase 1: Dig\n- [ ] a\nPhase 2: Sow\n- [ ] b");
  expect(stories.map(({ title, phase, description }) => [title, phase, description])).toEqual([
    ["a", "Phase 1: Dig", ""],
    ["b", "Phase 2: Sow", ""],
  ]);
});

it.each([
  "Add dark mode",
  "[urgent] Fix the login",
  "{name} is not filled in",
  "---\ndescription: A prompt\n---\n# Plan\n1. Think",
])("takes %j as a goal", (text) => {
  expect(readPlan(text, "speckit.plan.md")).toEqual({ kind: "goal", text });
});

it.each([
  ["nothing", " \n", /^f: the plan is empty/],
  ["a duplicate id", "## US-1: a\n## US-1: b", /^f:2: .*US-1 is already used on line 1\. Give/],
  [
    "an unknown dependency",
    "## US-1: a\n## US-2: b\nDepends on: US-11",
    /^f:3: .*unknown story US-11.*nearest id is US-1/,
  ],
  [
    "a cycle",
    '[{"id":"a","title":"t",\n"dependsOn":["b"]},{"id":"b","title":"t","dependsOn":["a"]}]',
    /^f:2: .*a → b → a\. Remove/,
  ],
  ["a story that needs itself", "## US-1: a\nDepends on: US-1", /cycle: US-1 → US-1/],
  ["broken JSON", '{\n"tasks": [\n{"title": "a"}\n{"title": "b"}]}', /^f:4: this is not valid JSON.*missing comma/],
  ["broken JSON lines", '{"title":"a"}\n{"title":}', /^f:2: this is not valid JSON/],
  ["broken YAML", "tasks:\n  - title: a\n  - title: b: c", /^f:3: this is not valid YAML/],
  ["other JSON", '{"name": "a"}', /no stories\. Add/],
  ["a story with no words", '{"tasks": [\n{"id": 4}]}', /^f:2: story 4 has no title/],
  ["a bad status", "status: maybe\ndependencies: none\n\n# a", /^f:1: "maybe" is not a status/],
  ["UTF-16", "-\0 \0[\0", /UTF-8/],
  ["too many bytes", "é".repeat(2_700_000), /more than 5 MB/],
  ["too many stories", JSON.stringify(Array(2001).fill({ title: "a" })), /more than 2,000 stories/],
  ["too many lines", "a\n".repeat(100_001), /more than 100,000 lines/],
  ["deep JSON", `{"a":${"[".repeat(9999)}`, /nested more than 32/],
  ["a deep list", Array.from({ length: 40 }, (_, at) => `${"  ".repeat(at)}- [ ] a`).join("\n"), /^f:33: .*nested/],
  ["YAML that contains itself", "tasks:\n- title: a\n  more: &x [*x]", /nested/],
])("refuses %s", (_, text, message) => {
  expect(readPlan(text, "f").message).toMatch(message);
});

describe("a written plan", () => {
  it("starts open, whatever the agent says", () => {
    const userStories = [
      { id: "a", title: "A", acceptanceCriteria: ["c"], passes: true },
      { id: "b", title: "B", depends_on: ["a"] },
    ];
    const { plan } = planFromAgent({ status: "done", title: "T", overview: "O", userStories });
    expect([plan.title, plan.overview, ...summary(plan)]).toEqual(["T", "O", "a A", "b B < a"]);
    expect(planFromAgent({ stories: [{ title: "A" }] }).plan.title).toBe("");
  });

  it.each([[null], ["text"], [{}], [[]], [{ stories: [{ title: "a", dependsOn: ["z"] }] }]])(
    "is refused as %j",
    (json) => {
      expect(planFromAgent(json).kind).toBe("invalid");
    },
  );
});

describe("properties", () => {
  it("finds the same stories however a long PRD is typed", () => {
    const section = fc.record({ ticks: fc.array(fc.boolean(), { maxLength: 4 }), fence: fc.nat(70) });
    const style = fc.tuple(
      fc.constantFrom("-", "*", "+", "1."),
      fc.integer({ min: 1, max: 6 }),
      fc.constantFrom("\n", "\r\n", "\r", "\n\n"),
    );
    const property = fc.property(
      fc.array(section, { minLength: 1, maxLength: 8 }),
      style,
      (sections, [bullet, level, newline]) => {
        const lines = sections.flatMap(({ ticks, fence }, at) => [
          `${"#".repeat(level)} US-${at}: Title`,
          ...["```", ...Array(fence).fill("## US-99: no"), "```"],
          ...ticks.map((tick) => `${bullet} [${tick ? "X" : " "}] criterion`),
        ]);
        expect(
          planOf(lines.join(newline)).stories.map((story) => [story.id, story.criteria.length, story.done]),
        ).toEqual(
          sections.map(({ ticks }, at) => [`US-${at}`, ticks.length, ticks.length > 0 && ticks.every(Boolean)]),
        );
      },
    );
    fc.assert(property, seeded);
  });

  it("gives a sound plan, a goal or a message for any damaged file", () => {
    const damage = fc.tuple(
      fc.constantFrom(...Object.keys(readings)),
      fc.nat(900),
      fc.nat(60),
      fc.string({ maxLength: 4 }),
    );
    const property = fc.property(damage, ([name, at, length, insert]) => {
      const text = fixture(name);
      const reading = readPlan(
        text.slice(0, at % text.length) + insert + text.slice((at % text.length) + length),
        name,
      );
      if (reading.kind === "invalid") expect(reading.message.startsWith(name)).toBe(true);
      const ids = reading.plan?.stories.map((story) => story.title && story.id) ?? [];
      expect(new Set(ids.filter(Boolean)).size).toBe(ids.length);
    });
    fc.assert(property, { ...seeded, numRuns: 300 });
  });
});
