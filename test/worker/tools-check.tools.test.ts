import { expect, test } from "vitest";
import { answer, claim, put, withReviewer } from "../support/claims.ts";
import { project } from "../support/project.ts";
import { RUNNERS } from "../support/runners.ts";

const { files, codePath, testPath, code, tests, cite } = RUNNERS["node:test"];
const CHECK = 'ralph tools check > "$NOTES/said"; echo $? > "$NOTES/status"';
const GIVE_UP = answer({ status: "blocked", summary: "Enough" });

/** What the check says of an agent's work. The session then gives up, so that nothing else runs. */
async function checked(work, config = {}) {
  const p = project({
    files,
    config: { gates: { test: "npm test" }, setup: false, ...config },
    agent: `${work}\n${CHECK}\n${GIVE_UP}`,
  });
  await p.run();
  return { status: Number(p.note("status")), said: p.note("said") };
}

test.each([
  ["a result that is no JSON", "write; result '{'", "The result file could not be read"],
  ["evidence without a test or a command", `write; ${claim({ tset: "a" })}`, "evidence.0: needs"],
  [
    "evidence for a criterion that does not exist",
    `write; ${claim({ command: "test -e A.txt" }, { command: "test -e B" })}`,
    "criterion 2, but the last one is 1",
  ],
  ["evidence that matches no test", `write; ${claim({ test: cite("multiplies") })}`, "No test that ran matches"],
  ["a failing gate", put(codePath, code("0")), "test fails:"],
  [
    "an undeclared changed check",
    `${put(codePath, code("a - b"))}; ${put(testPath, tests({ adds: [1, 2, -1] }))}`,
    `not declared: ${testPath}`,
  ],
  ["a file named after the result's variable", "write; echo {} > '$RALPH_RESULT'", "would be left out"],
  ["a source file that is ignored", `write; echo lib >> .gitignore; ${put("lib/money.js", "exports.a = 1;")}`, "lib/"],
  ["a claim of done with nothing changed", answer({}), "nothing is changed"],
])("the check objects to %s", async (_, work, objection) => {
  expect(await checked(work)).toEqual({ status: 1, said: expect.stringContaining(objection) });
});

test("it has no objection to committed work with a declared change, even where a person will be asked", async () => {
  const changedChecks = [{ path: testPath, why: "It subtracts now" }];
  const work = `${put(codePath, code("a - b"))}; ${put(testPath, tests({ adds: [1, 2, -1] }))}; git commit -qam Subtract
    ${answer({ changedChecks, evidence: [{ criterion: 1, test: cite("adds") }] })}`;
  expect(await checked(work)).toEqual({
    status: 0,
    said: "Ralph has no objection.\n\nNote: These gates passed: test.\n",
  });
});

test("it sees an edit that keeps a file's size, made in the second in which git last read it", async () => {
  const work = `touch ${codePath}; git add ${codePath}; ${put(codePath, code("a - b"))}; sleep 1`;
  expect(await checked(work)).toEqual({ status: 1, said: expect.stringContaining("test fails:") });
});

test("it tells the agent of a gate that failed before the story", async () => {
  const p = project({
    config: { gates: { test: "false" } },
    agent: `write; await asked; ${CHECK}; ${GIVE_UP}`,
  });
  const { ended } = p.start("run", p.planPath);
  await p.until(async () => (await p.ralph("status")).stdout.includes("already fails"));
  p.mark("asked");
  await ended;
  expect(p.note("said")).toContain("test fails, as it does without your change.");
});

test("it notes a protected file, which would keep the story waiting", async () => {
  const { said } = await checked("write", { protect: ["A.txt"] });
  expect(said).toContain("A.txt is protected, so a person must allow its change.");
});

test("it notes a criterion that would not be proven", async () => {
  expect(await checked(`write; ${claim({ test: cite("adds") })}`)).toEqual({
    status: 0,
    said: expect.stringContaining("Criterion 1 holds: its evidence passes, but did not fail without your change"),
  });
});

test("it leaves the agent's files and index as they are", async () => {
  const state = (name) => `git status --porcelain > "$NOTES/${name}"`;
  const p = project({ agent: `write; ${state("before")}; ${CHECK}; ${state("after")}` });
  await p.run();
  expect(p.note("after")).toBe(p.note("before"));
});

test("it tells a reviewer which rulings are missing", async () => {
  const p = project({
    config: { review: true },
    agent: withReviewer(`${answer({ findings: [] })}; ${CHECK}`, "write"),
  });
  await p.run();
  expect(p.note("said")).toContain('"rulings" has no entry for A.');
});
