import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { affectsSetup, detect, MANIFEST_PATHSPECS, regenerateLockfile } from "../../src/config/detect/detect.ts";
import { commandOf, summaryOf } from "../../src/config/detect/recipes.ts";

const pkg = (scripts, more = {}) => JSON.stringify({ scripts, ...more });
const withDependency = (more) => pkg({ test: "jest" }, { devDependencies: { jest: "1" }, ...more });
const detectIn = (files, paths = Object.keys(files)) => detect({ paths, read: async (path) => files[path] });

async function chosen(files) {
  const { setup, gates } = await detectIn(files);
  return {
    setup: setup.map((step) => step.recipe),
    gates: Object.fromEntries(gates.map((step) => [step.name, summaryOf(step)])),
  };
}

describe("a script that another gate runs", () => {
  const gatesOf = async (scripts) => Object.keys((await chosen({ "package.json": pkg(scripts) })).gates);

  test.each([
    [{ build: "npm run typecheck && vite build", typecheck: "tsc" }, ["build"]],
    [{ build: "tsc -b && vite build", typecheck: "tsc -b", lint: "eslint ." }, ["build", "lint"]],
    [{ lint: "eslint . | tee log", pretest: "npm run lint", test: "jest" }, ["test"]],
    [{ build: "tsc", pretest: "npm run build", test: "jest" }, ["test"]],
    [{ typecheck: "tsc", lint: "tsc" }, ["typecheck"]],
    [{ lint: "eslint", test: "jest", check: "npm run lint && knip" }, ["check", "test"]],
  ])("is no gate: %j", async (scripts, gates) => expect(await gatesOf(scripts)).toEqual(gates));

  test.each([
    "npm run lint || true",
    "npm run lint; jest",
    "npm run lint | tee log",
    "npm run lint -- --quiet && jest",
    "cd web && npm run lint",
    "STRICT=0 npm run lint",
    "echo 'a && npm run lint && b' && jest",
    "eslint src && jest",
  ])("stays one beside `%s`", async (test) => {
    expect(await gatesOf({ lint: "eslint .", test })).toEqual(["lint", "test"]);
  });

  test("stays one when it builds what a gate before the other may need", async () => {
    const scripts = { build: "tsc", lint: "eslint .", pretest: "npm run build", test: "jest" };
    expect(await gatesOf(scripts)).toEqual(["build", "lint", "test"]);
  });

  test("does not come back as a Make target", async () => {
    const files = { "package.json": pkg({ lint: "x", test: "npm run lint && y" }), Makefile: "lint:\n\tnpm run lint" };
    expect((await chosen(files)).gates).toEqual({ test: "npm run test" });
  });
});

describe("setup", () => {
  test.each([
    [{ "package.json": pkg({ test: "node --test" }) }, []],
    [{ "package.json": withDependency() }, ["npm:unlocked"]],
    [{ "package.json": `\uFEFF${withDependency()}`, "package-lock.json": "" }, ["npm:locked"]],
    [{ "package.json": withDependency(), "pnpm-lock.yaml": "" }, ["pnpm:locked"]],
    [{ "package.json": withDependency({ packageManager: "pnpm@9.0.0" }), "yarn.lock": "" }, ["pnpm:unlocked"]],
    [{ "package.json": withDependency(), "yarn.lock": "# v1" }, ["yarn:locked"]],
    [{ "package.json": withDependency(), "yarn.lock": "__metadata:\n" }, ["yarn:immutable"]],
    [
      { "requirements.txt": "flask", "requirements-dev.txt": "" },
      ["pip:venv", "pip:requirements.txt", "pip:requirements-dev.txt"],
    ],
    [
      { "pyproject.toml": '[project]\r\n[project.optional-dependencies]\r\ntest = ["pytest"]' },
      ["pip:venv", "pip-extra:test", "pip:pytest"],
    ],
    [{ "pyproject.toml": "[project]\ndependencies = []" }, []],
    [{ "pyproject.toml": "[project]", "uv.lock": "" }, ["uv:project"]],
    [{ "pyproject.toml": "[tool.poetry]" }, ["poetry:project"]],
    [{ "go.mod": "", "go.sum": "" }, ["go:download"]],
    [{ "Cargo.toml": "" }, []],
  ])("for %j is %j", async (files, setup) => expect((await chosen(files)).setup).toEqual(setup));
});

describe("gates", () => {
  const unittest = "import unittest\n";
  const workspace = pkg({}, { workspaces: ["packages/*"] });

  test.each([
    ["an empty repository", {}, {}],
    ["npm's placeholder", { "package.json": pkg({ test: 'echo "Error: no test specified" && exit 1' }) }, {}],
    [
      "scripts that watch or fix",
      { "package.json": pkg({ test: "jest --watch", lint: "npm run x", x: "eslint --fix", build: "tsc -w" }) },
      {},
    ],
    [
      "a second choice of script",
      { "package.json": pkg({ test: "jest --watchAll", "test:ci": "jest -w 2 --watchAll=false" }) },
      { test: "npm run test:ci" },
    ],
    [
      "a check that repeats the rest",
      { "package.json": pkg({ lint: "x", test: "y", check: "npm run lint && npm test" }) },
      { lint: "npm run lint", test: "npm run test" },
    ],
    ["a manifest that does not parse", { "package.json": "{" }, { test: "npm run test" }],
    [
      "a workspace",
      { "package.json": workspace, "packages/a/package.json": pkg({ test: "x" }), "packages/b/package.json": "{}" },
      { test: "npm run test --workspaces --if-present" },
    ],
    [
      "a workspace with a placeholder",
      {
        "package.json": workspace,
        "packages/a/package.json": pkg({ test: "x" }),
        "packages/b/package.json": pkg({ test: "exit 1" }),
      },
      { "packages/a: test": "npm run test" },
    ],
    [
      "a pnpm workspace",
      {
        "package.json": "{}",
        "pnpm-workspace.yaml": "packages:\n - ./apps/**",
        "apps/a/package.json": pkg({ test: "x" }),
      },
      { test: "pnpm --recursive --if-present run test" },
    ],
    [
      "configured Python tools",
      { "pyproject.toml": "[tool.ruff.lint]\n[tool.mypy]\n[tool.pytest.ini_options]" },
      { typecheck: "mypy .", lint: "ruff check --no-fix .", test: "python3 -m pytest" },
    ],
    ["Python tools in comments", { "pyproject.toml": "# [tool.ruff] pytest" }, {}],
    ["unittest", { "tests/test_a.py": unittest }, { test: "python3 -m unittest discover -s tests" }],
    ["tests that unittest would miss", { "test_a.py": `${unittest}def test_a(): pass` }, { test: "python3 -m pytest" }],
    ["a recent Go", { "go.mod": "go 1.22.0" }, { lint: "go vet ./...", test: "go test -fullpath ./..." }],
    [
      "subfolders",
      { "package.json": "{}", "web/package.json": pkg({ test: "x" }), "api/Cargo.toml": "", "examples/go.mod": "" },
      { "web: test": "npm run test", "api: test": "cargo test --workspace" },
    ],
    ["the root before subfolders", { "Cargo.toml": "", "core/Cargo.toml": "" }, { test: "cargo test --workspace" }],
    [
      "two languages",
      { "package.json": pkg({ test: "x" }), "Cargo.toml": "" },
      { test: "npm run test", "cargo test": "cargo test --workspace" },
    ],
    [
      "Make",
      { Makefile: "all: app\ncheck: test\ntest: app\n\t./app\nlint:\n\tblack .\nbuild := x" },
      { build: "make all", test: "make test" },
    ],
    [
      "a Makefile that wraps",
      { "go.mod": "", Makefile: "test:\n\t@echo hi\n\t$(GO) test ./...\nlint:\n\tstaticcheck" },
      { lint: "go vet ./...", test: "go test ./...", "make lint": "make lint" },
    ],
    [
      "a script that wraps Make",
      { "package.json": pkg({ test: "make test" }), Makefile: "test:\n\t./t" },
      { test: "npm run test" },
    ],
  ])("for %s", async (_, files, gates) => expect((await chosen(files)).gates).toEqual(gates));

  test("have unique names and known recipes, whatever the manifests hold", async () => {
    const names = [
      "package.json",
      "pnpm-workspace.yaml",
      "pyproject.toml",
      "Makefile",
      "go.mod",
      "Cargo.toml",
      "test_a.py",
    ];
    const content = fc.oneof(
      fc.string(),
      fc.json(),
      fc.jsonValue().map((value) => pkg(value, { workspaces: value })),
    );
    const files = fc.dictionary(fc.constantFrom(...names, ...names.map((name) => `a/${name}`)), content);
    const property = fc.asyncProperty(files, async (tree) => {
      const { setup, gates } = await detectIn(tree);
      expect(new Set(gates.map((gate) => gate.name)).size).toBe(gates.length);
      expect([...setup, ...gates].map(commandOf)).not.toContain(undefined);
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test("are found through git and run in a folder with an awkward name", async () => {
    const cwd = mkdtempSync(join(tmpdir(), "ralph-detect-"));
    onTestFinished(() => rmSync(cwd, { recursive: true }));
    const files = {
      "-it's $(here)/package.json": pkg({ test: "node -e 'process.exit(7)'" }),
      "src/deep/test_a.py": "",
    };
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), text);
    }
    execFileSync("git", ["init", "-q"], { cwd });
    const listed = execFileSync("git", ["ls-files", "-o", "--", ...MANIFEST_PATHSPECS], { cwd, encoding: "utf8" });
    expect(listed).toBe("-it's $(here)/package.json\n");
    const { gates } = await detectIn(files, [listed.trim()]);
    expect(spawnSync("sh", ["-c", commandOf(gates[0])], { cwd }).status).toBe(7);
  });
});

test.each([
  ["npm:test; rm -rf .", "."],
  ["constructor", "."],
  ["npm:test", "/etc"],
  ["npm:test", "a/../.."],
])("a forged step %s in %s has no command", (recipe, dir) => {
  expect(commandOf({ name: "test", recipe, dir })).toBeUndefined();
});

test("only manifests and lockfiles affect setup", () => {
  expect(["a/package.json", "uv.lock", "requirements/base.txt", "go.sum"].every(affectsSetup)).toBe(true);
  expect(["src/a.ts", "tests/test_a.py", "notes.txt"].some(affectsSetup)).toBe(false);
});

test("a lockfile is regenerated in its own folder, without install scripts", () => {
  expect(regenerateLockfile("web/package-lock.json")).toMatch(/cd \.\/web\/ .*--package-lock-only --ignore-scripts/);
  expect(["package.json", "../yarn.lock"].map(regenerateLockfile)).toEqual([undefined, undefined]);
});
