import fc from "fast-check";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { isCalled, programOf, withChecksOf } from "../../src/proof/check-files.ts";
import { isForTests } from "../../src/proof/files.ts";
import { lostTests } from "../../src/proof/lost-tests.ts";

const reach = { words: new Set(["npm", "test"]), programs: new Set() };

test.each([
  ["sh scripts/check.sh --all", "scripts/check.sh"],
  ["CI=1 ./run-tests", "run-tests"],
  ["node --no-warnings check.js data.json", "check.js"],
  ["python3 -m pytest tests/", undefined],
  ["eslint src/cart.js", undefined],
])("the program of %j is %s", (command, program) => expect(programOf(command.split(" "))).toBe(program));

test("a script is called by name, by a wildcard or as a hook", () => {
  const words = new Set(["test", "lint:*", "*"]);
  const called = ["test", "pretest", "lint:css", "start"].filter((script) => isCalled(script, words));
  expect(called).toEqual(["test", "pretest", "lint:css"]);
});

test("tests and their helpers are known by the usual names of many languages", () => {
  const tests = [
    "src/a.test.tsx",
    "a_test.go",
    "src/main/CartTest.java",
    "lib/a_spec.rb",
    "src/testUtils.ts",
    "a.snap",
  ];
  expect([...tests, "src/latest.js", "src/Contest.java"].filter(isForTests)).toEqual(tests);
});

test("a package.json gets its old gate scripts and runner settings back, and keeps the rest", async () => {
  const was = { scripts: { test: "jest", start: "a" }, jest: { bail: true } };
  const is = { scripts: { test: "true", pretest: "patch", start: "b" }, dependencies: { ms: "2" } };
  const merged = await withChecksOf("package.json", JSON.stringify(is), JSON.stringify(was), reach);
  expect(JSON.parse(merged)).toEqual({
    scripts: { test: "jest", start: "b" },
    dependencies: { ms: "2" },
    jest: was.jest,
  });
});

test("a pyproject.toml gets its old pytest settings back, and keeps its dependencies", async () => {
  const is = '[project]\ndependencies = ["rich"]\n[tool.pytest.ini_options]\naddopts = "-k fast"\n';
  expect(parse(await withChecksOf("pyproject.toml", is, "[project]\n", reach))).toEqual({
    project: { dependencies: ["rich"] },
    tool: {},
  });
});

test.each([
  ["package.json", '\uFEFF{\r\n\t"scripts": {"test": "jest"},\r\n\t"version": "2"\r\n}', '{"scripts":{"test":"jest"}}'],
  ["package.json", "{ broken", '{"scripts":{"test":"jest"}}'],
  ["pyproject.toml", "# note\n[project]\nversion = '2'\n[tool.ruff]\nline-length = 9", "[tool.ruff]\nline-length = 9"],
])("a %s whose checks are not known to differ stays as it is (%#)", async (path, text, other) => {
  expect(await withChecksOf(path, text, other, reach)).toBe(text);
});

const ranTests = fc.array(
  fc.record({
    file: fc.constantFrom("a", "b", undefined),
    name: fc.constantFrom("x", "y", "z"),
    ok: fc.constant(true),
  }),
);

test("no test is lost by moving, reordering or adding tests", () => {
  const moved = (tests) => tests.map((each) => ({ ...each, file: "elsewhere" })).reverse();
  fc.assert(
    fc.property(ranTests, ranTests, (old, added) => lostTests(old, [...added, ...moved(old)]).length === 0),
    { seed: 1 },
  );
});

test("a test that moves to another suite, module or package is not lost", () => {
  const named = (...names) => names.map((name) => ({ name, ok: true }));
  const before = named("shop::cart::tests::adds", "shop::xml::tests::adds");
  expect(lostTests(before, named("shop::basket::tests::adds", "shop::xml::tests::adds"))).toEqual([]);
  expect(lostTests(before, named("shop::cart::tests::adds"))).toEqual(named("shop::xml::tests::adds"));
});

test("a removed test is lost, even where another has its name", () => {
  const property = fc.property(
    ranTests,
    ranTests,
    (kept, removed) => lostTests([...kept, ...removed], kept).length === removed.length,
  );
  fc.assert(property, { seed: 1 });
});
