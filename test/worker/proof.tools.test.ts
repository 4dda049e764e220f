import { describe, expect, test } from "vitest";
import { answer, claim, oneStory, put, standings, withReviewer } from "../support/claims.ts";
import { prd, project } from "../support/project.ts";

const HEAD =
  'const assert = require("node:assert"); const { test } = require("node:test"); const sum = require("./sum.js");';
const files = {
  "package.json": '{"scripts":{"test":"node --test"}}',
  "sum.js": "module.exports = (a, b) => a + b;\n",
  "sum.test.js": `${HEAD}\ntest("adds", () => { assert.equal(sum(1, 2), 3); });\n`,
};
const once = { limits: { attempts: 1 }, setup: false };
const STUB = put("stub.js", "exports.todo = () => {};");

describe("a stub", () => {
  test("is proven by nothing that passed before it, and the review is told so", async () => {
    const evidence = [
      { command: "test -f package.json" },
      { command: "npm test" },
      { test: "sum.test.js::adds" },
      { command: "node verify.js" },
    ];
    const p = project({
      files,
      plan: oneStory({ acceptanceCriteria: ["one", "two", "three", "four"] }),
      config: { ...once, gates: undefined, review: true },
      agent: withReviewer(answer({ findings: [] }), `${STUB}; touch verify.js; ${claim(...evidence)}`),
    });
    expect(standings((await p.run()).json)).toEqual(["holds", "holds", "holds", "holds"]);
    expect(p.note("prompt-review-1")).toContain("criterion 3 passes, but was not seen to fail without the story");
  });

  test.each([
    ["a pipe that hides a failure", "node missing.test.js | tail", "before the end of its pipe fails"],
    ["a runner that runs no test", "node --test stub.js", "It ran no test."],
  ])("with %s as its evidence is not done", async (_, command, cause) => {
    const p = project({
      files,
      config: { setup: false, limits: { attempts: 2 } },
      agent: `${STUB}; ${claim({ command })}`,
    });
    expect((await p.run()).statuses).toEqual({ A: "blocked" });
    expect(p.note("prompt-A-2")).toContain(cause);
  });
});

test("a pipe proves a criterion when its last command tells the difference", async () => {
  const agent = `${put("cli.js", 'console.log("usage"); process.exit(2);')}; ${claim({ command: "node cli.js --bad | grep -q usage" })}`;
  expect(standings((await project({ config: once, agent }).run()).json)).toEqual(["proven"]);
});

describe("what a gate writes", () => {
  const build = (into) => ({ ...once, gates: { build: `mkdir -p out; cp source.txt ${into}` } });
  const sources = { "source.txt": "old\n", "made.txt": "old\n", ".gitignore": "out\n" };
  const agent = (path) => `echo new > source.txt; ${claim({ command: `grep -q new ${path}` })}`;

  test.each(["made.txt", "unlisted.txt"])("to %s, which the commit should hold, is no evidence", async (path) => {
    const { json } = await project({ files: sources, config: build(path), agent: agent(path) }).run();
    expect(json.stories[0]).toMatchObject({ status: "blocked", criteria: [{ standing: "failed" }] });
  });

  test("to an ignored folder is, and is built without the story too", async () => {
    const evidence = claim({ command: "grep -q new out/made.txt" }, { command: "test -f out/made.txt" });
    const p = project({
      files: sources,
      plan: oneStory({ acceptanceCriteria: ["It is new", "It is built"] }),
      config: build("out/made.txt"),
      agent: `echo new > source.txt; ${evidence}`,
    });
    expect(standings((await p.run()).json)).toEqual(["proven", "holds"]);
  });
});

describe("evidence", () => {
  test("that matches no test goes to repair, and the right test proves the criterion", async () => {
    const agent = `
      echo 'module.exports = (a, b = 0) => a + b;' > sum.js
      ${put("one.test.js", `${HEAD} test("Sum::of takes one (or two)", () => { assert.equal(sum(4), 4); });`)}
      if [ $N = 1 ]; then ${claim({ test: "one.test.js::takes three" })}
      else ${claim({ test: "one.test.js::Sum::of takes one (or two)" })}; fi`;
    const p = project({ files, agent, config: { setup: false } });
    const { json } = await p.run();
    expect(p.note("prompt-A-2")).toMatch(/Criterion 1 of A is not proven: A works\nNo test that ran matches/);
    expect(json.stories[0]).toMatchObject({ status: "done", criteria: [{ standing: "proven" }], newTests: "fail" });
  });

  test("runs without gates, a shared command once on each side, and one that cannot fail not at all", async () => {
    const command = 'echo ran >> "$NOTES/ran"; test -e A.txt';
    const p = project({
      plan: oneStory({ acceptanceCriteria: ["one", "two", "three"], testCommand: command }),
      config: { gates: false },
      agent: `write; ${claim({ command }, { command: "echo fine" })}`,
    });
    expect(standings((await p.run()).json)).toEqual(["proven", "unchecked", "unchecked"]);
    expect(p.note("ran")).toBe("ran\nran\n");
  });

  test("that failed cannot be dodged with evidence that proves nothing", async () => {
    const agent = `write; if [ $N = 1 ]; then ${claim({ test: "gone.test.js" })}; else ${claim({ command: "true" })}; fi`;
    const { json } = await project({ agent, config: { limits: { attempts: 2 } } }).run();
    expect(json.stories[0]).toMatchObject({
      reason: "Its proof failed: A criterion 1.",
      criteria: [{ standing: "failed" }],
    });
  });

  test("is run on the story's own commit, so a later story cannot meet it", async () => {
    const agent = `write; [ $RALPH_STORY = B ] || ${claim({ command: "test -e B.txt" })}`;
    const hold = '[ -e B.txt ] || [ ! -e A.txt ] || until [ -e "$NOTES/count-B" ]; do sleep 0.05; done';
    const p = project({ plan: prd({ A: [], B: ["A"] }), config: { ...once, gates: { test: hold } }, agent });
    expect((await p.run()).statuses.A).toBe("blocked");
  });

  test("that a later story makes fail is no longer proof, and the review is told", async () => {
    const builder = `write; if [ $RALPH_STORY = A ]; then ${claim({ command: "test -e A.txt" })}; else rm A.txt; fi`;
    const p = project({
      plan: prd({ A: [], B: ["A"] }),
      config: { review: true },
      agent: withReviewer(answer({ findings: [] }), builder),
    });
    expect(standings((await p.run()).json)).toEqual(["unchecked"]);
    expect(p.note("prompt-review-1")).toContain("criterion 1 passed at first, and fails on the finished branch");
  });

  test("is read with keys left empty, and with paths into the agent's own checkout", async () => {
    const evidence = [{ criterion: 1, command: "cd HERE && test -e HERE/A.txt", test: null, person: false }];
    const written = JSON.stringify({ status: "done", evidence, questions: null });
    const p = project({ agent: `write; echo '${written}' | sed "s|HERE|$PWD|g" > "$RALPH_RESULT"` });
    expect((await p.run()).json.stories[0].criteria).toMatchObject([
      { standing: "proven", evidence: ["cd . && test -e ./A.txt"] },
    ]);
  });

  test("keeps no dependant waiting", async () => {
    const command = 'test -e A.txt && until [ -e "$NOTES/count-B" ]; do sleep 0.05; done';
    const p = project({
      plan: prd({ A: [], B: ["A"] }),
      agent: `write; [ $RALPH_STORY = B ] || ${claim({ command })}`,
    });
    expect(standings((await p.run()).json)).toEqual(["proven"]);
  });
});

test.each([
  ["the plan", "Manually verify the wording", {}, []],
  ["the builder", "Legal has signed off", { person: "It is their call" }, []],
  ["the reviewer", "Legal has signed off", {}, [1]],
])("a criterion that %s leaves to a person is never proven by a test", async (_, text, more, person) => {
  const reviewer = answer({ findings: [], rulings: [{ story: "A", ok: true, why: "", person }] });
  const p = project({
    plan: oneStory({ acceptanceCriteria: [text] }),
    config: { review: true },
    agent: withReviewer(reviewer, `write; ${claim({ command: "test -e A.txt", ...more })}`),
  });
  expect((await p.run()).json.stories[0].criteria).toMatchObject([{ standing: "unchecked", needsPerson: true }]);
});

describe("a story that is said to be met already", () => {
  const satisfied = (command) =>
    answer({ status: "satisfied", summary: "It is there.", evidence: [{ criterion: 1, command }] });

  test.each([
    ["the plan's own command", { testCommand: "test -e A.txt" }, "test -e sum.js"],
    ["its evidence", {}, "test -e A.txt"],
  ])("is not, while %s fails", async (_, fields, command) => {
    const { json } = await project({ files, config: once, plan: oneStory(fields), agent: satisfied(command) }).run();
    expect(json.stories[0]).toMatchObject({ status: "blocked", reason: expect.stringContaining("its proof failed") });
  });

  test("is not called unverified when its evidence passes", async () => {
    const p = project({
      agent: answer({ status: "satisfied", evidence: [{ criterion: 1, command: "test -d .github" }] }),
    });
    const { stdout, stderr } = await p.ralph("run", p.planPath);
    expect(stdout + stderr).toContain("A needed no change (its evidence passes)");
  });

  test("goes to the review with its reason, and is built if that rules against it", async () => {
    const rule = (ok) => answer({ findings: [], rulings: [{ story: "A", ok, why: "Only the name is there" }] });
    const p = project({
      files,
      config: { ...once, review: true },
      agent: withReviewer(
        `if [ $N = 1 ]; then ${rule(false)}; else ${rule(true)}; fi`,
        `if [ $RALPH_STORY = A ]; then ${satisfied("test -e sum.js")}; else write; fi`,
      ),
    });
    expect((await p.run()).statuses).toEqual({ A: "satisfied", "FIX-1": "done" });
    expect(p.note("prompt-review-1")).toMatch(/It is there.*found it met already/s);
    expect(p.note("prompt-FIX-1-1")).toMatch(/Only the name is there.*1\. A works/s);
  });
});

test("the last check sets up afresh, as a newcomer would", async () => {
  const setup =
    'mkdir -p node_modules; git rev-parse HEAD > node_modules/from; cat node_modules/from >> "$NOTES/setups"';
  const p = project({ plan: prd({ A: [], B: ["A"] }), config: { setup } });
  const { json } = await p.run();
  expect(p.note("setups")).toContain(p.git("rev-parse", json.branch));
});

test("a story's evidence is tried once, and the checks that wait for it make way for a newer tip", async () => {
  const afterD = 'until [ -e "$NOTES/checked-D.txt" ]; do sleep 0.02; done';
  const command = `if [ -e A.txt ]; then ${afterD}; else echo without >> "$NOTES/trials"; false; fi`;
  const p = project({
    plan: prd({ A: [], B: ["A"], C: ["B"], D: ["C"] }),
    config: { gates: { test: 'for file in *; do touch "$NOTES/checked-$file"; done' } },
    agent: `write; case $RALPH_STORY in A) ${claim({ command })};; B) await checked-A.txt;; C) await checked-B.txt;; D) await checked-C.txt; sleep 0.3;; esac`,
  });
  expect(standings((await p.run()).json)).toEqual(["proven"]);
  expect(p.note("trials")).toBe("without\n");
});
