import { describe, expect, it } from "vitest";
import { loadPlan } from "../../src/plan/load.ts";
import { visibleText } from "../../src/plan/visible.ts";
import { filesOf, summary } from "./support.ts";

describe("files and folders", () => {
  it("reads a queue of plan files", async () => {
    const { plan, sources } = await loadPlan(
      "./q/",
      filesOf({
        "q/done/01.plan.md": "# One",
        "q/02.plan.md": "status: planned\ndependencies: q/01.plan.md\n\n# Two",
        "q/03-plan.md": "status: blocked\nblocked_reason: needs: a key\n\n# Three",
        "q/04.plan.md": "---\nname: Four\nstatus: pending\ndependencies:\n  - gone.plan.md\n---\nText",
        "q/README.md": "- [ ] no",
      }),
    );
    expect(summary(plan)).toEqual([
      "x 01.plan.md One",
      "02.plan.md Two < 01.plan.md",
      "03-plan.md Three (blocked)",
      "04.plan.md Four < gone.plan.md (blocked)",
    ]);
    expect(plan.stories[2].aside.reason).toBe("needs: a key");
    expect(plan.warnings).toEqual([expect.stringContaining("gone.plan.md")]);
    expect(Object.keys(sources)).toHaveLength(4);
  });

  it("lets one plan file run when its dependency is done", async () => {
    const files = filesOf({
      "q/b.plan.md": "status: planned\ndependencies: a.plan.md\n\n# B",
      "q/done/a.plan.md": "# A",
    });
    expect(summary((await loadPlan("q/b.plan.md", files)).plan)).toEqual(["b.plan.md B"]);
  });

  it("follows ralph.json's pointers, but never out of the repository", async () => {
    const tasks = ["p/a.code-task.md", "p/gone.md", "../../secret.md", "/etc/secret.md"].map((source) => ({
      title: "t",
      source,
      step: 1,
      passes: false,
    }));
    const { plan, sources } = await loadPlan(
      "p",
      filesOf({
        "p/ralph.json": JSON.stringify({ planningDir: "p", design: "p/design.md", summary: null, tasks }),
        "p/design.md": "Use one table.",
        "p/a.code-task.md": "# Task\nAdd it.\n## Acceptance Criteria\n1. It works",
        "../../secret.md": "secret",
      }),
    );
    expect(plan.overview).toContain("Use one table.");
    expect(plan.stories[0]).toMatchObject({
      description: expect.stringContaining("Add it."),
      criteria: ["It works"],
      phase: "Step 1",
    });
    expect(plan.warnings.join("\n")).toMatch(
      /gone.md, which could not be read.*secret.md is outside.*secret.md is outside/s,
    );
    expect(Object.keys(sources)).toEqual(["p/ralph.json", "p/design.md", "p/a.code-task.md"]);
  });

  it.each([
    ["s/1", { "s/1/tasks.md": "- [ ] a", "s/1/spec.md": "", "s/1/x.png": "" }, ["s/1/spec.md"]],
    ["IMPLEMENTATION_PLAN.md", { "IMPLEMENTATION_PLAN.md": "- [ ] a", "specs/a.md": "" }, ["specs/a.md"]],
    [
      "d/p.md",
      { "d/p.md": "- [ ] [a](src/a.ts#L1) [b](b%20c.md) `[c](c.md)`", "src/a.ts": "", "d/b c.md": "" },
      ["src/a.ts", "d/b c.md"],
    ],
  ])("attaches what belongs to %s", async (path, texts, targets) => {
    const { plan } = await loadPlan(path, filesOf(texts));
    expect([plan.attachments.map(({ target }) => target), plan.warnings]).toEqual([targets, []]);
  });

  it("joins a folder of checklists", async () => {
    const { plan } = await loadPlan(
      "p",
      filesOf({ "p/10.md": "- [ ] b", "p/2.md": "- [x] a", "p/notes.md": "Be brief." }),
    );
    expect([plan.overview, ...summary(plan)]).toEqual(["Be brief.", "x 2-1 a", "10-1 b"]);
  });

  it.each([
    ["../p.md", /outside the repository/],
    [".git/config", /outside/],
    ["p.md", /no such file/],
    ["src", /holds no plan/],
  ])("refuses %s", async (path, message) => {
    expect((await loadPlan(path, filesOf({ "src/a.ts": "" }))).message).toMatch(message);
  });
});

it.each([
  ["a <!-- b --> c", "a  c"],
  ["a\n\n<!-- never closed\nb", "a\n\n"],
  ["a\u200B\u202E\u{E0041}\u00AD\uFE01b", "ab"],
  ["[//]: # (hidden)\na", "\na"],
  ["[a][b]\n\n[b]: c.md", "[a][b]\n\n[b]: c.md"],
  ["`<!-- a -->`\n```\n<!-- b -->\n```", "`<!-- a -->`\n```\n<!-- b -->\n```"],
  ["👩‍💻 ⚠️", "👩‍💻 ⚠️"],
  [`${"> ".repeat(40)}a <!-- b -->`, `${"> ".repeat(40)}a `],
])("shows %j as %j", (markdown, visible) => {
  expect(visibleText(markdown)).toBe(visible);
});
