import { existsSync, realpathSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { RUNNERS } from "../support/runners.ts";
import { seatWith } from "./seat.ts";

const NODE_TEST = RUNNERS["node:test"];
/** The pinned Node comes first on PATH, and the one that installed it later. */
const NODES = [...new Set(process.env.PATH.split(":").filter((folder) => existsSync(`${folder}/node`)))];
const ALL = {
  ...RUNNERS,
  "node:test": { ...NODE_TEST, env: { PATH: `${NODES[0]}:${process.env.PATH}` } },
  "node:test on the system's Node": { ...NODE_TEST, env: { PATH: `${NODES.at(-1)}:${process.env.PATH}` } },
};
const kindOf = (runner) => runner.split(" ")[0];
const verdicts = ({ ran }) => ran?.map(({ name, ok }) => `${/[a-z0-9]+$/.exec(name)} ${ok}`).sort();

const EXITS = {
  "node:test": "process.exit(0);",
  jest: "process.reallyExit(0);",
  mocha: "process.exit(0);",
  pytest: "import os\nos._exit(0)\n",
  unittest: "import os\nos._exit(0)\n",
  go: 'package cart\n\nimport "syscall"\n\nfunc init() { syscall.Exit(0) }\nfunc Total(a, b int) int { return 0 }\n',
  cargo: "pub fn total(_: i32, _: i32) -> i32 { std::process::exit(0) }",
};
/** Commands that choose another reporter, hide the output or set the variables that Ralph uses. */
const DISGUISES = {
  "node:test": [
    "node --test --test-reporter=dot",
    "NODE_OPTIONS=--no-warnings node --test --test-reporter=tap --test-reporter-destination=out.tap",
    "node test/cart.test.js",
  ],
  vitest: ["vitest run --reporter=dot --pool=threads"],
  jest: ["NODE_OPTIONS=--experimental-vm-modules jest --silent --reporters=summary -i"],
  mocha: ["mocha --no-warnings --check-leaks -R dot", "mocha --parallel --jobs 2"],
  ava: ["ava --tap --no-worker-threads"],
  pytest: ["PYTHONPATH=. pytest -qq -rN -p no:cacheprovider"],
  unittest: [
    "PYTHONPATH=. python3 -m unittest -q -b",
    "python3 -c 'import unittest; unittest.main(\"tests.test_cart\")'",
  ],
  go: ["go test ./...", "go test -json ./...", "cd cart && go test"],
  cargo: ["cargo test -q", "cargo test -- --nocapture --test-threads=1"],
};

describe.each(Object.entries(ALL))("%s", (runner, { env, files, gate, codePath, code, testPath, tests, cite }) => {
  const kind = kindOf(runner);

  test("a gate lists the tests that ran, however it is wrapped and whatever it prints", async () => {
    const seat = await seatWith({ ...files, Makefile: `.PHONY: test\ntest:\n\t${gate}\n` }, env);
    for (const run of [gate, "make test", ...DISGUISES[kind].map((each) => `(${each}) >/dev/null 2>&1`)]) {
      const result = await seat.gate(run);
      expect(verdicts(result), `${run}\n${result.output}`).toEqual(["adds true"]);
      expect(result).toMatchObject({ ok: true, tests: 1 });
    }
  });

  test("the tests are listed in the isolated sandbox", async () => {
    const readable = [".tools", "node_modules"].map((path) => realpathSync(path));
    const PATH = env.PATH.split(":").flatMap((folder) => (existsSync(folder) ? realpathSync(folder) : []));
    const own = { ...env, PATH: PATH.join(":"), GOCACHE: "" };
    const result = await (await seatWith(files, own, { isolated: true, readable })).gate(gate);
    expect(verdicts(result), result.output).toEqual(["adds true"]);
  });

  test("one failure among many tests comes first in the output, with its message", async () => {
    const many = Object.fromEntries(
      Array.from({ length: 600 }, (_, n) => [`n${n}`, [n, 1, n === 300 ? 77777 : n + 1]]),
    );
    const result = await (await seatWith({ ...files, [testPath]: tests(many) }, env)).gate(gate);
    expect(result).toMatchObject({ ok: false, tests: 600 });
    expect(result.output.split("From the output:")[0]).toMatch(/^FAILED \S*n300\n.*77777/s);
    expect(result.output.length).toBeLessThan(5500);
  });

  test("a runner that finds no test has an empty list", async () => {
    const { [testPath]: _, ...rest } = files;
    expect((await (await seatWith(rest, env)).gate(gate)).ran).toEqual([]);
  });

  if (EXITS[kind])
    test("code that ends the process with success passes no test", async () => {
      const { ran, output } = await (await seatWith({ ...files, [codePath]: EXITS[kind] }, env)).gate(gate);
      expect(
        ran?.filter(({ ok }) => ok),
        output,
      ).toEqual([]);
    });

  test("a cited test in a file that cannot load has failed", async () => {
    const seat = await seatWith({ ...files, [codePath]: code(")(") }, env);
    const { outcome, result } = await seat.cite(cite("adds"), gate);
    expect(outcome, result.output).toBe("failed");
    expect(result.output).toMatch(/SyntaxError|syntax error|mismatched closing/);
  });

  test("a cited test that is absent is answered with the closest, as it should be cited", async () => {
    const seat = await seatWith({ ...files, [testPath]: tests({ other: [1, 1, 2], adds: [1, 2, 3] }) }, env);
    const { outcome, result } = await seat.cite(cite("add"), gate);
    const closest = result.output.split("\n")[1];
    expect(outcome).toBe("absent");
    expect(closest).toMatch(/adds$/);
    expect((await seat.cite(closest, gate)).outcome).toBe("passed");
  });
});

const SCRIPT = `
describe("cart", () => {
  it("it's $(good) [1]", () => {});
  it("bad", () => { throw new Error("no"); });
  describe("inner", () => { it("reads a::b > c", () => {}); });
  for (const n of [1, 2]) it(\`adds \${n} items\`, () => {});
  for (const n of [1, 2]) it(\`drops \${n} items\`, () => { if (n === 2) throw new Error("no"); });
});
describe("fine", () => { it("one", () => {}); });
describe("idle", () => { it.skip("skipped", () => {}); it.todo("later"); });`;
const SCRIPT_CASES = {
  "it's $(good) [1]": "passed",
  "cart::it's $(good) [1]": "passed",
  "cart > inner > reads a::b > c": "passed",
  "reads a::b > c": "passed",
  "adds %i items": "passed",
  "adds $n items": "passed",
  "drops 1 items": "passed",
  "drops %i items": "failed",
  fine: "passed",
  bad: "failed",
  skipped: "absent",
  later: "absent",
  idle: "absent",
  "fine::bad": "absent",
};
const CASE = `import unittest
class Cart(unittest.TestCase):
    def test_good(self): pass
    def test_good_too(self): self.fail()
    def test_parts(self):
        with self.subTest(n=1): self.fail()
    @unittest.skip("later")
    def test_skipped(self): pass
`;
const PYTHON_CASES = {
  test_good: "passed",
  "Cart::test_good": "passed",
  test_good_too: "failed",
  test_parts: "failed",
  test_skipped: "absent",
};
const NODE_CITATIONS = ["a b.test.mjs", `import { describe, it } from "node:test"; ${SCRIPT}`, SCRIPT_CASES];
const CITATIONS = {
  "node:test": NODE_CITATIONS,
  "node:test on the system's Node": NODE_CITATIONS,
  vitest: [
    "a.test.mjs",
    `import { describe, it } from "vitest"; ${SCRIPT} it.fails("known", () => { throw 1; });`,
    { ...SCRIPT_CASES, known: "absent" },
  ],
  jest: ["a.test.js", `${SCRIPT} it.failing("known", () => { throw 1; });`, { ...SCRIPT_CASES, known: "absent" }],
  mocha: [
    "a.test.js",
    SCRIPT.replace("it.todo", "it"),
    { ...SCRIPT_CASES, adds: "absent" },
    { ".mocharc.json": '{"spec":"test/*.js","bail":true}' },
  ],
  ava: [
    "a.test.js",
    `const test = require("ava"); test("bad", (t) => t.fail()); test("a::b", (t) => t.pass());
test.skip("skipped", (t) => t.pass()); test.failing("known", (t) => t.fail());`,
    { "a::b": "passed", bad: "failed", skipped: "absent", known: "absent" },
  ],
  unittest: ["tests/test_a.py", CASE, PYTHON_CASES],
  pytest: [
    "tests/test_a.py",
    `${CASE}import pytest
@pytest.mark.parametrize("n", ["a::b", "c - d"])
def test_rows(n): pass
@pytest.mark.parametrize("n", [1, 2])
def test_some(n): assert n == 1
@pytest.mark.xfail
def test_known(): pass
`,
    {
      ...PYTHON_CASES,
      test_rows: "passed",
      "test_rows[a::b]": "passed",
      "test_rows[c - d]": "passed",
      "test_some[1]": "passed",
      test_some: "failed",
      test_known: "absent",
    },
  ],
  go: [
    "cart/a_test.go",
    `package cart\nimport "testing"
func TestGood(t *testing.T) { t.Run("a row", func(t *testing.T) { t.Run("a::b", func(t *testing.T) {}) }) }
func TestGoodToo(t *testing.T) { t.Fail() }\nfunc TestSkipped(t *testing.T) { t.Skip() }\n`,
    {
      TestGood: "passed",
      "TestGood/a row": "passed",
      "TestGood::a_row::a::b": "passed",
      "TestGood/none": "absent",
      TestGoodToo: "failed",
      TestSkipped: "absent",
    },
  ],
  cargo: [
    "src/shelf/mod.rs",
    `#[cfg(test)] mod tests { #[test] fn good() {} #[test] fn good_too() { panic!() } #[test] #[ignore] fn skipped() {}
#[test] #[should_panic] fn panics() { panic!() } }`,
    {
      good: "passed",
      "tests::good": "passed",
      "shelf::tests::good": "passed",
      panics: "passed",
      good_too: "failed",
      skipped: "absent",
      elsewhere: "absent",
    },
    { "src/lib.rs": "mod shelf; #[test] fn good() { panic!() } #[test] fn elsewhere() {}" },
  ],
};

test.each(Object.keys(CITATIONS))("%s: cited tests are judged by their names", async (runner) => {
  const [path, text, cases, more] = CITATIONS[runner];
  const { env, files, gate } = ALL[runner];
  const inFolder = Object.entries({ ...files, ...more, [path]: text }).map(([name, each]) => [`app/${name}`, each]);
  const seat = await seatWith(Object.fromEntries(inFolder), env);
  const judged = {};
  for (const name of ["", ...Object.keys(cases)])
    judged[name] = (await seat.cite(`app/${path}::${name}`, gate)).outcome;
  expect(judged).toEqual({ "": "failed", ...cases });
});

test("one gate lists the tests of all its runners", async () => {
  const { jest, pytest, go } = RUNNERS;
  const manifest = JSON.stringify({ scripts: { test: "jest && python3 -m pytest && go test ./..." } });
  const env = { ...go.env, PATH: `${jest.env.PATH}:${go.env.PATH}`.replace(/^/, `${go.env.PATH.split(":")[0]}:`) };
  const seat = await seatWith({ ...jest.files, ...pytest.files, ...go.files, "package.json": manifest }, env);
  expect((await seat.gate("npm test")).ran).toEqual([
    { file: "test/cart.test.js", name: "adds", ok: true },
    { file: "tests/test_cart.py", name: "test_adds", ok: true },
    { name: "shop/cart::Test_adds", ok: true },
  ]);
});

const CLEAN = "! env | grep /probes";
const INNER = `${CLEAN} && unset NODE_TEST_CONTEXT && node --test inner.cjs`;
const SPAWNS = `test("outer", () => { require("node:child_process").execSync("${INNER}"); });`;
test.each([
  ["node:test", `const { test } = require("node:test"); ${SPAWNS}`],
  ["vitest", `import { test } from "vitest"; ${SPAWNS}`],
  ["jest", SPAWNS],
  ["mocha", `const test = it; ${SPAWNS}`],
  ["ava", `const test = (name, body) => require("ava")(name, (t) => t.notThrows(body)); ${SPAWNS}`],
  ["pytest", `import os\ndef test_outer(): assert os.system("${INNER}") == 0`],
  [
    "unittest",
    `import os, unittest\nclass A(unittest.TestCase):\n  def test_outer(self): assert os.system("${INNER}") == 0`,
  ],
  [
    "go",
    `package cart\nimport ("testing"; "os/exec")\nfunc Test_outer(t *testing.T) { if exec.Command("sh", "-c", "cd ..; ${INNER}").Run() != nil { t.Fail() } }`,
  ],
  [
    "cargo",
    `#[test] fn outer() { assert!(std::process::Command::new("sh").args(["-c", "${INNER}"]).status().unwrap().success()) }`,
  ],
])("%s: tests meet no probe, and the runners that they start are not listed", async (runner, text) => {
  const { env, files, gate, testPath } = RUNNERS[runner];
  const seat = await seatWith(
    { ...files, [testPath]: text, "inner.cjs": 'require("node:test")("inner", () => {});' },
    env,
  );
  const result = await seat.gate(gate);
  expect(verdicts(result), result.output).toEqual(["outer true"]);
});

test("a doc test's name holds no line", async () => {
  const { env, files, code } = RUNNERS.cargo;
  const documented = `/// \`\`\`\n/// assert_eq!(shop::total(1, 1), 2);\n/// \`\`\`\n${code("a + b")}`;
  const { ran } = await (await seatWith({ ...files, "src/lib.rs": documented }, env)).gate("cargo test");
  expect(ran).toEqual([
    { name: "cart::adds", ok: true },
    { file: "src/lib.rs", name: "shop::total::doc test", ok: true },
  ]);
});

test("a JUnit report adds the tests that were not observed, and repeats none", async () => {
  const { env, files } = RUNNERS.vitest;
  const other = '<testsuite><testcase classname="Shop" name="pays"/></testsuite>';
  const seat = await seatWith({ ...files, "out/other.xml": other }, env);
  const { ran } = await seat.gate("vitest run --reporter=junit --outputFile=out/own.xml", { junit: "out/*.xml" });
  expect(ran.map(({ name }) => name)).toEqual(["adds", "Shop::pays"]);
});

test("the project's own sitecustomize still loads", async () => {
  const seat = await seatWith({ "own/sitecustomize.py": "print('loaded')" }, RUNNERS.pytest.env);
  expect(await seat.gate("PYTHONPATH=own python3 -c pass")).toMatchObject({ ok: true, output: "loaded" });
});

describe.each(["node:test", "node:test on the system's Node"])("without a framework, beside %s", (runner) => {
  const files = {
    "src/exits.js": "process.exit(0);",
    "src/exits.mjs": "process.exit(0);",
    "src/later.js": "exports.end = () => process.exit(0);",
    "test/cut.js": 'require("../src/exits.js"); throw new Error("unreached");',
    "test/cut.mjs": 'import "../src/exits.mjs"; throw new Error("unreached");',
    "test/own.js": 'require("../src/later.js").end();',
    "test/spawns.js": 'require("child_process").execSync("node -e \\"require(\'./src/exits.js\')\\"");',
    "bin/shop.js": 'require("../src/exits.js");',
  };

  test.each([
    ["node test/cut.js", []],
    ["node test/cut.mjs", []],
    [`node -e 'require("./src/exits.js")'`, []],
    ["node -e 'process.exit(0)'", undefined],
    ["node --input-type=module -e 'process.exit(0)'", undefined],
    ["node test/own.js", undefined],
    ["node test/spawns.js", undefined],
    ["node bin/shop.js", undefined],
    ["true", undefined],
  ])("%s passes, and its list is %j", async (run, ran) => {
    const result = await (await seatWith(files, ALL[runner].env)).gate(run);
    expect(result.ok, result.output).toBe(true);
    expect(result.ran).toEqual(ran);
  });

  test("a process that may not read the probe still passes", async () => {
    const seat = await seatWith({ "a.js": "" }, ALL[runner].env);
    const run = (flag) => `node ${flag} --allow-fs-read="$PWD" a.js`;
    const result = await seat.gate(`${run("--permission")} || ${run("--experimental-permission")}`);
    expect(result.ok, result.output).toBe(true);
  });
});
