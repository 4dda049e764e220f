import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { citedTest } from "../../src/proof/criteria.ts";
import { testCommand } from "../../src/proof/test-command.ts";

const MODULES = fileURLToPath(new URL("../../node_modules", import.meta.url));
const SCRIPT = `describe("cart", () => { it("it's $(good) [1]", () => {}); it("bad", () => { throw new Error("no"); }); });
describe("fine", () => { it("one", () => {}); }); describe("idle", () => { it.skip("skipped", () => {}); });`;
const SCRIPT_CASES = {
  "it's $(good) [1]": "passed",
  "cart::it's $(good) [1]": "passed",
  fine: "passed",
  bad: "failed",
  skipped: "absent",
  idle: "absent",
  nothing: "absent",
};
const CASE = `import unittest
class Cart(unittest.TestCase):
    def test_good(self): pass
    def test_good_too(self): self.fail()
    @unittest.skip("later")
    def test_skipped(self): pass
`;
const PYTHON_CASES = {
  test_good: "passed",
  "Cart::test_good": "passed",
  test_good_too: "failed",
  test_skipped: "absent",
  test_nothing: "absent",
};

const PROJECTS = [
  {
    probe: "node -v",
    path: "a b.test.mjs",
    text: `import { describe, it } from "node:test"; ${SCRIPT}`,
    cases: SCRIPT_CASES,
  },
  {
    probe: "vitest -v",
    path: "a.test.mjs",
    text: `import { describe, it } from "vitest"; ${SCRIPT}`,
    cases: SCRIPT_CASES,
  },
  {
    probe: "jest --version",
    path: "a.test.js",
    text: SCRIPT,
    cases: SCRIPT_CASES,
    beside: { "package.json": '{"scripts":{"test":"jest"}}' },
  },
  { probe: "python3 -V", path: "tests/test_a.py", text: CASE, cases: PYTHON_CASES, beside: { "setup.py": "" } },
  {
    probe: "python3 -m pytest --version",
    path: "tests/test_a.py",
    text: `${CASE}import pytest\n@pytest.mark.parametrize("n", [1, 2])\ndef test_rows(n): pass\n`,
    cases: { ...PYTHON_CASES, test_rows: "passed" },
    beside: { "pyproject.toml": "" },
  },
  {
    probe: "go version",
    path: "cart/a_test.go",
    text: `package cart\nimport "testing"\nfunc TestGood(t *testing.T) { t.Run("a row", func(t *testing.T) {}) }
func TestGoodToo(t *testing.T) { t.Fail() }\nfunc TestSkipped(t *testing.T) { t.Skip() }\n`,
    cases: {
      TestGood: "passed",
      "TestGood/a row": "passed",
      "TestGood/none": "absent",
      TestGoodToo: "failed",
      TestSkipped: "absent",
      TestNothing: "absent",
    },
    beside: { "go.mod": "module shop\n" },
  },
  {
    probe: "cargo -V",
    path: "src/lib.rs",
    text: "#[cfg(test)] mod tests { #[test] fn good() {} #[test] fn good_too() { panic!() } #[test] #[ignore] fn skipped() {} }",
    cases: { good: "passed", "tests::good": "passed", good_too: "failed", skipped: "absent", nothing: "absent" },
    beside: { "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\n' },
  },
];

const env = { ...process.env, CI: "true", PATH: `${process.env.PATH}:${MODULES}/.bin`, VITEST: undefined };

for (const { probe, path, text, cases, beside = { "package.json": "{}" } } of PROJECTS) {
  const isInstalled = spawnSync("sh", ["-c", probe], { env }).status === 0;
  test.runIf(isInstalled)(`cited tests are judged rightly where "${probe}" works`, { timeout: 600_000 }, async () => {
    const root = mkdtempSync(join(tmpdir(), "ralph-runner-"));
    onTestFinished(() => rmSync(root, { recursive: true }));
    const files = new Map(
      Object.entries({ ...beside, [path]: text }).map(([name, content]) => [`app/${name}`, content]),
    );
    for (const [name, content] of files) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      writeFileSync(join(root, name), content);
    }
    symlinkSync(MODULES, join(root, "node_modules"));
    const runs = new Map();
    const judged = {};
    for (const name of ["", ...Object.keys(cases)]) {
      const cited = citedTest(`app/${path}::${name}`);
      const { script, judge } = await testCommand({ path: cited.path, text }, cited.name, {
        gates: "",
        read: async (file) => files.get(file),
      });
      runs.set(
        script,
        runs.get(script) ?? spawnSync("bash", ["-c", `${script} 2>&1`], { cwd: root, env, encoding: "utf8" }),
      );
      const { stdout, status } = runs.get(script);
      judged[name] = judge(stripVTControlCharacters(stdout).split("\n"), status === 0);
    }
    expect(judged).toEqual({ "": "failed", ...cases });
  });
}
