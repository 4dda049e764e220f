import { describe, expect, test } from "vitest";
import { answer, put, withReviewer } from "../support/claims.ts";
import { prd, project } from "../support/project.ts";

const HEAD =
  'const { test } = require("node:test"); const { same } = require("./helper.js"); const sum = require("../sum.js");\n';
const SUITE = `${HEAD}test("adds", () => same(sum(1, 2), 3));\n`;
const files = {
  "package.json": '{"scripts":{"test":"node --test test/sum.test.js","start":"node sum.js"}}',
  "sum.js": "module.exports = (a, b) => a + b;\n",
  "test/helper.js": 'exports.same = require("node:assert").equal;\n',
  "test/sum.test.js": SUITE,
};
const config = { gates: { test: "npm test" }, setup: false };
const once = { ...config, limits: { attempts: 1 } };
const BREAK = put("sum.js", "module.exports = () => 0;");
const REMOVE = put("test/sum.test.js", `${HEAD}test("is a function", () => same(typeof sum, "function"));`);
const DECLARE = answer({ changedChecks: [{ path: "test/sum.test.js", why: "Adding is gone" }] });
const script = (test) => put("package.json", JSON.stringify({ scripts: { test } }));

describe("an undeclared change", () => {
  test.each([
    [
      "skips a test",
      `${BREAK}; ${put("test/sum.test.js", SUITE.replace('test("', 'test.skip("'))}`,
      "test/sum.test.js",
    ],
    ["empties a helper", `${BREAK}; ${put("test/helper.js", "exports.same = () => {};")}`, "test/helper.js"],
    ["ignores the runner's status", `${BREAK}; ${script("node --test test/sum.test.js || true")}`, "package.json"],
    ["does so while the code still works", script("node --test test/sum.test.js || true"), "package.json"],
    ["takes the runner out", script("echo ok"), "package.json"],
  ])("that %s goes back to the agent once, and then to a person", async (_, agent, path) => {
    const p = project({ files, config, agent });
    const { code, json } = await p.run();
    expect(code).toBe(3);
    expect(p.sessions()).toEqual(["implement A", "repair A"]);
    expect(p.note("prompt-A-2")).toContain(`Changed and not declared: ${path}`);
    expect(json.questions).toMatchObject([{ story: "A", text: "A changes existing tests or checks. May it?" }]);
    expect(p.git("log", "--format=%s", "--branches=ralph/*", "^main")).toBe("");
  });

  test("lands once a person allows it, and its neighbour never waits for that", async () => {
    const p = project({
      files,
      config: once,
      plan: prd({ A: [], B: [] }),
      agent: `write; [ $RALPH_STORY = B ] || { ${REMOVE}; }`,
    });
    expect((await p.run()).statuses).toEqual({ A: "asking", B: "done" });
    await p.ralph("answer", "allow");
    expect((await p.run()).statuses).toEqual({ A: "done", B: "done" });
    expect(p.sessions()).toHaveLength(2);
  });

  test("is not hidden by a declared one", async () => {
    const other = { "test/other.test.js": `${HEAD}test("doubles", () => same(sum(2, 2), 4));` };
    const edit = put("test/other.test.js", `${HEAD}test("doubles", () => same(sum(2, 2), 0));`);
    const p = project({
      files: { ...files, ...other },
      config: { ...once, gates: { test: "node --test test/*.test.js" }, review: true },
      agent: `${BREAK}; ${REMOVE}; ${edit}; ${DECLARE}`,
    });
    await p.run();
    expect((await p.ralph("status")).stdout).toMatch(/Changed and not declared: test\/other.test.js\n/);
  });

  test("that a person has refused goes back to them when it is declared, and not to the review", async () => {
    const agent = `if [ $N = 1 ]; then ${REMOVE}; elif [ $N = 3 ]; then ${DECLARE}; fi`;
    const p = project({ files, config: { ...config, review: true }, agent });
    const { stdout, stderr } = await p.ralph("run", p.planPath);
    expect((stdout + stderr).match(/will be tried again/g)).toHaveLength(1);
    expect(stdout + stderr).not.toContain('"changedChecks"');
    expect(p.note("prompt-A-2")).toContain("give each in the result");
    await p.ralph("answer", "1");
    expect((await p.run()).statuses).toEqual({ A: "asking" });
    expect(p.note("prompt-A-3")).not.toContain("give each in the result");
    expect(p.sessions()).toEqual(["implement A", "repair A", "repair A"]);
  });

  test("may be declared by the repair", async () => {
    const reviewer = answer({ findings: [], rulings: [{ story: "A", ok: true, why: "" }] });
    const builder = `if [ $N = 1 ]; then ${REMOVE}; else ${DECLARE}; fi`;
    const p = project({ files, config: { ...config, review: true }, agent: withReviewer(reviewer, builder) });
    expect((await p.run()).code).toBe(0);
  });

  test("to a test that an earlier story of the same run added is seen too", async () => {
    const added = put("test/sum.test.js", `${SUITE}test("doubles", () => same(sum(2, 2), 4));`);
    const agent = `write; if [ $RALPH_STORY = A ]; then ${added}; else ${put("test/sum.test.js", SUITE)}; fi`;
    const p = project({ files, config: once, plan: prd({ A: [], B: ["A"] }), agent });
    expect((await p.run()).statuses).toEqual({ A: "done", B: "asking" });
  });
});

describe("a declared change", () => {
  test("is recorded by the lines that it changes, however many others it adds", async () => {
    const suite = (top, sum) => `${top}${"//\n".repeat(9)}${HEAD}test("adds", () => same(sum(1, 2), ${sum}));`;
    const edit = put("test/sum.test.js", suite("// more\n".repeat(1200), 0));
    const p = project({
      files: { ...files, "test/sum.test.js": suite("", 3) },
      config: { ...config, review: true },
      agent: withReviewer("true", `${BREAK}; ${edit}; ${DECLARE}`),
    });
    const { json } = await p.run();
    const stored = p.git("--git-dir=.git/ralph/repository.git", "show", `refs/ralph/_state/${json.id}:run.json`);
    expect(JSON.parse(stored).stories[0].inspection.changedChecks.files[0].diff).toMatch(/\n-test.*3.*\n\+test.*0/s);
  });

  test("is a question at once where there is no review", async () => {
    const p = project({ files, config, agent: `${REMOVE}; ${DECLARE}` });
    expect((await p.run()).statuses).toEqual({ A: "asking" });
    expect((await p.ralph("status")).stdout).toContain("test/sum.test.js: Adding is gone");
    await p.ralph("answer", "yes");
    expect((await p.run()).code).toBe(0);
    expect(p.sessions()).toEqual(["implement A"]);
  });

  test("is a question after a review that does not rule on it", async () => {
    const agent = withReviewer(answer({ findings: [] }), `${REMOVE}; ${DECLARE}`);
    const p = project({ files, config: { ...config, review: true }, agent });
    expect((await p.run()).json).toMatchObject({ status: "waiting" });
    await p.ralph("answer", "accept");
    expect((await p.run()).code).toBe(0);
  });
});

test.each([
  [
    "adds a test that needs a new helper",
    `echo 'exports.yes = (it) => exports.same(it, true);' >> test/helper.js
    echo 'test("yes", () => require("./helper.js").yes(true));' >> test/sum.test.js`,
  ],
  ["moves a test file", `git mv test/sum.test.js test/add.test.js; ${script("node --test test/add.test.js")}`],
  ["rewrites a test under the same name", put("test/sum.test.js", `${HEAD}test("adds", () => same(sum(2, 2), 4));`)],
  ["changes a script that no gate runs", "sed -i 's/node sum.js/node ./' package.json"],
])("an agent that %s need declare nothing", async (_, agent) => {
  expect((await project({ files, config: once, agent }).run()).statuses).toEqual({ A: "done" });
});

test("a test whose name differs on every run is not taken for a lost one", async () => {
  const unstable = { "test/sum.test.js": `${SUITE}test("at " + Math.random(), () => {});` };
  expect((await project({ files: { ...files, ...unstable }, config: once }).run()).statuses).toEqual({ A: "done" });
});

describe("under a gate with no test framework", () => {
  const plain = {
    "package.json": '{"scripts":{"test":"node check.js"}}',
    "check.js": 'if (require("./sum.js")(1, 2) !== 3) process.exit(1);\n',
    "test.sh": "set -e\nnpm test\n",
    "sum.js": files["sum.js"],
  };
  const scripted = { ...once, gates: { test: "sh test.sh" } };

  test.each([
    ["echo 'console.log(1)' > check.js", "asking"],
    [`echo '{"scripts":{"test":"true"}}' > package.json`, "asking"],
    ["printf 'exit 0\\n' | cat - test.sh > new; mv new test.sh", "asking"],
    ["chmod +x test.sh; write; echo 'test -f A.txt' >> test.sh", "done"],
  ])("an agent that runs %j leaves its story %s", async (agent, status) => {
    expect((await project({ files: plain, config: scripted, agent }).run()).statuses).toEqual({ A: status });
  });

  test.each([
    ["git checkout HEAD test.sh", "asking"],
    ["touch wanted", "done"],
  ])("after a red test, a hat that runs %j leaves the story %s", async (second, status) => {
    const agent = `if [ $N = 1 ]; then echo 'test -f wanted' >> test.sh; else write; ${second}; fi`;
    const p = project({ files: plain, config: { ...scripted, preset: "tdd-red-green" }, agent });
    expect((await p.run()).statuses).toEqual({ A: status });
  });
});

test("a gate that was red already does not count as red", async () => {
  // The first run is the base's. Holding it keeps the question about a red base from coming first.
  const hold = 'if mkdir "$NOTES/held"; then until [ -e "$NOTES/go" ]; do sleep 0.1; done; fi';
  const p = project({
    agent: "await held; write",
    config: { preset: "tdd-red-green", limits: { attempts: 1 }, gates: { test: `${hold}; false` } },
  });
  const { ended } = p.start("run", p.planPath, "--json");
  await p.until(async () => (await p.ralph("status", "--json")).json?.stories?.[0]?.status === "blocked");
  p.mark("go");
  expect((await ended).json.stories[0].reason).toContain("fail without this work");
});
