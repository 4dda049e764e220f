import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { warnedLines } from "./outcomes.ts";
import { planOf, seeded, summary } from "./support.ts";

describe("loose typing loses no story:", () => {
  it.each([
    ["a dash in an id", "## US-1: Dig\n## US–2: Sow"],
    ["no space after the marks", "## US-1: Dig\n##US-2: Sow"],
    ["a deeper heading", "## US-1: Dig\n### US-2: Sow"],
    ["a shallower heading", "### US-1: Dig\n## US-2: Sow"],
    ["lower case and code marks", "## us-1: Dig\n## `US-2`: Sow"],
    ["colour codes", "## \u001B[4mUS-1\u001B[0m: Dig\n\u001B[1m## US-2: Sow"],
    ["a fence that quotes another", "## US-1: Dig\n```md\n```sh\nls\n```\n```\n## US-2: Sow"],
  ])("%s", (_, text) => {
    expect(summary(planOf(text))).toEqual(["US-1 Dig", "US-2 Sow"]);
    expect(warnedLines(text)).toEqual([]);
  });

  it("a dash in a dependency", () => {
    expect(planOf("## US-1: Dig\n## US-2: Sow\nDepends on: US–1").stories[1].dependsOn).toEqual(["US-1"]);
  });

  it("whichever fence is left open, and that fence is named", () => {
    const languages = fc.array(fc.constantFrom("", "sh"), { minLength: 1, maxLength: 5 });
    const property = fc.property(languages, fc.nat(), (fences, pick) => {
      const open = pick % fences.length;
      const text = fences
        .map((language, at) => `## US-${at}: Sow\n\`\`\`${language}\n# sow\n${at === open ? "" : "```"}\n`)
        .join("\n");
      expect(planOf(text).stories).toHaveLength(fences.length);
      expect(warnedLines(text)).toEqual([open * 5 + 2]);
    });
    fc.assert(property, seeded);
  });
});

it.each(["<pre>\n[x] Old\n\n- [ ] Older\n</pre>", "<code>\n- [ ] Old\n</code>"])("finds no task in %j", (block) => {
  expect(summary(planOf(`${block}\n- [ ] Sow`))).toEqual(["1 Sow"]);
});

describe("a warning names the line of", () => {
  it.each([
    ["a story in bold among headings", "## US-1: Dig\n\n**US-2: Sow**", 3],
    ["a story with no heading", "## US-1: Dig\n## US-2: Sow\n\nUS-3: Reap", 4],
    ["a story that is indented into code", "## US-1: Dig\n\n    ## US-2: Sow", 3],
    ["a misspelt heading", "## Task 1: Dig\n## Taks 2: Sow\nThinly.\n## Task 3: Reap", 2],
    ["a section with criteria and no id", "## US-1: Dig\n## Sow\nAcceptance criteria:\n- Rows", 2],
    ["a story with criteria over its parts", "## US-1: Dig\nAcceptance criteria:\n- Deep\n### US-1a: Edge", 1],
    ["tasks beside stories", "## US-1: Dig\n## Task 2: Sow", 2],
    ["a phase without tasks", "## Phase 1: Dig\n- [ ] Turn\n## Phase 2: Sow\nThinly.", 3],
    ["boxes outside every story", "## US-1: Dig\n## Also\n- [ ] Sow\n- [ ] Reap", 3],
    ["an item without a box", "- [ ] Dig\n- Sow\n- [ ] Reap", 2],
    ["an unknown box", "- [ ] Dig\n\n## Later\n- ☐ Sow", 4],
    ["a row cut off from its table", "| ID | Task |\n|-|-|\n| T1 | Dig |\n\n| T2 | Sow |", 5],
    ["a comment that is never closed", "- [ ] Dig\n\n<!-- soon\n- [ ] Sow", 3],
    ["an open item whose only part is done", "- [ ] 1 Beds\n- [ ] 2. Dig\n  - [x] 2.1 Edge\n- [ ] 3. Sow", 2],
    ["a second list in JSON", '{"stories": ["Dig"],\n"backlog": [{"title": "Sow", "passes": false}]}', 2],
    [
      "an epic with no issues",
      '{"id":"a","title":"Dig","issue_type":"task"}\n{"id":"b","title":"Sow","issue_type":"epic"}',
      2,
    ],
  ])("%s", (_, text, line) => {
    expect(warnedLines(text)).toEqual([line]);
  });

  it("every story that is not read, however its name is typed", () => {
    const name = fc.tuple(
      fc.constantFrom("## ", "##", "####### ", "#### ", "- ", "**", "", "> ## ", "## 🌱 "),
      fc.constantFrom("US-", "us ", "US - ", "US—", "US_", "US #", "ＵＳ-", "U\u200BS-"),
      fc.constantFrom(": ", " - ", ". "),
    );
    const property = fc.property(name, ([lead, label, joint]) => {
      const text = `## US-1: Dig\n\n${lead}${label}2${joint}Sow\n\n## US-3: Reap`;
      expect(planOf(text).stories.length + warnedLines(text).length).toBe(3);
    });
    fc.assert(property, { ...seeded, numRuns: 200 });
  });
});

it("lists the lines past the twentieth in one warning", () => {
  const { warnings } = planOf(`## US-0: Dig\n${Array.from({ length: 22 }, (_, at) => `\nUS-${at + 1}: Sow`).join("")}`);
  expect(warnings.slice(20)).toEqual(["plan.md: also check lines 23, 24."]);
});

it.each([
  ["mentions of stories", "## US-1: Dig\n## US-2: Sow\n## Order\n- US-1: first\n\nUS-9 was given up."],
  ["boxes that are not tasks", "## US-1: Dig\n## Definition of done\n- [ ] Tidy\n## Non-goals\n- [ ] Paths"],
  ["parents", "- [ ] 1. Beds\n  - [ ] 1.1 Dig\n  - [ ] 1.2 Sow"],
])("says nothing of %s", (_, text) => {
  expect(warnedLines(text)).toEqual([]);
});

it.each(["Tasks:", "Tareas:", "Aufgaben:", "Tâches :"])("takes the heading %j for no task with a letter", (heading) => {
  expect(summary(planOf(`# Garden\n## ${heading}\n- [ ] Dig\n- [ ] Sow`))).toEqual(["1 Dig", "2 Sow"]);
});

describe("a section without checkboxes, beside some that have them,", () => {
  it("is named if it is one of their numbered steps", () => {
    expect(warnedLines("# Bed\n## 1. Dig\n- [ ] Deep\n## 2. Sow\nIn rows.\n## 3. Water\n- [ ] Daily")).toEqual([4]);
  });

  it("is named if the plan is mostly plain lists", () => {
    const text = "# Bed\n## Soil\n- Dig\n- Rake\n- Feed\n## Seed\n- Sow\n- Cover\n## Later fixes\n- [x] Mend the gate";
    expect(warnedLines(text)).toEqual([2, 6]);
  });

  it("is named if it lists tasks", () => {
    expect(warnedLines("# Bed\n## Tasks\n1. Dig\n2. Sow\n## Handover\n- [ ] Return the spade")).toEqual([2]);
  });

  it("is not named if it is a chapter beside the one that lists the tasks", () => {
    const text = "# Bed\n## 1. Aims\n- Kale\n- Leeks\n- Peas\n- Beans\n- Chard\n## 2. Tasks\n- [ ] Dig";
    expect(warnedLines(text)).toEqual([]);
  });
});

describe("a heading over several stories is named,", () => {
  it.each([
    ["by their wishes", "> As a cook, I want kale.\n\n> As a guest, I want peas."],
    ["by their criteria", "1. Kale\n   - Akzeptanzkriterien: grün\n2. Erbsen\n   - Akzeptanzkriterien: rund"],
  ])("%s", (_, group) => {
    expect(
      warnedLines(`# Bed\n## User stories\n### Kitchen\n${group}\n### Shed\nAs a digger, I want a spade.`),
    ).toEqual([3]);
  });
});
