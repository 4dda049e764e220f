import { existsSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ISSUE_FORM, ISSUE_FORM_PATH } from "../../src/cli/init/issue-form.ts";
import { readIssue } from "../../src/plan/issue/read.ts";
import { filesOf, fixture, seeded, summary } from "./support.ts";

const REPOSITORY = "https://github.com/acme/shop";
const FILES = {
  "docs/prd.json": fixture("prd.json"),
  "specs/1/tasks.md": "- [ ] a",
  "docs/idea.md": "Make it blue.",
  "README.md": "- [ ] no",
};

function member(number, fields = {}) {
  return { number, title: `Issue title ${number}`, body: `Body ${number}`, closed: false, blockedBy: [], ...fields };
}

function read(body, { title = "Title", texts = {}, members = [], ...rest } = {}) {
  const files = filesOf({ ...FILES, ...texts });
  const linked = async (number) => members.find((each) => each.number === number);
  const issue = { title, body, repository: REPOSITORY, subIssues: [], blockedBy: [], isDiscussed: false, ...rest };
  return readIssue(issue, { files, templateFiles: files, linked });
}

async function storiesOf(body, options?) {
  const reading = await read(body, options);
  return reading.plan ? summary(reading.plan) : reading;
}

describe("an issue is a plan", () => {
  it.each([
    ["stories under headings with ids", "Intro.\n\n### US-1: A\nText\n\n### US-2: B\nText", ["US-1 A", "US-2 B"]],
    ["one such story with criteria", "Part of the epic.\n\n## Story 2.1: A\n- [ ] works", ["2.1 A"]],
    ["only a checklist", "- [ ] A\n  more on A\n- [x] B", ["1 A more on A", "x 2 B"]],
    ["only a checklist in phases", "## Fase 1\n- [ ] A\n## Fase 2\n- [ ] B", ["1 A", "2 B"]],
    ["a checklist under a heading of tasks", "It is slow.\n\n## Tasks\n- [ ] A\n- [ ] B", ["1 A", "2 B"]],
    ["the same under a bold label", "Ist langsam.\n\n**Aufgaben:**\n- [ ] A", ["1 A"]],
    ["the same in Chinese, with Windows line ends", "很慢。\r\n\r\n### 任务列表\r\n- [ ] A", ["1 A"]],
    ["a heading of tasks that ends in a colon", "It is slow.\n\n### Tasks:\n- [ ] A\n- [ ] B", ["1 A", "2 B"]],
    ["a heading of tasks after an emoji's code", "It is slow.\n\n## :memo: Tasks\n- [ ] A", ["1 A"]],
    ["ids of its own kind over criteria", "## WEB-1: A\n- [ ] works\n## WEB-2: B\n- [ ] too", ["WEB-1 A", "WEB-2 B"]],
    [
      "a story's heading over a list of tasks",
      "## Story 4\nSign in.\n## Acceptance criteria\n- [ ] Works\n## Tasks\n- [ ] A\n- [ ] B",
      ["1 A", "2 B"],
    ],
    ["GitHub's fenced task list", "Why.\n\n```[tasklist]\n### Rollout\n- [ ] A\n```\n", ["1 A"]],
    ["numbered tasks", "# Tasks: Cart\n\nNotes.\n\n## Setup\n- [ ] T001 A\n- [ ] T002 B", ["T001 A", "T002 B"]],
    [
      "a pasted plan file",
      '```json\n{"userStories":[{"id":"A","title":"B","acceptanceCriteria":["c"]}]}\n```',
      ["A B"],
    ],
  ])("with %s", async (_, body, stories) => {
    expect(await storiesOf(body)).toEqual(stories);
  });

  it("whose other checklists are background, and named", async () => {
    const { plan } = await read(
      "## Tasks\n- [ ] A\n\n## Volunteer\n- [ ] I will help\n\n## Definition of done\n- [ ] Fast",
    );
    expect(summary(plan)).toEqual(["1 A"]);
    expect(plan.overview).toMatch(/I will help.*Fast/s);
    expect(plan.warnings).toEqual([expect.stringMatching(/^issue:5: .*I will help/)]);
  });

  it("from Ralph's own form, without its empty fields", async () => {
    const body =
      "### Overview\n\nSpeed ![chart](https://example.test/a)\n\n### User stories\n\n- [ ] A\n\n### Non-goals\n\n_No response_";
    const { plan } = await read(body, { texts: { [ISSUE_FORM_PATH]: ISSUE_FORM } });
    expect(plan).toMatchObject({ title: "Title", attachments: [{ target: "https://example.test/a" }] });
    expect(summary(plan)).toEqual(["1 A"]);
    expect(plan.overview).not.toMatch(/Non-goals|No response/);
  });

  it("whose open questions park their stories", async () => {
    const { plan } = await read("Why.\n## Tasks\n- [ ] T001 A\n- [ ] T002 B\n## Open questions\n- Is T002 public?");
    expect(plan.openQuestions).toMatchObject([{ stories: ["T002"] }]);
  });
});

describe("an issue is a goal", () => {
  it.each([
    ["ticked pledges", "### Bug\n\nIt hangs.\n\n### Checks\n\n- [x] Doppelte Meldungen gesucht\n- [x] Neueste Version"],
    ["an offer to help", "### Bug\n\nIt hangs.\n\n### Contribute\n\n- [ ] I can open a pull request"],
    ["nothing but a form's boxes", "### Confirm\n\n- [ ] Read the FAQ\n\n### Details\n\n_No response_"],
    ["a choice among boxes", "**Platform**\n- [ ] Linux\n- [x] Windows\n\nIt hangs."],
    ["boxes with text right under them", "- [x] Searched\n- [ ] Tried nightly\nIt hangs."],
    ["steps as boxes", "It hangs.\n\n## To reproduce\n- [ ] Open it\n- [ ] Wait"],
    ["only criteria", "Show a total.\n\n## Acceptance criteria\n- [ ] It has tax"],
    ["a story that it cites", "This one regressed:\n\n### US-3: Receipt\nIt no longer prints."],
    ["quoted plan data", 'This fails:\n```json\n{"userStories":[{"id":"A","title":"B","passes":false}]}\n```'],
    ["only a server's reply", '{"items":[{"name":"a"}]}'],
    ["broken JSON", '{"error": "no'],
    ["plain bullets of related issues", "It hangs. Like:\n- #4\n- #5"],
    ["boxes of issues that it waits for", "Add a cart.\n\nBlocked by:\n- [ ] #4\n- [ ] #5"],
    ["one box that is an issue", "Add a cart, after this:\n- [ ] #4"],
    ["a plan that it cites", "Only the footer. From `docs/prd.json`."],
    ["a plan that it is about", "Delete docs/prd.json"],
    ["a plan and a condition", "Follow docs/prd.json but use no new packages"],
    ["another repository's plan", "https://github.com/other/repo/blob/main/docs/prd.json"],
    ["a file that is yet to be made", "Build docs/guide.md"],
    ["a README", "README.md"],
    ["error codes as headings", "Two misfire.\n### LINT-101: unused\nIt is used.\n### LINT-202: shadow\nIt is not."],
    ["dates as headings", "## 03-14: outage\nAn hour.\n## 03-15: again\nTwo."],
    ["boxes under numbered choices", "## Option 1\n- [ ] Poll\n## Option 2\n- [ ] Push"],
    ["plain tasks after one that names an issue", "## Tasks\n- #4 caused it\n- Mend the parser"],
    ["a task that is several issues", "## Tasks\n- [ ] #4 and #5\n- [ ] #6"],
    ["issues that it waits for, in Japanese", "カートを追加。\n\n## 依存\n- [ ] #4\n- [ ] #5"],
    ["a link to one line of a plan", `${REPOSITORY}/blob/main/docs/prd.json#L3`],
    ["a link to a plan whose words say more", "[Only the footer](docs/prd.json)"],
    ["a plan under a heading that says more", "## File to delete\ndocs/prd.json"],
  ])("with %s", async (_, body) => {
    expect(await read(body)).toMatchObject({ kind: "goal", text: expect.stringMatching(/^Title\n\n./) });
  });

  it("with only a title that says something", async () => {
    expect(await read("", { title: "Add a dark theme" })).toMatchObject({ kind: "goal", text: "Add a dark theme" });
  });

  it("whose planner is told which boxes could be tasks", async () => {
    const { found } = await read("Please:\n- [ ] Add A\n- [x] Add B");
    expect(found).toEqual([expect.stringMatching(/could be tasks.*Add A\n- Add B \(marked as done\)/s)]);
  });

  it("whose planner is told of a plan that it names", async () => {
    expect((await read("Do specs/1/tasks.md, in Rust")).found).toEqual([
      expect.stringContaining('"planFile":"specs/1/tasks.md"'),
    ]);
  });

  it("whose planner can read the issues that it has boxes for", async () => {
    const { found } = await read("Two things.\n- [ ] #4\n- [ ] Tidy up", { members: [member(4)] });
    expect(found.at(-1)).toMatch(/#4 \(open\): Issue title 4\n\nBody 4/);
  });

  it("whose planner can read each issue that one box names", async () => {
    const { found } = await read("- [ ] #4 and #5", { members: [member(4), member(5)] });
    expect(found.join()).toMatch(/Body 4.*Body 5/s);
  });

  it("whatever boxes stand around its prose", async () => {
    const words = fc.constantFrom("I agree", "同意します", "Tried the beta", "#7 is different", "Chrome");
    const box = fc.tuple(fc.constantFrom(" ", "x", "X"), words).map(([mark, text]) => `- [${mark}] ${text}`);
    const label = fc.constantFrom("### Checks", "**Before filing**", "## 確認", "Browser:", "");
    const list = fc
      .tuple(label, fc.uniqueArray(box, { minLength: 1, maxLength: 3 }))
      .map((parts) => parts.flat().join("\n"));
    const isNoTracker = (lists) => lists.join().split("#7").length <= 2;
    await fc.assert(
      fc.asyncProperty(fc.array(list, { maxLength: 3 }).filter(isNoTracker), fc.nat(3), async (lists, at) => {
        expect((await read(lists.toSpliced(at, 0, "It hangs on start.").join("\n\n"))).kind).toBe("goal");
      }),
      seeded,
    );
  });
});

describe("what the repository's templates wrote", () => {
  const form = `body:
  - type: checkboxes
    attributes:
      label: Tasks
      options:
        - label: An example [from the docs](https://example.test)
        - label: My own data
  - type: textarea
    attributes:
      label: Steps
`;
  const texts = {
    ".github/ISSUE_TEMPLATE/bug.yml": form,
    ".github/ISSUE_TEMPLATE/broken.yaml": "body: [",
    ".github/ISSUE_TEMPLATE/feature.md":
      "---\nname: Feature\n---\n## To do\n- [ ] First task\n- [ ] Tell the **team**\n",
  };

  it("is no task, even under a heading of tasks", async () => {
    const { kind, found } = await read("### Tasks\n\n- [ ] An older option\n- [x] My own data\n\n### Steps\n\nRun it", {
      texts,
    });
    expect(kind).toBe("goal");
    expect(found).toEqual([expect.stringMatching(/not work:\n- An older option\n- My own data$/)]);
  });

  it("is left out of a list that the author added to", async () => {
    expect(await storiesOf("## To do\n- [ ] Add A\n- [ ] tell the team", { texts })).toEqual(["1 Add A"]);
  });

  it("does not make a plan's checklist prose, and its ticks reach the agents", async () => {
    const { plan } = await read("- [ ] Add A\n\n### Tasks\n\n- [x] My own data", { texts });
    expect(summary(plan)).toEqual(["1 Add A"]);
    expect(plan.overview).toBe("Ticked in the issue's form: My own data");
  });

  it("is no criterion of a sub-issue", async () => {
    const subIssues = [member(4, { body: "## To do\n- [ ] First task\n- [ ] Add A" })];
    expect((await read("", { texts, subIssues })).plan.stories[0].criteria).toEqual(["Add A"]);
  });
});

describe("a body that only points to a plan", () => {
  it.each([
    ["docs/prd.json", "docs/prd.json"],
    ["Implement docs/prd.json", "docs/prd.json"],
    ["Please implement `./docs/prd.json`.", "docs/prd.json"],
    ["[The plan](/docs/prd.json)", "docs/prd.json"],
    [`${REPOSITORY}/blob/feature/x/docs/prd.json`, "docs/prd.json"],
    ["[prd.json](docs/prd.json)", "docs/prd.json"],
    ["### Overview\n\ndocs/prd.json", "docs/prd.json"],
    ["### Plan\n\nspecs/1/\n\n### Notes\n\n_No response_", "specs/1"],
  ])("is that plan: %j", async (body, path) => {
    expect(await read(body)).toMatchObject({ kind: "plan", path });
  });

  it("is a goal if the title names one of the plan's stories", async () => {
    const texts = { "docs/prd.md": "## US-1: Dig\n## US-2: Sow" };
    expect(await read("docs/prd.md", { title: "Build US-2.", texts })).toMatchObject({
      kind: "goal",
      found: [expect.stringContaining("names the plan docs/prd.md")],
    });
  });

  it("has a file without stories as its goal", async () => {
    expect(await read("docs/idea.md")).toMatchObject({ kind: "goal", text: "Title\n\nMake it blue." });
  });
});

describe("linked issues", () => {
  const members = [member(4), member(5, { closed: true }), member(6, { pull: { merged: false } }), member(2)];

  it.each([
    "#4",
    "acme/Shop#4",
    `${REPOSITORY}/issues/4`,
    `[Cart](${REPOSITORY}/issues/4)`,
    "#4 - the cart",
    "Issue title 4 (#4)",
  ])("%s is a story with that issue's title and body", async (item) => {
    const { plan } = await read(`- [ ] ${item}`, { members });
    expect(plan.stories).toMatchObject([
      { id: "4", issue: 4, title: "Issue title 4", description: expect.stringMatching(/^Body 4/) },
    ]);
  });

  it("make a plan beside prose, in which a closed one is done", async () => {
    expect(await storiesOf("For the release.\n\n- [ ] #4\n- [ ] #5", { members })).toEqual([
      "4 Issue title 4",
      "x 5 Issue title 5",
    ]);
  });

  it("need no boxes in a body that only lists them, and count once", async () => {
    expect(await storiesOf("- #4\n- #2\n- #4", { members })).toEqual(["4 Issue title 4", "2 Issue title 2"]);
  });

  it("are not colours that start with a zero", async () => {
    const { plan } = await read("- [ ] #004 for the text", { members });
    expect(plan.format).not.toBe("linked-issues");
    expect(plan.warnings).toEqual([]);
  });

  it("keep their numbers among other tasks", async () => {
    expect(await storiesOf("- [ ] #2\n- [ ] Tidy up", { members })).toEqual(["2 Issue title 2", "item-2 Tidy up"]);
  });

  it("do not finish a task that only mentions a closed one", async () => {
    const { plan } = await read("- [ ] Undo the workaround from #5", { members });
    expect(plan.stories).toMatchObject([{ done: false, description: expect.stringContaining("Body 5") }]);
  });

  it.each([
    ["other/repo#4", /other\/repo#4 is in another repository/],
    ["#6", /#6 is a pull request/],
    ["#99", /#99 could not be read/],
  ])("leave %s to a person, and say why", async (item, warning) => {
    const { plan } = await read(`- [ ] ${item}`, { members });
    expect(plan.stories).toMatchObject([{ aside: { as: "manual" } }]);
    expect(plan.warnings).toEqual([expect.stringMatching(warning)]);
  });
});

describe("sub-issues", () => {
  it("are stories in the order that blocks them", async () => {
    const blockedBy = [4, 99].map((number) => ({ number, closed: false }));
    const subIssues = [member(4, { closed: true }), member(5, { body: "Text<!-- hidden -->\n- [ ] c", blockedBy })];
    const { plan } = await read("", { subIssues });
    expect(summary(plan)).toEqual(["x 4 Issue title 4", "5 Issue title 5 < 4"]);
    expect(plan.stories[1]).toMatchObject({ description: "Text", criteria: ["c"] });
    expect(plan.warnings).toEqual([expect.stringContaining("#99 is outside this plan")]);
  });

  it("from a bug form have no pledge for a criterion", async () => {
    const subIssues = [member(4, { body: "### Bug\nIt hangs.\n### Help\n- [ ] I can fix it" })];
    expect((await read("", { subIssues })).plan.stories).toMatchObject([
      { criteria: [], description: expect.stringContaining("It hangs.") },
    ]);
  });
});

describe("a dependency outside the issue", () => {
  it("is a warning, and its story keeps its place in the order", async () => {
    const { plan } = await read("### Story 2.1: A\n### Story 2.2: B\nDepends on: Story 1.4");
    expect(plan.warnings).toEqual([expect.stringContaining("1.4 is outside this plan")]);
    expect(plan.stories[1]).toMatchObject({ dependsOn: [] });
    expect(plan.stories[1].declared).toBeUndefined();
  });

  it("is a warning for a goal too", async () => {
    const blockedBy = [
      { number: 3, closed: false },
      { number: 2, closed: true },
    ];
    const { warnings } = await read("Add a cart.\n\nBlocked by #9", { blockedBy });
    expect(warnings).toEqual(["#3", "#9"].map((name) => expect.stringContaining(`${name} is outside this plan`)));
  });
});

it.each([
  ["", /empty\. Write/],
  ["<!-- template -->\u200B", /empty/],
  ["Implement docs/gone-prd.md", /gone-prd.md: there is no such file/],
  ["### US-1: A\nDepends on: US-2\n### US-2: B\nDepends on: US-1", /cycle/],
  [Array.from({ length: 201 }, (_, at) => `- #${at + 1}`).join("\n"), /more than 200 linked issues/],
])("refuses a body that cannot be carried out (%#)", async (body, message) => {
  expect((await read(body)).message).toMatch(message);
});

it.each(["!", "a.", "<!--", "<?", "<![CDATA[", "<!a"])(
  "reads a line of %j at GitHub's full size quickly",
  async (unit) => {
    const before = process.cpuUsage();
    await read(`Depends on x${unit.repeat(65_000 / unit.length)}z`);
    expect(process.cpuUsage(before).user / 1000).toBeLessThan(1500);
  },
);

it("hides a comment that follows a paragraph of unclosed ones", async () => {
  const { text } = await read("Type <!-- or <? here.\n\nShown <!-- hidden --> too <!--\n<!-- hidden to the end");
  expect(text).toBe("Title\n\nType <!-- or <? here.\n\nShown  too <!--");
});

it("hides a comment across a line that only looks blank", async () => {
  expect((await read("Shown <!-- hidden\n\u00A0\ntoo --> here")).text).toBe("Title\n\nShown  here");
});

const CASES = new URL("../../../shared/cases/", import.meta.url);
const cases = existsSync(CASES) ? JSON.parse(readFileSync(new URL("expected.json", CASES), "utf8")) : {};

describe.skipIf(!existsSync(CASES))("the smallest forms of public issues", () => {
  it.each(Object.entries(cases).filter(([name]) => name.startsWith("issue-")))("%s", async (name, expected) => {
    const [body, prd] = [name, "repo/docs/prd.md"].map((path) => readFileSync(new URL(path, CASES), "utf8"));
    const { kind, plan } = await read(body, { texts: { "docs/prd.md": prd }, members: [member(12), member(13)] });
    if (kind === "goal") return expect(expected.kind ?? expected.or).toBe("goal");
    expect(plan.stories.filter(({ done }) => !done)).toHaveLength(expected.stories);
    expect(plan.stories[0].criteria).toHaveLength(expected.criteria ?? 0);
    expect(plan.warnings.join()).toContain(expected.warning ?? "");
  });
});
