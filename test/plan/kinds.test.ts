import { describe, expect, it } from "vitest";
import { loadPlan } from "../../src/plan/load.ts";
import { readPlan } from "../../src/plan/read.ts";
import { splitOversized } from "../../src/plan/reshape.ts";
import { recorded } from "./outcomes.ts";
import { filesOf, fixture, planOf, summary } from "./support.ts";

const criteriaOf = (section) => planOf(`## US-1: Lend\n${section}`).stories[0].criteria;

describe("tasks with steps", () => {
  const { stories } = planOf(fixture("task-steps.md"));

  it("keep their steps in order, each with its code", () => {
    expect(stories[1].description).toMatch(/Step 1: Write.*Trying it.*gauge read.*Step 2: Commit.*git commit/s);
  });

  it("have only their criteria as criteria", () => {
    expect(stories.map(({ criteria }) => criteria)).toEqual([[], [], ["A dry week gives zero"]]);
  });

  it.each([
    ["Russian", "### Задача 1: a\n- [ ] Шаг 1: c\n### Задача 2: b\n- [ ] Шаг 1: c"],
    ["Chinese", "### 任务 1：a\n- [ ] 步骤 1：c\n### 任务 2：b\n- [ ] 步骤 1：c"],
    ["headings without a name for tasks", "### a\n- [ ] **Krok 1: c**\n### b\n- [ ] **Krok 1: c**"],
    ["bold titles", "**Task 1: a**\n\n- [ ] Step 1: c\n\n**Task 2: b**\n\n- [ ] Step 1: c"],
    ["a list", "- [ ] Task 1: a\n  - [ ] Step 1: c\n- [ ] Task 2: b\n  - [ ] Step 1: c"],
  ])("are found in %s", (_, text) => {
    expect(summary(planOf(text))).toEqual(["1 a", "2 b"]);
  });

  it.each([
    ["end in a commit", "- [ ] Add a test\n- [ ] Commit"],
    ["have code between them", "- [ ] Add this\n\n```\nx\n```\n\n- [ ] Run it"],
    ["stand under Steps", "**Steps:**\n- [ ] Add a test"],
  ])("may be unnumbered boxes that %s", (_, section) => {
    expect(criteriaOf(section)).toEqual([]);
  });

  it("may be the subtasks of a story with criteria", () => {
    expect(criteriaOf("### Acceptance Criteria\n1. It is lent\n### Tasks / Subtasks\n- [ ] Add a form")).toEqual([
      "It is lent",
    ]);
  });

  it("go on past a heading that a step quotes", () => {
    const text = "### Task 1: a\n- [ ] Step 1: Write\n\n## Usage\n\n- [ ] Step 2: Link\n### Task 2: b";
    expect(planOf(text).stories[0].description).toContain("Step 2: Link");
  });

  it("stay in one session however many steps they have", () => {
    const steps = Array.from({ length: 12 }, (_, at) => `- [ ] Step ${at + 1}: Go on\n`).join("");
    expect(splitOversized(planOf(`### Task 1: a\n${steps}`)).stories[0].slices).toBeUndefined();
  });

  it("win over their phases and a closing checklist", () => {
    const text = "## Phase 1\n### Task 1: a\nText\n## Phase 2\n### Task 2: b\nText\n## Last checks\n- [ ] c";
    expect(summary(planOf(text))).toEqual(["1 a", "2 b"]);
  });

  it("only group a checklist that is numbered throughout", () => {
    expect(summary(planOf("## Task 1: a\n- [ ] 1.1 c\n## Task 2: b\n- [ ] 2.1 d"))).toEqual(["1.1 c", "2.1 d"]);
  });
});

describe("phases with a box each", () => {
  const progress = "# Beds\n- [ ] Phase 1: Dig\n\n## Phase 1: Dig\n";

  it("are stories if their own boxes are checks", () => {
    expect(planOf(`${progress}### Checks\n- [ ] No stones`).stories).toMatchObject([
      { title: "Dig", criteria: ["No stones"] },
    ]);
  });

  it("are ticked with the last of their tasks", async () => {
    const text = `${progress}- [ ] Turn the soil`;
    expect(summary(planOf(text))).toEqual(["1 Turn the soil"]);
    expect(await recorded(text, ["1"])).toBe(text.replaceAll("[ ]", "[x]"));
  });
});

it("keeps an item open to which a finished part was added", () => {
  expect(summary(planOf("- [ ] 2.1 Dig\n- [ ] 2.2 Sow\n  - [x] 2.2a Buy seed"))).toEqual([
    "2.1 Dig",
    "2.2 Sow",
    "x 2.2a Buy seed",
  ]);
});

it("leaves a manual check to a person, whatever tool's name precedes it", () => {
  const text = "- [ ] Task: Write the user manual\n- [ ] Task: Tracker - User Manual Verification 'Docs'";
  expect(planOf(text).stories.map(({ aside }) => aside?.as)).toEqual([undefined, "manual"]);
});

describe("a scenario is one criterion", () => {
  it.each([
    ["as lines", "**Given** a book\n**When** it is lent\n**Then** it is out\n\n**Given** none\n\n**Then** no loan"],
    [
      "as bullets",
      "- **Given** a book\n- **When** it is lent\n- **Then** it is out\n- **Given** none\n- **Then** no loan",
    ],
    [
      "in Gherkin",
      "```gherkin\nScenario: a\n Given a book\n When it is lent\n Then it is out\n Given none\n Then no loan\n```",
    ],
  ])("%s", (_, scenarios) => {
    expect(criteriaOf(`**Acceptance Criteria:**\n\n${scenarios}`)).toEqual([
      "Given a book When it is lent Then it is out",
      "Given none Then no loan",
    ]);
  });

  it("in Spanish", () => {
    expect(criteriaOf("Dado un libro\nCuando se presta\nEntonces falta\nY se anota")).toHaveLength(1);
  });

  it("and prose is none", () => {
    expect(criteriaOf("Given the cost, we lend little.\nThen we see.")).toEqual([]);
  });
});

it.each([
  ["measures of success", "# Library\n## Success Criteria\n- Loans double\n## Features\n- Lending\n- Fines"],
  ["numbered requirements", "# Library\n- FR1: Lend\n- FR2: Return\n- FR3: Fine\n## Acceptance criteria\n- All work"],
])("takes a product's document with %s as a goal", (_, text) => {
  expect(readPlan(text, "prd.md").kind).toBe("goal");
});

describe("GSD's tasks", () => {
  const plan = planOf(fixture("gsd-PLAN.md"));

  it("have criteria", () => {
    expect(plan.stories[1].criteria).toEqual([
      "The bell rings at 1300 degrees",
      "It is silent below",
      "Heat is reported",
    ]);
  });

  it("keep their other elements as written", () => {
    expect(plan.stories[1].description).toMatch(/^<files>src\/kiln.ts.*limit < heat && the door/s);
  });

  it("are read from each file of a phase's folder", async () => {
    const files = filesOf({ "p/03-01-PLAN.md": fixture("gsd-PLAN.md"), "p/03-02-PLAN.md": fixture("gsd-PLAN.md") });
    expect((await loadPlan("p", files)).plan.stories).toHaveLength(6);
  });
});

describe("Beads", () => {
  const bead = (id, type, ...links) =>
    JSON.stringify({
      id,
      title: "Ride",
      status: "open",
      issue_type: type,
      dependencies: links.map(([type, other]) => ({ type, depends_on_id: other })),
    });

  it("gives an epic's text to the overview", () => {
    expect(planOf(fixture("beads.jsonl")).overview).toContain("Everything about times");
  });

  it.each([
    ["a comment", (text) => `// Exported on Monday\n${text}`],
    ["a code fence", (text) => `\`\`\`json\n${text}\`\`\`\n`],
  ])("reads the same with %s", (_, wrap) => {
    expect(summary(planOf(wrap(fixture("beads.jsonl"))))).toEqual(summary(planOf(fixture("beads.jsonl"))));
  });

  it("has a feature wait for its children", () => {
    const text = [bead("a", "feature"), bead("b", "task", ["parent-child", "a"])].join("\n");
    expect(summary(planOf(text))).toEqual(["a Ride < b", "b Ride"]);
  });

  it("does not have an issue wait for its own epic", () => {
    const links = [
      ["parent-child", "e"],
      ["blocks", "e"],
    ];
    const text = [bead("e", "epic"), bead("a", "task", ...links), bead("b", "task", ...links)].join("\n");
    expect(summary(planOf(text))).toEqual(["a Ride", "b Ride"]);
  });

  it("warns of a blocker that is not in the file", () => {
    expect(planOf(bead("a", "task", ["blocks", "z"])).warnings).toEqual([
      expect.stringMatching(/^plan.md:1: a is blocked by z/),
    ]);
  });

  it("is refused past the limit, though some of its lines are epics", () => {
    const text = Array.from({ length: 2100 }, (_, at) => bead(`b${at}`, at % 2 ? "task" : "epic")).join("\n");
    expect(readPlan(text, "f").message).toMatch(/more than 2,000/);
  });
});
