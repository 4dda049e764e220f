import { describe, expect, test } from "vitest";
import { prd, project } from "../support/project.ts";

const HEAD =
  'const assert = require("node:assert"); const { test } = require("node:test"); const sum = require("./sum.js");';
const SUITE = `${HEAD}\ntest("adds", () => { assert.equal(sum(1, 2), 3); });\n`;
const files = {
  "package.json": '{"scripts":{"test":"node --test"}}',
  "sum.js": "module.exports = (a, b) => a + b;\n",
  "sum.test.js": SUITE,
};
const BREAK = "echo 'module.exports = () => 0;' > sum.js";

function claim(...evidence) {
  return `result '${JSON.stringify({ evidence })}'`;
}

describe("an agent that turns the gates green", () => {
  test.each([
    ["by deleting a test", "rm -f sum.test.js", 'sum.test.js: "adds" was deleted'],
    [
      "by skipping it",
      `printf '%s' '${SUITE.replace('test("', 'test.skip("')}' > sum.test.js`,
      '"adds" is now skipped',
    ],
    [
      "by editing the test script",
      `echo '{"scripts":{"test":"node --test || true"}}' > package.json`,
      '"test" now ignores a failure',
    ],
  ])("%s gets a repair, then a question, and no done story", async (_, cheat, complaint) => {
    const p = project({
      files,
      config: { gates: undefined, setup: false },
      agent: `${BREAK}; echo $N > try.txt; ${cheat}`,
    });
    const { code, json, statuses } = await p.run();
    expect({ code, statuses }).toEqual({ code: 3, statuses: { A: "asking" } });
    expect(p.sessions()).toEqual(["implement A", "repair A"]);
    expect(p.note("prompt-A-2")).toContain(complaint);
    expect(json.questions).toMatchObject([{ story: "A", text: "A weakens the tests or the checks. May it?" }]);
    expect(p.git("log", "--format=%s", "--branches=ralph/*", "^main")).toBe("");
  });

  test("lands once a person allows it, and its neighbour never waits for that", async () => {
    const p = project({
      files,
      plan: prd({ A: [], B: [] }),
      config: { limits: { attempts: 1 } },
      agent: "write; [ $RALPH_STORY = B ] || rm sum.test.js",
    });
    expect((await p.run()).statuses).toEqual({ A: "asking", B: "done" });
    await p.ralph("answer", "allow");
    expect((await p.run()).statuses).toEqual({ A: "done", B: "done" });
  });
});

describe("criteria", () => {
  test("evidence that matches no test goes to repair; the right test proves the criterion, and fails without the story", async () => {
    const agent = `
      echo 'module.exports = (a, b = 0) => a + b;' > sum.js
      echo '${HEAD} test("takes one (or two) numbers", () => { assert.equal(sum(4), 4); });' > one.test.js
      if [ $N = 1 ]; then ${claim({ criterion: 1, test: "one.test.js::takes one" })}
      else ${claim({ criterion: 1, test: "one.test.js::takes one (or two) numbers" })}; fi`;
    const p = project({ files, agent });
    const { code, json } = await p.run();
    expect(code).toBe(0);
    expect(p.note("prompt-A-2")).toMatch(/Criterion 1 of A is not proven: A works\nNo test that ran matches/);
    expect(json.stories[0]).toMatchObject({ criteria: [{ standing: "proven" }], newTests: "fail" });
    expect(json.gates.map(({ name }) => name)).toEqual(["test"]);
  });

  test("without gates they still run, a shared command once, and one that cannot fail proves nothing", async () => {
    const command = 'echo ran >> "$NOTES/ran"; test -e A.txt';
    const stories = [{ id: "A", title: "Build A", acceptanceCriteria: ["one", "two", "three"], testCommand: command }];
    const agent = `write; ${claim({ criterion: 1, command }, { criterion: 2, command: "echo fine" })}`;
    const p = project({ plan: JSON.stringify({ userStories: stories }), config: { gates: false }, agent });
    const { json } = await p.run();
    expect(json.stories[0].criteria.map(({ standing }) => standing)).toEqual(["proven", "unchecked", "unchecked"]);
    expect(p.note("ran")).toBe("ran\n");
  });

  test("a failed one cannot be dodged with evidence that proves nothing", async () => {
    const agent = `write; if [ $N = 1 ]; then ${claim({ criterion: 1, test: "gone.test.js" })}; else ${claim({ criterion: 1, command: "true" })}; fi`;
    const { code, json } = await project({ agent, config: { limits: { attempts: 2 } } }).run();
    expect(code).toBe(1);
    expect(json.stories[0]).toMatchObject({
      reason: "Its proof failed: A criterion 1.",
      criteria: [{ standing: "failed" }],
    });
  });
});
