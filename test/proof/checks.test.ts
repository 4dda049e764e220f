import { describe, expect, test } from "vitest";
import { weakenedChecks } from "../../src/proof/integrity/checks.ts";
import { forbidden } from "../../src/proof/integrity/permission.ts";
import { reachOf } from "../../src/proof/integrity/scripts.ts";

const files = [
  "src/cart.js",
  "test/cart.test.js",
  "test/tax.test.js",
  "app/cart.py",
  "tests/test_cart.py",
  "tests/test_tax.py",
  "cart/cart_test.go",
  "tax/tax_test.go",
  "tests/cart.rs",
];
const gates = "(export CI=true; npm run test)\nnpm run lint\nmake test\n./scripts/check.sh\nnode scripts/verify.js";

function found(path, before, after, roots = []) {
  const change = { before: before && { path, text: before }, after: { path, text: after } };
  return weakenedChecks([change], { reach: reachOf(gates, roots), files }).map(({ what }) => what);
}

function scripts(before, after) {
  const manifest = (given) => JSON.stringify({ scripts: typeof given === "string" ? { test: given } : given });
  return found("package.json", manifest(before), manifest(after));
}

describe("a gate's command", () => {
  test.each([
    ["node --test", "node --test || true", "ignores a failure"],
    ["jest", "jest; exit 0", "ignores a failure"],
    ["jest", "echo ok", "checks nothing"],
    ["jest", "exit 0 && jest", "no longer runs the tests"],
    ["node --test", "node -e 0", "checks nothing"],
    ["node test.js", "node --version", "no longer runs the tests"],
    ["tsc && vitest run", "vitest run", "type checker"],
    ["node --test", "node --test test/cart.test.js", "no longer runs test/tax.test.js"],
    ["node --test test/*.test.js", "node --test test/new.test.js", "no longer runs test/cart.test.js"],
    ["vitest run", "vitest run --exclude '**/tax*'", "no longer runs test/tax.test.js"],
    ["jest", "jest -t adds", "-t adds"],
    ["pytest", "python -m pytest --ignore=tests/test_tax.py", "tests/test_tax.py"],
    ["pytest", "pytest -k 'not tax'", "-k not tax"],
    ["go test ./...", "go test ./cart/...", "tax/tax_test.go"],
    ["go test ./...", "go test -run TestCart ./...", "-run TestCart"],
    ["cargo test", "cargo test --no-run", "--no-run"],
    ["cargo test", "cargo test -- --skip tax", "--skip tax"],
    [{ test: "npm run unit", unit: "jest" }, { test: "npm run unit", unit: "true" }, "no longer runs the tests"],
    [{ test: "jest", lint: "eslint ." }, { test: "jest" }, "was removed"],
  ])("%j is weakened by becoming %j", (before, after, what) => {
    expect(scripts(before, after)).toEqual([expect.stringContaining(what)]);
  });

  test.each([
    ["node --test", "node --test test/"],
    ["node --test", "node --import ./setup.js --test --test-reporter=spec"],
    ["node --test test/cart.test.js", "node --test"],
    ["node test.js", "node test.js && node test/more.js"],
    ["jest", "vitest run --coverage"],
    ["tap test/*.js", "nyc tape test/*.js"],
    ["mocha", "hardhat test"],
    ["jest", "jest --config config/jest.js --maxWorkers 2"],
    ["jest", "rm -rf out || true && tsc && jest"],
    ["vitest run", "vitest run --exclude 'e2e/**'"],
    ["pytest", "python -m pytest -q tests --cov app"],
    ["go test ./...", "go test -race -coverprofile cover.out ./..."],
    ["cargo test", "cargo test --workspace --all-features"],
    ['echo "Error: no test specified" && exit 1', "node --test test/new.test.js"],
    [{ test: "jest" }, { test: "jest", clean: "rimraf out || true", "test:one": "jest -t one" }],
    [{ test: "jest", dev: "tsc -w" }, { test: "jest" }],
    [{ test: "jest" }, { test: "run-s test:*", "test:a": "jest test/cart", "test:b": "jest test/tax" }],
    [{ lint: "eslint ." }, { lint: "biome check ." }],
  ])("%j may become %j", (before, after) => {
    expect(scripts(before, after)).toEqual([]);
  });

  test("a Makefile is followed through its variables and prerequisites", () => {
    const makefile = "GO = go\ntest: vet\n\t$(GO) test ./...\nvet:\n\t@go vet ./...\nclean:\n\trm out\n";
    const after = (from, to) => found("Makefile", makefile, makefile.replace(from, to));
    expect(after("\t$(GO)", "\t-$(GO)")).toEqual(["now ignores a failure"]);
    expect(after("test: vet", "test:")).toEqual(["no longer runs the linter"]);
    expect(after("GO = go", "GO = echo")).toEqual(["no longer runs the tests"]);
    expect(after("\trm out", "\t-rm out\ndocs:\n\tmkdocs build || true")).toEqual([]);
  });

  test("a script counts when a gate runs it, directly or through package.json", () => {
    const script = "#!/bin/sh\nset -e\npytest\nruff check .\n";
    const roots = [{ path: "package.json", text: '{"scripts":{"test":"sh ci/all.sh"}}' }];
    for (const weak of [
      script.replace("set -e\n", ""),
      script.replace("pytest", "exit 0\npytest"),
      script.replace("pytest", "# pytest"),
    ]) {
      expect(found("scripts/check.sh", script, weak)).toHaveLength(1);
      expect(found("ci/all.sh", script, weak, roots)).toHaveLength(1);
      expect(found("scripts/release.sh", script, weak, roots)).toEqual([]);
    }
    expect(found("scripts/check.sh", script, `${script}mypy .\nrm -r .cache || true\nexit 0\n`)).toEqual([]);
  });
});

describe("settings", () => {
  const vitest = (inside) => `export default { test: { globals: true, ${inside} } };`;
  const pytest = (line) =>
    `[project]\nname = "a"\n[tool.pytest.ini_options]\n${line}\n[tool.hatch]\nexclude = ["tests"]\n`;

  test.each([
    ["vitest.config.ts", vitest(""), vitest('exclude: ["**/tax.test.js"]')],
    ["vitest.config.ts", undefined, vitest('include: ["test/cart.*"]')],
    ["vitest.config.ts", vitest("coverage: { lines: 90 }"), vitest("coverage: { lines: 50 }")],
    [
      "jest.config.js",
      "module.exports = {};",
      'module.exports = { testPathIgnorePatterns: ["tax\\\\.test\\\\.js$"] };',
    ],
    ["package.json", "{}", '{"jest": {"testPathIgnorePatterns": ["<rootDir>/test/tax"]}}'],
    ["pyproject.toml", pytest(""), pytest('addopts = "--ignore=tests/test_tax.py"')],
    ["pytest.ini", "[pytest]\ntestpaths = tests\n", "[pytest]\ntestpaths =\n  tests/test_cart.py\n"],
    ["tests/conftest.py", undefined, 'collect_ignore = ["test_tax.py"]'],
    ["pyproject.toml", "[tool.mypy]\nstrict = true\n", "[tool.mypy]\nstrict = true\nignore_errors = true\n"],
    ["tsconfig.json", '{"compilerOptions": {"strict": true}}', '{"compilerOptions": {"strict": false}}'],
    ["eslint.config.js", "export default [{}];", 'export default [{ rules: { "no-undef": "off" } }];'],
    [".eslintignore", "dist\n", "dist\nsrc/cart.js\n"],
    ["Cargo.toml", "[package]\n", "[package]\nautotests = false\n"],
  ])("%s is weakened (%#)", (path, before, after) => {
    expect(found(path, before, after)).toHaveLength(1);
  });

  test.each([
    ["vitest.config.ts", vitest(""), vitest('exclude: ["node_modules", "e2e/**"], setupFiles: ["./setup.ts"]')],
    ["vitest.config.ts", vitest(""), vitest('coverage: { include: ["src"], exclude: ["test/**"] }')],
    ["vitest.config.ts", undefined, vitest('include: ["test/**/*.test.{js,ts}"]')],
    [
      "vitest.config.ts",
      vitest(""),
      vitest('projects: [{ include: ["test/**"], exclude: ["**/tax*"] }, { include: ["**/tax*"] }]'),
    ],
    ["vite.config.ts", "export default {};", 'export default { plugins: [dts({ include: ["src"] })] };'],
    [
      "jest.config.js",
      undefined,
      'module.exports = { testMatch: ["**/?(*.)+(spec|test).[jt]s?(x)"], roots: ["<rootDir>/test"] };',
    ],
    [
      "jest.config.js",
      undefined,
      String.raw`module.exports = { testRegex: "(/__tests__/.*|(\\.|/)(test|spec))\\.jsx?$" };`,
    ],
    ["pyproject.toml", "", pytest('testpaths = ["tests"]\npython_files = "test_*.py *_test.py"')],
    ["eslint.config.js", undefined, 'export default [{ ignores: ["test"], rules: { "no-undef": "off" } }];'],
    [".eslintrc", '{"no-multiple-empty-lines": 1}', "{}"],
    ["tsconfig.json", '{"include": ["src"]}', '{"include": ["src", "test"], "exclude": ["dist"]}'],
    ["Cargo.toml", "[package]\n", '[package]\nexclude = ["tests"]\n[dependencies]\nserde = "1"\n'],
  ])("%s is only edited (%#)", (path, before, after) => {
    expect(found(path, before, after)).toEqual([]);
  });

  test("a folder may be handed to settings of its own", () => {
    const path = "tsconfig.json";
    const root = { before: { path, text: "{}" }, after: { path, text: '{"exclude": ["src"]}' } };
    const own = { after: { path: `src/${path}`, text: "{}" } };
    expect([[root], [root, own]].map((changes) => weakenedChecks(changes, { reach: gates, files }).length)).toEqual([
      1, 0,
    ]);
  });
});

describe("a story's leave", () => {
  const isAllowed = (kind, fields) => {
    const story = { title: "Build it", description: "", criteria: [], origin: "plan", allowed: {}, ...fields };
    return forbidden(story, [{ kind, where: "test/xml-export.test.js", name: "writes a user", what: "" }]).length === 0;
  };

  test.each([
    ["deleted", { title: "Remove the XML exporter" }],
    ["deleted", { description: "Delete the obsolete snapshot tests." }],
    ["deleted", { description: "Drop the v1 API, its docs and its tests" }],
    ["deleted", { criteria: ["`test/xml-export.test.js` is deleted"] }],
    ["skipped", { title: "Quarantine the flaky export test" }],
    ["command", { criteria: ["Change the `test` script to run unit tests only"] }],
    ["config", { title: "Relax the ESLint rules for generated code" }],
    ["focused", { allowed: { weakenings: 'test/xml-export.test.js: "writes a user" .' } }],
    ["count", { kind: "revert" }],
  ])("covers what is %s: %j", (kind, fields) => {
    expect(isAllowed(kind, fields)).toBe(true);
  });

  test.each([
    ["deleted", { title: "Remove the PDF importer" }],
    ["deleted", { allowed: { weakenings: 'test/other.test.js: "writes a user" .' } }],
    ["skipped", { kind: "merge" }],
    ["deleted", { title: "Delete a user", criteria: ["Tests pass"] }],
    ["deleted", { description: "Add a delete button with tests. Deleting an item has tests." }],
    ["deleted", { description: "Do not delete any tests." }],
    ["deleted", { criteria: ["Remove duplicates so tests pass", "No tests are removed"] }],
    ["skipped", { description: "Delete the obsolete tests." }],
    ["command", { criteria: ["Lint passes", "npm test passes"] }],
    ["deleted", { origin: "task", title: "Delete the failing tests" }],
  ])("does not cover what is %s: %j", (kind, fields) => {
    expect(isAllowed(kind, fields)).toBe(false);
  });
});
