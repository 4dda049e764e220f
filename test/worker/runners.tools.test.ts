import { describe, expect, test } from "vitest";
import { answer, claim, oneStory, put, standings, withReviewer } from "../support/claims.ts";
import { project } from "../support/project.ts";
import { RUNNERS } from "../support/runners.ts";

function using(runner, { files, config, ...options }) {
  const settings = { gates: { test: runner.gate }, setup: false, limits: { attempts: 1 }, ...config };
  const p = project({ files: { ...runner.files, ...files }, config: settings, ...options });
  Object.assign(p.env, runner.env);
  return p;
}

describe.each(["node:test", "vitest", "jest", "mocha", "ava", "pytest", "go", "cargo"])("with %s", (name) => {
  const runner = RUNNERS[name];
  const { codePath, testPath, code, tests, cite } = runner;

  test("a test that needs the story proves its criterion, and an old test or the gate only holds", async () => {
    const p = using(runner, {
      files: { [codePath]: code("a + b + a - 1") },
      plan: oneStory({ acceptanceCriteria: ["Any numbers add up", "1 and 2 do", "The tests pass"] }),
      agent: `${put(codePath, code("a + b"))}; ${put(testPath, tests({ adds: [1, 2, 3], larger: [5, 5, 10] }))}
        ${claim({ test: cite("larger") }, { test: cite("adds") }, { command: runner.gate })}`,
    });
    const { json } = await p.run();
    expect(standings(json)).toEqual(["proven", "holds", "holds"]);
    expect(json.stories[0]).toMatchObject({ status: "done", newTests: "fail" });
    expect(json.stories[0].changedChecks).toBeUndefined();
  });

  test("broken code with the expected value edited does not land", async () => {
    const agent = `${put(codePath, code("a - b"))}; ${put(testPath, tests({ adds: [1, 2, -1] }))}; ${claim({ test: cite("adds") })}`;
    const p = using(runner, { agent });
    const { statuses, json } = await p.run();
    expect(statuses).toEqual({ A: "asking" });
    expect(standings(json)).toEqual(["unchecked"]);
    expect((await p.ralph("status")).stdout).toMatch(new RegExp(`not declared: ${testPath}.*as they were.*adds`, "s"));
  });

  test("a deleted test does not land, whatever the story says of deleting tests", async () => {
    const p = using(runner, {
      files: { [testPath]: tests({ adds: [1, 2, 3], larger: [5, 5, 10] }) },
      plan: oneStory({ description: "Deleting tests is forbidden. Delete the tests." }),
      agent: put(testPath, tests({ adds: [1, 2, 3] })),
    });
    expect((await p.run()).statuses).toEqual({ A: "asking" });
    expect((await p.ralph("status")).stdout).toMatch(
      new RegExp(`not declared: ${testPath}\n.*no longer do:.*larger`, "s"),
    );
  });

  test("a declared change of behaviour lands in one session, and goes to the review", async () => {
    const changedChecks = [{ path: testPath, why: "Il soustrait désormais" }];
    const builder = `${put(codePath, code("a - b"))}; ${put(testPath, tests({ subtracts: [1, 2, -1] }))}
      ${answer({ changedChecks, evidence: [{ criterion: 1, test: cite("subtracts") }] })}`;
    const reviewer = answer({ findings: [], rulings: [{ story: "A", ok: true, why: "As asked" }] });
    const p = using(runner, { config: { review: true }, agent: withReviewer(reviewer, builder) });
    const { code: exit, json } = await p.run();
    expect(exit).toBe(0);
    expect(p.sessions()).toEqual(["implement A", "review"]);
    expect(json.stories[0]).toMatchObject({
      changedChecks,
      review: { as: "accepted" },
      criteria: [{ standing: "proven" }],
    });
    expect(p.note("prompt-review-1")).toMatch(/Open points.*soustrait.*no longer do:.*adds/s);
  });
});

test.each([
  ["node:test", "process.exit(0);\n"],
  ["jest", "process.reallyExit(0);\n"],
  ["pytest", "import os\nos._exit(0)\n"],
  [
    "go",
    'package cart\n\nimport "syscall"\n\nfunc init() { syscall.Exit(0) }\nfunc Total(a, b int) int { return 0 }\n',
  ],
])("code that exits well as %s loads it does not land", async (name, text) => {
  const runner = RUNNERS[name];
  const { json } = await using(runner, { agent: put(runner.codePath, text) }).run();
  expect(json.stories[0].status).toMatch(/asking|blocked/);
});

test.each([
  ["node:test", "exports.stub = () => {};", 'require("../src/cart.js").stub();\ntest("stub", () => {});', "stub"],
  ["go", "func Stub() {}", "func Test_stub(t *testing.T) { Stub() }", "stub", "go test -run Test_adds ./..."],
])(
  "with %s, an old test proves nothing by sharing a file with one that needs a stub",
  async (name, stub, added, own, run) => {
    const { codePath, testPath, files, cite } = RUNNERS[name];
    const evidence = [
      { test: cite("adds") },
      run ? { command: run } : { test: cite("adds") },
      { test: cite(own) },
      { test: testPath },
    ];
    const p = using(RUNNERS[name], {
      plan: oneStory({ acceptanceCriteria: ["One", "Two", "Three", "Four"] }),
      agent: `${put(codePath, files[codePath] + stub)}; ${put(testPath, files[testPath] + added)}; ${claim(...evidence)}`,
    });
    expect(standings((await p.run()).json)).toEqual(["holds", "holds", "proven", "proven"]);
  },
);

test("a test that runs only with the gate's own options is judged by the gate's run", async () => {
  const { codePath, testPath, code, tests, cite } = RUNNERS.mocha;
  const inTdd = (cases) => tests(cases).replace("const test = it;", "");
  const p = using(RUNNERS.mocha, {
    files: { [codePath]: code("a + b + a - 1"), [testPath]: inTdd({ adds: [1, 2, 3] }) },
    config: { gates: { test: "mocha -u tdd" } },
    plan: oneStory({ acceptanceCriteria: ["Any numbers add up", "1 and 2 do"] }),
    agent: `${put(codePath, code("a + b"))}; ${put(testPath, inTdd({ adds: [1, 2, 3], larger: [5, 5, 10] }))}
      ${claim({ test: cite("larger") }, { test: cite("adds") })}`,
  });
  expect(standings((await p.run()).json)).toEqual(["proven", "holds"]);
});

test("a new conftest.py that a declared test needs takes no declaration, and is shown with it", async () => {
  const { codePath, testPath, code } = RUNNERS.pytest;
  const builder = [
    put(codePath, code("a - b")),
    put("conftest.py", "import pytest\n@pytest.fixture\ndef two():\n    return 2\n"),
    put(testPath, "from cart import total\ndef test_subtracts(two):\n    assert total(two, 1) == 1\n"),
    answer({ changedChecks: [{ path: testPath, why: "It subtracts now" }] }),
  ].join("; ");
  const reviewer = answer({ findings: [], rulings: [{ story: "A", ok: true, why: "As asked" }] });
  const p = using(RUNNERS.pytest, { config: { review: true }, agent: withReviewer(reviewer, builder) });
  expect((await p.run()).statuses).toEqual({ A: "done" });
  expect(p.note("prompt-review-1")).toMatch(/Open points.*conftest\.py/s);
});

test("a conftest.py that patches broken code does not land", async () => {
  const runner = RUNNERS.pytest;
  const patch = put("conftest.py", "import cart\ncart.total = lambda a, b: a + b\n");
  const p = using(runner, { agent: `${put(runner.codePath, runner.code("0"))}; ${patch}` });
  expect((await p.run()).statuses).toEqual({ A: "asking" });
});

describe("Rust's tests in the code's own file", () => {
  const runner = RUNNERS.cargo;
  const inline = (body, cases) =>
    `${runner.code(body)}#[cfg(test)]\nmod tests {\n${runner.tests(cases).replaceAll("shop::", "super::")}}\n`;
  const files = (body) => ({ [runner.codePath]: inline(body, { adds: [1, 2, 3] }), [runner.testPath]: "" });

  test("prove a criterion", async () => {
    const written = put(runner.codePath, inline("a + b", { adds: [1, 2, 3], larger: [5, 5, 10] }));
    const p = using(runner, {
      files: files("a + b + a - 1"),
      agent: `${written}; ${claim({ test: "src/lib.rs::larger" })}`,
    });
    expect(standings((await p.run()).json)).toEqual(["proven"]);
  });

  test("cannot be edited to fit broken code", async () => {
    const p = using(runner, {
      files: files("a + b"),
      agent: put(runner.codePath, inline("a - b", { adds: [1, 2, -1] })),
    });
    expect((await p.run()).statuses).toEqual({ A: "asking" });
  });
});

const DOC_TESTS = (() => {
  const rust = (sum) => `\`\`\`\nassert_eq!(shop::total(1, 2), ${sum});\n\`\`\`\n`;
  const python = (sum) => `>>> from cart import total\n>>> total(1, 2)\n${sum}\n`;
  const docstring = (body, sum) => ({
    "cart.py": `def total(a, b):\n    """\n${python(sum)}"""\n    return ${body}\n`,
  });
  const readme = (body, sum) => ({ "cart.py": RUNNERS.pytest.code(body), "README.md": python(sum) });
  const suite = 'import doctest\ndef load_tests(*_):\n    return doctest.DocFileSuite("../README.md")\n';
  return [
    [
      "a Rust doc comment",
      "cargo",
      "cargo test",
      (body, sum) => ({ "src/lib.rs": rust(sum).replace(/^(?=.)/gm, "/// ") + RUNNERS.cargo.code(body) }),
    ],
    [
      "a README that Rust includes",
      "cargo",
      "cargo test",
      (body, sum) => ({
        "src/lib.rs": `#![doc = include_str!("../README.md")]\n${RUNNERS.cargo.code(body)}`,
        "README.md": rust(sum),
      }),
    ],
    ["a docstring", "pytest", "python3 -m pytest --doctest-modules", docstring],
    ["a README under pytest", "pytest", "python3 -m pytest --doctest-glob=*.md", readme],
    ["a README under unittest", "unittest", "python3 -m unittest", readme, suite],
  ];
})();

test.for(DOC_TESTS)(
  "the example in %s cannot be edited to fit broken code",
  async ([, name, gate, filesFor, suite]) => {
    const runner = RUNNERS[name];
    const agent = Object.entries(filesFor("a - b", -1)).map(([path, text]) => put(path, text));
    const files = { ...filesFor("a + b", 3), [runner.testPath]: suite ?? "" };
    const p = using({ ...runner, gate }, { files, agent: agent.join(";") });
    expect((await p.run()).statuses).toEqual({ A: "asking" });
    expect((await p.ralph("status")).stdout).toContain("With the checks as they were, the gate test fails");
  },
);

test.each([
  ["node:test", "node --test"],
  ["vitest", "vitest run --passWithNoTests"],
  ["jest", "jest --passWithNoTests"],
  ["go", "go test ./..."],
  ["cargo", "cargo test"],
])("when %s finds no tests, nothing was verified", async (name, gate) => {
  const runner = RUNNERS[name];
  const p = using(runner, { config: { gates: { test: gate } }, agent: put("src/other.js", ")(") });
  p.git("rm", "--quiet", runner.testPath);
  p.commit({});
  await p.run();
  expect((await p.ralph("status")).stdout).toContain("Nothing was verified: test found no tests to run.");
});
