import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { listedCommands, listedGates } from "../../src/config/detect/listed.ts";
import { commandOf, typedCommand } from "../../src/config/detect/recipes.ts";
import { choreSubjects, hasStyle, reworded, styleOf, subjectsFor } from "../../src/report/commit-style.ts";
import { fillTemplate } from "../../src/report/template.ts";
import { prd, project } from "../support/project.ts";

const story = { id: "US-1", title: "Show the cart's total.", origin: "plan" };

describe("the style of a history", () => {
  test.each([
    [["feat(ui): add a", "fix: mend b", "chore: bump c", "Start"], "feat: show the cart's total"],
    [["net/http: Add a", "cmd: Mend b", "doc: Say c"], "cart: Show the cart's total"],
    [["[SHOP-1] Add a", "[SHOP-2] Add b", "[SHOP-3] Add c"], "[US-1] Show the cart's total"],
    [["✨ Add a", "🐛 Mend b", "♻️ Tidy c"], "✨ Show the cart's total"],
  ])("%j gives %s", (history, subject) => {
    expect(subjectsFor(story, ["packages/cart/total.js"], styleOf(history, false))[0]).toBe(subject);
  });

  test.each([[["feat: a", "fix: b"]], [["Add a", "Add b", "Add c", "fix: d"]], [["US-1: A", "US-2: B", "US-3: C"]]])(
    "%j has none",
    (history) => expect(styleOf(history, false)).toBeUndefined(),
  );

  test.each([
    ["merge", "Merge main", "chore: merge main", "Merge branch 'main'"],
    ["revert", "Revert US-1: Add a cart", "revert: revert US-1: Add a cart", "Revert US-1"],
    ["record", "Record finished stories in prd.md", "chore: record finished stories in prd.md", "Record progress"],
  ])("a %s is in it before any story is, and has a plain subject to fall back on", (kind, title, first, last) => {
    const subjects = choreSubjects(
      { stories: [], chores: [], base: { branch: "main" } },
      { kind, title },
      styleOf([], true),
    );
    expect([subjects[0], subjects.at(-1)]).toEqual([first, last]);
  });

  test("any title becomes one short line in it", () => {
    const style = styleOf([], true);
    const titles = fc.string({ maxLength: 200, size: "max" }).map((text) => `Add ${text}`);
    fc.assert(
      fc.property(titles, (title) =>
        subjectsFor({ ...story, title }, ["a"], style).every((it) => hasStyle(it, style) && it.length <= 72),
      ),
      { seed: 1 },
    );
    expect(reworded("feat(ui)!: add a", "Merge main", "chore")).toBe("chore(ui): merge main");
  });
});

test("commits follow the history, are signed off, and hold only the story's own files, formatted", async () => {
  const p = project({
    plan: prd({ A: [], B: ["A"] }),
    agent: `echo 'some text' > "$RALPH_STORY.txt"; [ $RALPH_STORY = B ] || result '{"subject": "fix(cart): round totals"}'`,
    config: { signoff: true, format: "for f in *.txt; do tr a-z A-Z <$f >tmp; mv tmp $f; done" },
    files: { "old.txt": "left alone\n" },
  });
  for (const name of ["a", "b", "c"]) p.commit({ [name]: "" }, `feat: add ${name}`);
  const { json } = await p.run();
  expect(p.subjects(json.branch)).toEqual(["fix(cart): round totals", "feat: build B"]);
  expect(p.git("log", "-1", "--format=%(trailers)", json.branch)).toBe(
    "Ralph-Story: B\nSigned-off-by: Maintainer <maintainer@example.com>",
  );
  expect(p.files(json.branch)).toEqual(["A.txt", "B.txt"]);
  expect(p.git("show", `${json.branch}:B.txt`)).toBe("SOME TEXT");
  expect(p.note("prompt-A-1")).toContain("feat: add c");
});

test("a template is filled, and its boxes are left to people", () => {
  const template =
    "\uFEFF## Type of change\r\n- [ ] Fix\r\n\r\n## What changed?\r\n<!-- Say it. -->\r\n\r\nHow was it tested\r\n---\r\n";
  const body =
    "Closes #1.\n\n### Review guide\n\n- A cart\n\n### Stories\n\n```\n# no heading\n```\n\n### Gates\n\ntest";
  expect(fillTemplate(template, body).split("\n\n")).toEqual([
    "Closes #1.",
    "## Type of change",
    "- [ ] Fix",
    "## What changed?",
    "- A cart",
    "<!-- Say it. -->",
    "How was it tested\n---",
    "test",
    "### Stories",
    "```\n# no heading\n```",
  ]);
  expect(fillTemplate("x".repeat(70_000), body)).toBe(body);
});

describe("the commands in AGENTS.md", () => {
  const guide = [
    "Never run `make test-all`.",
    "Run one file with `pytest <file>`, and deploy with `./scripts/deploy.sh test`.",
    "```sh\n$ ./scripts/test.sh --fast  # all of it\nnpm run lint -- --fix\nnpm run lint:js\nmvn test\n```",
  ].join("\n");
  const listed = listedCommands(guide);

  test("count only where they plainly check something", () => {
    expect(listed).toEqual(["npm run lint:js", "./scripts/test.sh --fast"]);
  });

  test("fill the gaps that detection leaves, once they can run", () => {
    const names = (detected, paths) => listedGates(listed, detected, paths).map(({ name }) => name);
    expect(names([], [])).toEqual(["./scripts/test.sh --fast"]);
    expect(names([{ name: "api: test" }], ["package.json"])).toEqual(["npm run lint:js"]);
  });

  test("are never taken from the run's state", () => {
    const [step] = listedGates(listed, [], []);
    expect(commandOf(step, listed)).toContain("./scripts/test.sh --fast");
    expect(commandOf({ ...step, name: "./forged.sh" }, listed)).toBeUndefined();
  });
});

test("a repository with no commit is built from an empty one, and its checkout is left alone", async () => {
  const p = project();
  rmSync(join(p.folder, ".git"), { recursive: true });
  p.git("init", "--initial-branch=main");
  expect((await p.run("--base", "trunk")).stderr).toContain("There is no branch trunk");
  const { code, json, stderr } = await p.run();
  expect([code, stderr]).toEqual([0, expect.stringContaining("main has no commit yet")]);
  expect(p.git("status", "--short", "--branch")).toBe("## No commits yet on main\n?? .github/");
  p.git("merge", json.branch);
  expect(p.git("log", "--format=%s")).toBe("A: Build A\nInitial commit");
  expect(p.git("ls-files")).toBe("A.txt");
});

test.each([
  [{ recipe: "pnpm:test", dir: "." }, "pnpm run test"],
  [{ recipe: "python:pytest", dir: "api" }, "cd ./api && PATH=.venv/bin:$PATH python3 -m pytest"],
  [{ recipe: "npm:test", dir: "my $app" }, "cd './my $app' && npm run test"],
  [{ recipe: "listed", dir: ".", name: "mvn test" }, "mvn test"],
  [{ recipe: "listed", dir: ".", name: "./forged.sh" }, undefined],
])("a prompt shows the gate %j as %s", (step, typed) => expect(typedCommand(step, ["mvn test"])).toBe(typed));
