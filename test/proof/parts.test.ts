import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { citedTest } from "../../src/proof/citation.ts";
import { newDependencies } from "../../src/proof/dependencies.ts";
import { fingerprintOf } from "../../src/proof/fingerprint.ts";
import { readJunit } from "../../src/proof/junit.ts";
import { commandsIn, provesNothing, word } from "../../src/proof/shell.ts";
import { testCommand } from "../../src/proof/test-command.ts";

test("a command proves nothing when nothing in the repository can make it fail", () => {
  const empty = [
    "true",
    " ",
    ":",
    "exit 0",
    "echo 'a; grep b'",
    "cd web && echo ok # npm test",
    "npm test || true",
    "grep a b; exit 0",
    "bash -c 'true'",
    'node -e "process.exit(0)"',
  ];
  const real = [
    "test -e a",
    "echo a | grep -f b",
    "grep -q a b && echo ok",
    "grep a b || { echo no; exit 1; }",
    "node -e 'require(\"./a\")'",
    "! grep a b",
  ];
  expect([...empty, ...real].filter(provesNothing)).toEqual(empty);
});

test("any text reaches a command as one word", () => {
  const texts = fc.sample(fc.string({ unit: fc.constantFrom(..."a '\"$`\\;*\n(é~") }), { seed: 1, numRuns: 200 });
  const printed = execFileSync("sh", ["-c", `printf '%s\\0' ${texts.map(word).join(" ")}`], { encoding: "utf8" });
  expect(printed.split("\0").slice(0, -1)).toEqual(texts);
});

test("a command that people read has no needless backslash", () => {
  expect(["a.py::test_adds", "--import=tsx", "^TestAdds$"].map(word).join(" ")).toBe(
    "a.py::test_adds --import=tsx '^TestAdds$'",
  );
});

test.each([
  [
    "echo a\nnpm test",
    [
      ["echo", "a"],
      ["npm", "test"],
    ],
  ],
  ["echo 'a\nb' \\\n c", [["echo", "a\nb", "c"]]],
  ['jest "$FILE" 2>&1 # all', [["jest", "$FILE", "2>&1"]]],
  ["make ${{ matrix.goal }}", [["make", "${{", "matrix.goal", "}}"]]],
])("the commands in %j are recognised", (script, commands) => expect(commandsIn(script)).toEqual(commands));

test("a cited test is read as people write it, and stays inside the repository", () => {
  expect(citedTest(" ./test/a.py::Cart::test_adds ")).toEqual({ path: "test/a.py", name: ["Cart", "test_adds"] });
  expect(citedTest("a.test.js:12 > cart > adds")).toEqual({ path: "a.test.js", name: ["cart", "adds"] });
  expect(["../a.js", "/a.js", "a/../../b.js"].map(citedTest)).toEqual([undefined, undefined, undefined]);
});

test("a test's command keeps how the project loads tests, and an unknown runner gives none", async () => {
  const command = (text, script, path = "web/a.test.ts") => {
    const read = async (file) =>
      file === "web/package.json" ? JSON.stringify({ scripts: { test: script } }) : undefined;
    return testCommand({ path, text }, [], { gates: "", read });
  };
  const { script } = await command('import "node:test"', "TZ=UTC node --import tsx --test --test-name-pattern=x src");
  expect(script).toMatch(/^\(cd \.\/web .*; TZ=UTC node --import tsx --test .\/a.test.ts\)$/);
  expect(await command("", "jasmine")).toBeUndefined();
  expect(await command('import "@playwright/test"', "vitest")).toBeUndefined();
  expect(await command("", "jest", "web/a_spec.rb")).toBeUndefined();
});

test.each([
  [
    "package.json",
    '{"dependencies":{"a":"1"}}',
    '\uFEFF{"devDependencies":{"a":"2","b":"1","own":"workspace:*"}}',
    ["b (npm)"],
  ],
  ["package.json", "{}", "{ broken", []],
  ["requirements-dev.txt", "My_Lib==1", "my-lib==2\r\n# note\r\n-r base.txt\r\nhttpx[http2]>=1", ["httpx (Python)"]],
  [
    "pyproject.toml",
    "",
    '[project]\ndependencies = ["rich>1"]\n[tool.poetry.group.dev.dependencies]\npython = "3"\nruff = "1"',
    ["rich (Python)", "ruff (Python)"],
  ],
  [
    "api/go.mod",
    "require a.dev/x v1.0.0",
    "go 1.22\nrequire (\n\ta.dev/x v1.1.0\n\ta.dev/y v1.0.0\n\ta.dev/z v1.0.0 // indirect\n)",
    ["a.dev/y (Go)"],
  ],
  [
    "Cargo.toml",
    "",
    '[dependencies]\nown = { path = "x" }\n[target.unix.dev-dependencies.serde]\nversion = "1"',
    ["serde (Cargo)"],
  ],
])("new dependencies in %s (%#)", (path, before, after, expected) => {
  expect(newDependencies([{ before: { path, text: before }, after: { path, text: after } }])).toEqual(expected);
});

test("a JUnit report counts the tests that ran", () => {
  const cases =
    '<testcase name="a"/><testcase><skipped/></testcase><testcase><system-out><![CDATA[<testcase/>]]></system-out></testcase>';
  expect(readJunit(`<testsuites tests="9"><testsuite>${cases}</testsuite></testsuites>`)).toHaveLength(2);
});

test("a fingerprint changes with the files that its paths match, and with nothing else", () => {
  const tree = { "web/.env": "a", "web/docs/a.md": "a", "api/main.go": "a" };
  const print = (changes, paths = ["./web/", "!**/*.md"]) =>
    fingerprintOf(
      { run: "x", paths },
      Object.entries({ ...tree, ...changes }).map(([path, id]) => `100644 blob ${id}\t${path}`),
    );
  expect(print({ "api/main.go": "b", "web/docs/a.md": "b" })).toBe(print({}));
  expect(new Set([{}, { "web/.env": "b" }, { "web/new": "a" }].map((changes) => print(changes))).size).toBe(3);
  expect(print({}, ["wbe/**"])).toBeUndefined();
});
