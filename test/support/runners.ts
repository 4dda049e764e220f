import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll } from "vitest";

const at = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const cache = mkdtempSync(join(tmpdir(), "ralph-go-cache-"));
afterAll(() => rmSync(cache, { recursive: true, force: true }));

const env = (folder, more = {}) => ({ PATH: `${folder}:${process.env.PATH}`, ...more });
const pinned = at(".tools/runners/bin");

function javascript(folder, script, header, tools, more) {
  return {
    env: env(tools ? `${at(tools)}:${folder}` : folder, more),
    gate: "npm test",
    manifest: { "package.json": JSON.stringify({ name: "shop", scripts: { test: script } }) },
    ignored: "node_modules",
    codePath: "src/cart.js",
    code: (body) => `exports.total = (a, b) => ${body};\n`,
    testPath: "test/cart.test.js",
    tests: (cases) =>
      `${header}const assert = require("node:assert");\nconst { total } = require("../src/cart.js");\n${each(
        cases,
        (name, a, b, sum) => `test("${name}", () => assert.equal(total(${a}, ${b}), ${sum}));\n`,
      )}`,
  };
}

function python(gate, tests) {
  return {
    env: env(pinned),
    gate,
    manifest: { "pyproject.toml": "", "tests/__init__.py": "" },
    ignored: "__pycache__\n.pytest_cache",
    codePath: "cart.py",
    code: (body) => `def total(a, b):\n    return ${body}\n`,
    testPath: "tests/test_cart.py",
    tests,
    nameOf: (name) => `test_${name}`,
  };
}

function each(cases, write) {
  return Object.entries(cases)
    .map(([name, numbers]) => write(name, ...numbers))
    .join("");
}

const NODE_TEST = 'const { test } = require("node:test");\n';
const AVA = 'const test = (name, body) => require("ava")(name, (t) => { body(); t.pass(); });\n';
const SHAPES = {
  "node:test": javascript(dirname(process.execPath), "node --test", NODE_TEST),
  vitest: javascript(dirname(process.execPath), "vitest run", 'import { test } from "vitest";\n', "node_modules/.bin"),
  jest: javascript(dirname(process.execPath), "jest", "", ".tools/jest/node_modules/.bin"),
  mocha: javascript(dirname(process.execPath), "mocha", "const test = it;\n", ".tools/jest/node_modules/.bin"),
  ava: javascript(dirname(process.execPath), "ava", AVA, ".tools/jest/node_modules/.bin", {
    NODE_PATH: realpathSync(at(".tools/jest/node_modules")),
  }),
  pytest: python(
    "python3 -m pytest",
    (cases) =>
      `from cart import total\n${each(cases, (name, a, b, sum) => `def test_${name}():\n    assert total(${a}, ${b}) == ${sum}\n`)}`,
  ),
  unittest: python(
    "python3 -m unittest",
    (cases) =>
      `import unittest\nfrom cart import total\nclass Cart(unittest.TestCase):\n    pass\n${each(
        cases,
        (name, a, b, sum) => `    def test_${name}(self):\n        self.assertEqual(total(${a}, ${b}), ${sum})\n`,
      )}`,
  ),
  go: {
    env: env(pinned, { GOCACHE: cache, GOTOOLCHAIN: "local", CGO_ENABLED: "0" }),
    gate: "go test ./...",
    manifest: { "go.mod": "module shop\n\ngo 1.22\n" },
    ignored: "",
    codePath: "cart/cart.go",
    code: (body) => `package cart\n\nfunc Total(a, b int) int { return ${body} }\n`,
    testPath: "cart/cart_test.go",
    tests: (cases) =>
      `package cart\n\nimport "testing"\n\nvar _ testing.T\n${each(
        cases,
        (name, a, b, sum) =>
          `\nfunc Test_${name}(t *testing.T) {\n\tif got := Total(${a}, ${b}); got != ${sum} {\n\t\tt.Errorf("got %d, want ${sum}", got)\n\t}\n}\n`,
      )}`,
    nameOf: (name) => `Test_${name}`,
  },
  cargo: {
    env: env(pinned, { CARGO_NET_OFFLINE: "true", RUSTFLAGS: "-C linker=cc" }),
    gate: "cargo test",
    manifest: {
      "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    },
    ignored: "target\nCargo.lock",
    codePath: "src/lib.rs",
    code: (body) => `pub fn total(a: i32, b: i32) -> i32 {\n    ${body}\n}\n`,
    testPath: "tests/cart.rs",
    tests: (cases) =>
      each(
        cases,
        (name, a, b, sum) => `#[test]\nfn ${name}() {\n    assert_eq!(shop::total(${a}, ${b}), ${sum});\n}\n`,
      ),
  },
};

/**
 * For each runner, a tiny project that works offline once `.ci/install-tools` has run. It adds two numbers.
 * - `env` goes into the environment, `files` into the repository, and `gate` runs its one test, `adds`.
 * - `code("a - b")` is another text for `codePath`, and `tests({ adds: [1, 2, 3] })` for `testPath`.
 * - `cite("adds")` is that test as evidence.
 */
export const RUNNERS = Object.fromEntries(
  Object.entries(SHAPES).map(([runner, { manifest, ignored, nameOf = (name) => name, ...shape }]) => [
    runner,
    {
      ...shape,
      files: {
        ...manifest,
        ".gitignore": `${ignored}\n`,
        [shape.codePath]: shape.code("a + b"),
        [shape.testPath]: shape.tests({ adds: [1, 2, 3] }),
      },
      cite: (name) => `${shape.testPath}::${nameOf(name)}`,
    },
  ]),
);
