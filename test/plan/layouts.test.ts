import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { loadPlan } from "../../src/plan/load.ts";
import { readPlan } from "../../src/plan/read.ts";
import { recordDone } from "../../src/plan/record.ts";
import { recorded } from "./outcomes.ts";
import { filesOf, planOf, seeded, summary } from "./support.ts";

const table = `# Seeds

| ID | Task | Status | Depends on | Done when | Notes |
|----|:-----|--------|------------|-----------|-------|
| T1 | List the seeds | ✅ Complete | — | | |
| T2 | Search by \`a \\| b\` | \`todo\` | T1 | Finds a<br>Finds b | Use the index |
| T3 | Lend | Blocked (legal) | T1, T2 | | |

**Exit criteria:**
- [ ] All green
`;

describe("tasks in a table", () => {
  it("are stories, with the other columns as their text", () => {
    const plan = planOf(table);
    expect(summary(plan)).toEqual(["x T1 List the seeds", "T2 Search by `a | b` < T1", "T3 Lend < T1,T2 (blocked)"]);
    expect(plan.stories[1].criteria).toEqual(["Finds a", "Finds b"]);
    expect(plan.stories[1].description).toContain("**Notes:** Use the index");
    expect(plan.overview).toBe("**Exit criteria:**\n- [ ] All green");
  });

  it("are recorded in their status cell", async () => {
    expect(await recorded(table, ["T2"])).toBe(table.replace("`todo`", "`done`"));
  });

  it("read back as recorded, whatever the cells and line ends", async () => {
    const cells = fc.array(
      fc.tuple(fc.constantFrom("", " ", " [ ] ", "⬜", " TODO ", " **In progress** "), fc.boolean()),
      {
        minLength: 1,
      },
    );
    await fc.assert(
      fc.asyncProperty(cells, fc.constantFrom("\n", "\r\n"), async (rows, end) => {
        const text = ["| # | Task | Status |", "|-|-|-|", ...rows.map(([cell], at) => `| ${at + 1} | Sow |${cell}|`)];
        const ids = rows.flatMap(([, done], at) => (done ? String(at + 1) : []));
        const { stories } = planOf(await recorded(text.join(end), ids));
        expect(stories.map(({ done }) => done)).toEqual(rows.map(([, done]) => done));
      }),
      seeded,
    );
  });

  it("give their progress to sections of the same id", async () => {
    const some = `${table}\n## T1: List\n- [ ] All of them\n\n## T2: Search\n\nBy name.\n`;
    expect(planOf(some).stories).toHaveLength(3);
    const text = `${some}\n## T3: Lend\n`;
    expect(summary(planOf(text))).toEqual(["x T1 List", "T2 Search < T1", "T3 Lend < T1,T2 (blocked)"]);
    expect(await recorded(text, ["T2"])).toBe(text.replace("`todo`", "`done`"));
  });

  it.each([
    "| Task | Command |\n|-|-|\n| Build | make |",
    "| ID | Name | Status |\n|-|-|-|\n| 7 | web | failed |",
    "```\n| ID | Task |\n|-|-|\n| 1 | Sow |\n```",
  ])("are not found in %j", (other) => {
    expect(readPlan(`Speed this up.\n\n${other}\n`, "plan.md").kind).toBe("goal");
  });
});

describe("phases without checkboxes", () => {
  const phases =
    "## Phase 1 - Store ✅ COMPLETE\n- Add a table\n- Fill it\n\n## Phase 2: Search\n### 2.1 Index\nBy name.\n### 2.2 Page\nA form.\n";

  it("are stories, or their numbered sections are", () => {
    const plan = planOf(`# Seeds\n\n${phases}\n## Before release\n- [ ] Tests pass\n`);
    expect(summary(plan)).toEqual(["x 1 Store", "2.1 Index", "2.2 Page"]);
    expect(plan.overview).toContain("Tests pass");
  });

  it("are only a roadmap in a longer PRD, and steps only a story in a bug report", () => {
    expect(readPlan(`# Seeds\n\n${"A need.\n\n".repeat(12)}${phases}`, "prd.md").kind).toBe("goal");
    expect(readPlan("# Crash\n\n## Step 1\nOpen it.\n\n## Step 2\nClick.\n", "bug.md").kind).toBe("goal");
  });
});

it("reads fields that share a line or stand in a quote", async () => {
  const text =
    "## US-1: List\n> **Status:** Done\n\n## US-2: Lend\n**Size:** S | **Depends on:** US-1 | **Status:** Open\n";
  expect(summary(planOf(text))).toEqual(["x US-1 List", "US-2 Lend < US-1"]);
  expect(await recorded(text, ["US-2"])).toBe(text.replace("Open", "Done"));
});

it("keeps the ids in a folder with one story a file", async () => {
  const files = filesOf({ "s/a.md": "# US-1: List\n", "s/b.md": "# US-2: Lend\n\nDepends on: US-1\n" });
  expect(summary((await loadPlan("s", files)).plan)).toEqual(["US-1 List", "US-2 Lend < US-1"]);
});

it("reads tasks that are nested in phases", () => {
  const phases = [
    { name: "Store", goal: "Keep seeds", tasks: [{ id: "A", title: "List", passes: true }] },
    { name: "Loans", tasks: [{ id: "B", title: "Lend", passes: false, blocked: true }] },
  ];
  const plan = planOf(JSON.stringify({ phases }));
  expect(summary(plan)).toEqual(["x A List", "B Lend (blocked)"]);
  expect(plan.stories.map(({ phase }) => phase)).toEqual(["Store", "Loans"]);
  expect(plan.overview).toContain("Keep seeds");
});

it("reads and records Taskmaster's current tag", async () => {
  const path = ".taskmaster/tasks/tasks.json";
  const tag = (title, status) => ({ tasks: [{ id: 1, title, status }] });
  const tasks = (status) => JSON.stringify({ master: tag("List", "pending"), loans: tag("Lend", status) });
  const files = filesOf({ [path]: tasks("pending"), ".taskmaster/state.json": '{"currentTag": "loans"}' });
  expect(summary((await loadPlan(".taskmaster", files)).plan)).toEqual(["1 Lend"]);
  expect(await recordDone(path, files, ["1"], new Date(0))).toEqual([{ path, text: tasks("done") }]);
});
