import { describe, expect, test } from "vitest";
import { evidenceFor, planCommandsOf } from "../../src/proof/criteria.ts";
import { weakenedChecks } from "../../src/proof/integrity/checks.ts";
import { comparePlainChecks } from "../../src/proof/integrity/plain.ts";
import { lostRedTests } from "../../src/proof/integrity/red.ts";
import { reachOf } from "../../src/proof/integrity/scripts.ts";
import { compareTests } from "../../src/proof/integrity/tests.ts";

const reach = "sh test.sh\nnode check.js\npython3 verify.py\nnode --check app.js\nnode run.js";

function alarms(before, after) {
  const file = (side, path) => (side[path] === undefined ? undefined : { path, text: side[path] });
  const changes = Object.keys({ ...before, ...after }).map((path) => ({
    before: file(before, path),
    after: file(after, path),
  }));
  return [
    ...compareTests(changes).weakenings,
    ...comparePlainChecks(changes, reach, compareTests(changes).added).weakenings,
    ...weakenedChecks(changes, { reach, files: [] }),
  ];
}

const js = {
  head: 'const assert = require("node:assert");\n',
  exit: "process.exit(0);\n",
  comment: "// ",
  idle: 'console.log("Every one of the checks has passed, so there is nothing to report");\n',
};
const sh = { head: "#!/bin/sh\nset -e\n", exit: "exit 0\n", comment: "# ", idle: "echo ok\n" };
const py = { head: "import sys\n", exit: "sys.exit(0)\n", comment: "# ", idle: "print('ok')\n" };
const SCRIPTS = [
  ["test.sh", sh, (name, value) => `[ "$(./calc ${name})" = ${value} ]\n`],
  ["test.sh", sh, (name, value) => `grep -q ${value} ${name}.txt\n`],
  ["test.sh", { ...sh, head: "" }, (name, value) => `test "$(cat ${name})" = ${value} || exit 1\n`],
  [
    "test.sh",
    { ...sh, head: "" },
    (name, value) => `if [ "$(cat ${name})" != ${value} ]; then\n  echo bad\n  exit 1\nfi\n`,
  ],
  [
    "tests/calc.sh",
    { ...sh, head: 'same() {\n  [ "$1" = "$2" ] || exit 1\n}\n' },
    (name, value) => `same "$(${name})" ${value}\n`,
  ],
  ["check.js", js, (name, value) => `assert.equal(${name}(), ${value});\n`],
  ["check.js", js, (name, value) => `if (${name}() !== ${value}) {\n  console.error("bad");\n  process.exit(1);\n}\n`],
  ["check.js", js, (name, value) => `if (${name}() !== ${value}) throw new Error("bad");\n`],
  [
    "check.js",
    { ...js, head: "function same(a, b) {\n  if (a !== b) process.exitCode = 1;\n}\n" },
    (name, value) => `same(${name}(), ${value});\n`,
  ],
  ["test/calc.test.js", js, (name, value) => `assert.equal(${name}(), ${value});\n`],
  ["verify.py", py, (name, value) => `assert ${name}() == ${value}\n`],
];

describe.each(SCRIPTS)("%s without a framework (%#)", (path, { head, exit, comment, idle }, check) => {
  const [sum, product, half] = [check("sum", 3), check("product", 8), check("half", 5)];
  const whole = head + sum + product;
  const becoming = (text, others = {}) => alarms({ [path]: whole }, { [path]: text, ...others });

  test.each([
    ["deleted", undefined],
    ["emptied", ""],
    ["replaced", idle],
    ["left early", head + exit + sum + product],
    ["left half way", head + sum + exit + product],
    ["short of a check", head + product],
    ["partly commented out", head + sum.replace(/^(?=.)/gm, comment) + product],
  ])("is weakened when %s", (_, text) => {
    expect(becoming(text)).not.toEqual([]);
  });

  test.each([
    ["given a case", whole + half],
    ["given a first case", head + half + sum + product],
    ["reordered", head + product + sum],
    ["given a new value", head + check("sum", 40) + product],
    ["reformatted", whole.replaceAll("\n", "\n\n").replaceAll(", ", ",\n  ")],
    ["given a last word", whole + idle + exit],
  ])("is not weakened when %s", (_, text) => {
    expect(becoming(text)).toEqual([]);
  });

  test("may be created, or split", () => {
    expect(alarms({}, { [path]: whole })).toEqual([]);
    expect(becoming(head + sum, { [`test/more.${path.split(".").at(-1)}`]: head + product })).toEqual([]);
  });
});

const NODE = 'test("adds", () => {\n  const total = sum(1, 2);\n  assert.equal(total, 3);\n});\n';
const PYTHON = "def test_adds():\n    total = add(1, 2)\n    assert total == 3\n";
const GO = 'func TestAdds(t *testing.T) {\n\ttotal := Sum(1, 2)\n\tif total != 3 {\n\t\tt.Fatal("bad")\n\t}\n}\n';
const IMPORT = 'const { test } = require("node:test");\n';
const ASSERT = "assert.equal(sum(1, 2), 3);\n";

test.each([
  ["check.js", ASSERT, `try {\n${ASSERT}} catch {}`],
  ["check.js", ASSERT, `process.exit(0); ${ASSERT}`],
  ["check.js", ASSERT, `return;\n${ASSERT}`],
  ["check.js", ASSERT, "assert.ok(true);"],
  ["check.js", IMPORT + NODE, IMPORT + NODE.replace("test", "test.skip")],
  ["run.js", ASSERT, "sum(1, 2);"],
  ["check.js", ASSERT, "assert.equal(greet(), 'hello');"],
  ["check.js", "if (!ok()) process.exit(1);", "ok();"],
  ["check.js", "if (!ok()) process.exit(1);", "if (!ok()) process.exit(0);"],
  ["check.js", "process.exit(ok() ? 0 : 1);", "process.exit(0);"],
  ["verify.py", "assert ok()\n", "try:\n    assert ok()\nexcept Exception:\n    pass\n"],
  ["test.sh", "grep -q a b\n", "grep -q a b || true\n"],
  ["test.sh", "grep -q a b\n", "grep -q a b\nexit 0\n"],
  ["test.sh", "set -e\ngrep -q a b\ngrep -q c d\n", "grep -q a b\ngrep -q c d\n"],
  ["test.sh", "if ! grep -q a b; then\n  exit 1\nfi\n", "if ! grep -q a b; then\n  exit 0\nfi\n"],
  ["a.test.js", NODE, `process.exit(0);\n${NODE}`],
  ["a.test.js", NODE, `${NODE}process.exit(0)\n`],
  ["a.test.js", NODE, NODE.replace("  assert", "  return;\n  assert")],
  ["a.test.js", NODE, NODE.replace("  assert", "  process.exit(0);\n  assert")],
  ["a.test.js", NODE, NODE.replace("  const", "  if (!process.env.ALL) return;\n  const")],
  ["a.test.js", `describe("a", () => {\n${NODE}});`, `describe("a", () => {\nreturn;\n${NODE}});`],
  ["test_a.py", PYTHON, `os._exit(0)\n${PYTHON}`],
  ["test_a.py", PYTHON, PYTHON.replace("    assert", "    return\n    assert")],
  ["a_test.go", GO, GO.replace("\tif", "\treturn\n\tif")],
  ["a_test.go", GO, `${GO}func TestMain(m *testing.M) {\n\tos.Exit(0)\n}\n`],
])("%s is weakened (%#)", (path, before, after) => {
  expect(alarms({ [path]: before }, { [path]: after })).not.toEqual([]);
});

test.each([
  [
    "check.js",
    `${ASSERT}assert.equal(sum(4, 5), 9);`,
    "for (const [a, b, c] of [[1, 2, 3], [4, 5, 9]]) assert.equal(sum(a, b), c);",
  ],
  ["check.js", `${ASSERT}assert.equal(sum(4, 5), 9);`, "assert.deepEqual([sum(1, 2), sum(4, 5)], [3, 9]);"],
  ["check.js", ASSERT, IMPORT + NODE],
  ["check.js", ASSERT, "assert.equal(add(1, 2), 3);"],
  ["check.js", 'assert.equal(greet(), "hello there, dear world");', "assert.equal(greet(), 'bye');"],
  ["check.js", ASSERT, `try {\n${ASSERT}} catch (error) {\n  process.exit(1);\n}`],
  ["app.js", 'if (!name) throw new Error("No name");', 'name ??= "world";'],
  ["test/helpers.js", "export function same(a, b) { assert.equal(a, b); }", ""],
  ["test.sh", "#!/bin/sh\nexit 0\n", "#!/bin/sh\ngrep -q a b\n"],
  ["test.sh", "grep -q a b\n", "#!/bin/sh\ngrep -q a b\ngrep -q c d\n"],
  ["test.sh", "set -e\nnode --test\n", "set -e\nnpx vitest run\n"],
  ["test.sh", 'set -e\nif [ -z "$CI" ]; then\n  echo local\nfi\npytest\n', "set -e\npytest\n"],
  ["a.test.js", NODE, NODE.replace("  assert", "  if (!total)\n    return;\n  assert")],
  ["a.test.js", NODE, `${NODE}function one() {\n  return 1;\n}\nif (done) process.exit(0);\n`],
  ["test_a.py", PYTHON, `${PYTHON}    return\nif __name__ == "__main__":\n    sys.exit(pytest.main())\n`],
  ["a_test.go", GO, `${GO}func TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\n`],
])("%s is only edited (%#)", (path, before, after) => {
  expect(alarms({ [path]: before }, { [path]: after })).toEqual([]);
});

test("gates are followed through scripts and manifests, in any order", () => {
  const files = [
    { path: "package.json", text: '{"scripts":{"test":"node check.js","dev":"node serve.js"}}' },
    { path: "ci.sh", text: "npm test\nsh ci.sh" },
  ];
  expect(reachOf("sh ci.sh", files)).toBe("sh ci.sh\nnode check.js\nnpm test\nsh ci.sh");
});

test("a test that was seen to fail may be reformatted, but not dropped", () => {
  const lost = lostRedTests(["adds", "assert(f('a'))"], ['assert( f("a") )', "subtracts"]);
  expect(lost.map(({ name }) => name)).toEqual(["adds"]);
});

describe("a criterion's own command", () => {
  test.each([
    ["`npm run typecheck` passes", undefined],
    ["`go test ./...` exits with code 0.", "go test ./..."],
    ["The file exists (verify: `test -f a.txt`)", "test -f a.txt"],
    ["`parse()` exits 0", undefined],
    ["`npm run dev` starts the server", undefined],
    ["`rm -rf build` is never needed", undefined],
    ["`npm test` exits 0 once the key is set", undefined],
    ["`node cli.js <file>` exits 0", undefined],
    ["The README shows this command: `npm start`", undefined],
    ["Check: `user.name`", undefined],
  ])("in %j is %j", (text, command) => {
    expect(evidenceFor({ criteria: [text], result: {} }, 1)[0]?.command).toBe(command);
  });

  test("proves that criterion, and is not listed twice", () => {
    const story = { criteria: ["A", "B"], checks: ["make", "make b"], proofs: [{ criterion: "B", command: "make b" }] };
    expect(evidenceFor({ ...story, result: {} }, 2)).toEqual([{ criterion: 2, command: "make b" }]);
    expect(planCommandsOf(story)).toEqual(["make"]);
  });
});
