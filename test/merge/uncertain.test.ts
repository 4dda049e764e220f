import { describe, expect, test } from "vitest";
import { mergeFile } from "../../src/merge/merge.ts";
import { LARGEST_FILE } from "../../src/merge/versions.ts";
import { merged, versionsOf } from "./cases.ts";

const IMPORTS = '«import a from "a";\n¦import b from "b";\n»';

function refuses(cases: [string, string, string][]): void {
  test.each(cases)("%s", async (_, path, text) => {
    expect(await merged(path, text)).toBeUndefined();
  });
}

describe("two definitions of one name go to a session", () => {
  refuses([
    ["functions", "a.js", "let z;\n«function f() { return 1; }\n¦function f() { return 2; }\n»"],
    ["functions that lie apart", "a.js", `${IMPORTS}«const f = 1;\n¦»let x;\nlet y;\nlet z;\n«¦function f() {}\n»`],
    ["imports of different things", "a.ts", 'let z;\n«import { a } from "x";\n¦import { a } from "y";\n»'],
    ["an import and a function", "a.py", "import z\n«from x import a\n¦def a(): pass\n»"],
    ["a name that joins an import", "a.ts", 'import { z«, a¦» } from "x";\n«¦import { a } from "y";\n»'],
    ["default exports", "a.js", "let z;\n«export default function a() {}\n¦export default class B {}\n»"],
    ["destructured names", "a.js", "let z;\n«const { a, b } = x;\n¦const [c, b] = y;\n»"],
    ["keys that are quoted differently", "a.js", 'x = {\n«  a: "1",\n¦  "a": "2",\n»};\n'],
    ["Rust uses", "a.rs", "use z::Z;\n«use a::A;\n¦use b::A;\n»"],
    ["an attribute and a method", "a.rb", "class A\n  def z; end\n«  attr_reader :a\n¦  def a; end\n»end\n"],
    ["anchors", "a.yml", "z: 0\n«a: &x a\n¦b: &x b\n»"],
    ["overloads", "A.java", "class A {\n«  void f(int a) {}\n¦  void f(long a) {}\n»}\n"],
    ["functions under attributes", "a.rs", "fn z() {}\n«#[cfg(unix)]\nfn f() {}\n¦#[inline]\nfn f() {}\n»"],
    ["methods in two blocks", "a.rs", "struct S;\n«impl S { fn f() {} }\n¦impl S { fn f(a: u8) {} }\n»"],
    ["Go methods", "a.go", "package p\n«func (a *T) F() {}\n¦func (t T) F() { x() }\n»"],
    ["decorated functions", "a.py", "z = 0\n«@a\ndef f(): pass\n¦@b\ndef f(): pass\n»"],
    ["handlers of one route", "a.py", 'z = 0\n«@app.get("/x")\ndef a(): pass\n¦@app.get("/x")\ndef b(): pass\n»'],
    ["registrations of one route", "a.js", 'let z;\n«app.get("/x", a);\n¦app.get("/x", b);\n»'],
    ["tests of one title", "a.js", 'let z;\n«it("x", () => a());\n¦it("x", () => b());\n»'],
    ["cases", "a.js", "switch (x) {\n«  case 1: return a;\n¦  case 1: return b;\n»}\n"],
    ["records", "a.json", '[\n  {"id": 1}«,\n  {"id": 2, "a": 1}¦,\n  {"id": 2, "b": 1}»\n]'],
    ["numbers", "a.py", "class E(Enum):\n    Z = 1\n«    A = 2\n¦    B = 2\n»"],
    ["numbers in an enum", "a.ts", "enum E {\n  Z = 1,\n«  A = 2,\n¦  B = 2,\n»}\n"],
    ["JSON keys", "a.json", '{\n«  "a": "1",\n¦  "a": "2",\n»  "z": 0\n}'],
    ["YAML keys", "a.yml", "z: 0\n«a:\n  x: 1\n¦a:\n  y: 1\n»"],
    ["TOML tables", "a.toml", "z = 0\n«[a]\nx = 1\n¦[a]\ny = 1\n»"],
    ["versions of a package", "a.toml", 'all = [\n«  "a>=1",\n¦  "a>=2",\n»]\n'],
    ["requirements", "requirements.txt", "z\n«a_b==1\n¦A-b==2\n»"],
    ["selectors", "a.css", ".z {}\n«.a { top: 0; }\n¦.b, .a { top: 1px; }\n»"],
    ["headings", "a.md", "# T\n«\n## A\n\nOne.\n¦\n## A\n\nTwo.\n»"],
    ["rows", "a.md", "| K | V |\n| - | - |\n«| a | 1 |\n¦| a | 2 |\n»"],
  ]);
});

describe("two edits of one expression go to a session", () => {
  refuses([
    ["values", "a.json", '{"a": «1¦2¦3»}'],
    ["operands", "a.js", "const x = «a¦c¦a» + «b¦b¦d»;\n"],
    ["operands on two lines", "a.js", "const x =\n  «a¦c¦a» +\n  «b¦b¦d»;\n"],
    ["conditions", "a.py", "if z« and a¦ and b»:\n    pass\n"],
    ["arguments", "a.js", "f(\n  z,\n«  a,\n¦  b,\n»);\n"],
    ["different arguments", "a.py", "f(«1¦2¦1», «3¦3¦4»)\n"],
    ["parameters", "a.go", "package p\nfunc f(z int«, a int¦, b int») {}\n"],
    ["tuples", "a.py", "x = (z«, a¦, b»)\n"],
    ["coordinates", "a.js", "const at = [«1¦2¦1», «3¦3¦4»];\n"],
    ["returned pairs", "a.js", "function f() {\n  return [z«, a¦, b»];\n}\n"],
    ["chains", "a.js", "z\n«  .map(a)\n¦  .filter(b)\n»  .join();\n"],
    ["strings", "a.py", 'x = """\nz\n«a\n¦b\n»"""\n'],
    ["sentences", "a.jsx", "const x = <p>Hello «<A />¦<B />» there</p>;\n"],
    ["paragraphs", "a.md", "One\n«two\n¦three\n»"],
    ["a new column and a new row", "a.md", "| a« | c¦» |\n| -« | -¦» |\n| 1« | 2¦» |\n«¦| 3 |\n»"],
    ["code blocks", "a.md", "```\nz\n«a\n¦b\n»```\n"],
    ["an edit of what the other removes", "a.js", "let z;\n«function f() { a(); }\n¦¦function f() { b(); }\n»"],
    ["a use of what the other removes", "a.py", "«import a\n¦¦import a\n»«¦¦x = a.b\n»z = 0\n"],
    ["two replacements", "a.py", "«import z\n¦import a\n¦import b\n»"],
    ["a condition and its body", "a.js", "if («a¦a > 1¦a») {\n  «x¦x¦y»();\n}\n"],
  ]);
});

describe("additions whose order changes the meaning go to a session", () => {
  const body = (lines: string) => `function f(x) {\n${lines}  return x;\n}\n`;
  refuses([
    ["assignments", "a.js", body("«  x += 1;\n¦  x *= 2;\n»")],
    ["plain assignments", "a.py", "def f(x):\n«    x = x + 1\n¦    x = x * 2\n»    return x\n"],
    ["calls", "a.js", body("«  validate(x);\n¦  save(x);\n»")],
    ["guards", "a.js", body("«  if (x < 0) return 0;\n¦  if (x < 9) return 1;\n»")],
    ["a read and a write", "a.js", body("«  const before = x.n;\n¦  x.n = 2;\n»")],
    ["a read and a call", "a.js", body("«  const before = count;\n¦  bump();\n»")],
    ["two takes from a queue", "a.js", body("«  const a = x.pop();\n¦  const b = x.shift();\n»")],
    ["a call and a change of state", "a.js", body("«  const a = total();\n¦  rate = 2;\n»")],
    ["two calls with unknown effects", "a.py", "def f():\n«    a = begin()\n¦    b = commit()\n»    return 0\n"],
    ["awaits", "a.js", "let z;\n«const a = await create();\n¦const b = await count();\n»"],
    ["pushes", "a.js", body('«  x.push("a");\n¦  x.push("b");\n»')],
    ["branches that change their subject", "a.js", body("«  if (x === 1) x = 2;\n¦  if (x === 2) go();\n»")],
    ["clauses", "a.py", "if x < 0:\n    z()\n«elif x < 5:\n    a()\n¦elif x < 9:\n    b()\n»"],
    ["a call before an edited statement", "a.js", body("«¦¦  reset();\n»  check(x, «1¦2¦1»);\n")],
    ["edits of two statements that build on each other", "a.py", "a = «1¦2¦1»\nb = a + «1¦1¦3»\n"],
    ["fields that count", "a.js", "class A {\n  z;\n«  a = next++;\n¦  b = next++;\n»}\n"],
    ["middleware", "a.js", "let z;\n«app.use(auth);\n¦app.use(log);\n»"],
    ["middleware and a route", "a.js", 'let z;\n«app.use("/a", auth);\n¦app.get("/a/b", b);\n»'],
    ["lists of middleware", "a.py", 'MIDDLEWARE = [\n    "z",\n«    "a",\n¦    "b",\n»]\n'],
    ["routes that shadow each other", "a.js", 'let z;\n«app.get("/u/:id", a);\n¦app.get("/u/me", b);\n»'],
    ["positional options", "a.py", 'z = 0\n«p.add_argument("a")\n¦p.add_argument("b")\n»'],
    ["imports for their effects", "a.js", 'let z;\n«import "./a.css";\n¦import "./b.css";\n»'],
    ["a key and a spread", "a.js", "x = {\n  z,\n«  a: 1,\n¦  ...b,\n»};\n"],
    [
      "cases that fall through",
      "a.js",
      "switch (x) {\n«  case 1:\n¦  case 2:\n    b();\n    break;\n»  case 3:\n    z();\n}\n",
    ],
    ["arms with guards", "a.rs", "fn f() {\n  match x {\n«    E::A if a => 1,\n¦    E::B(_) | _ => 2,\n»  }\n}\n"],
    ["members that are numbered by position", "a.c", "enum E {\n  Z,\n«  A,\n¦  B,\n»};\n"],
    ["iota", "a.go", "package p\nconst (\n\tZ = iota\n«\tA\n¦\tB\n»)\n"],
    ["a method and private", "a.rb", "class C\n  def z; end\n«  private\n  def a; end\n¦  def b; end\n»end\n"],
    ["callbacks", "a.rb", "class C\n  def z; end\n«  before_action :a\n¦  before_action :b\n»end\n"],
    ["commands", "a.sh", "z\n«cd a\n¦rm b\n»"],
    ["a shorthand and its part", "a.css", ".z {\n«  margin-top: 0;\n¦  margin: 1px;\n»}\n"],
    ["steps", "a.yml", "steps:\n  - run: z\n«  - run: a\n¦  - run: b\n»"],
    ["migrations", "a.js", 'const migrations = [\n  "z",\n«  "a",\n¦  "b",\n»];\n'],
    ["a release and an item", "CHANGES.rst", "Next\n----\n\n«2.0\n---\n\n¦- b\n»- z\n"],
    ["two releases of one number", "CHANGELOG.md", "# Log\n«\n## 2.0\n\n- a\n¦\n## 2.0\n\n- b\n»"],
    [
      "two versions of a first dependency",
      "package.json",
      '{\n«  "dependencies": { "a": "1.0" },\n¦  "dependencies": { "a": "2.0" },\n»  "name": "z"\n}\n',
    ],
    ["two releases", "CHANGELOG.md", "# Log\n«\n## 2.0\n\n- a\n¦\n## Unreleased\n\n- b\n»\n## 1.0\n"],
    ["a shebang and an import", "a.py", "«import a\n¦#!/usr/bin/env python\n»import z\n"],
    ["a file's directive and an import", "a.ts", '«import a from "a";\n¦// @ts-nocheck\n\n»import z from "z";\n'],
    [
      "conditions of a package's entry point",
      "package.json",
      '{ "exports": { ".": {\n  "import": "z"«,\n  "default": "a"¦,\n  "require": "b"»\n} } }\n',
    ],
    ["rules, of which the first match wins", "a.yml", "rules:\n  - if: z\n«  - when: never\n¦  - if: b\n»"],
    ["numbered items", "a.md", "1. z\n«2. a\n¦2. b\n»"],
    ["exceptions to patterns", ".gitignore", "z\n«*.log\n¦!a.log\n»"],
    ["two comments on one thing", "a.js", "let y;\n«// One.\n¦// Two.\n»let z;\n"],
  ]);
});

describe("a file is left as git has it", () => {
  refuses([
    ["when a side does not parse", "a.js", `${IMPORTS}function f( {\n`],
    ["when it did not parse before", "a.js", `${IMPORTS}let z = 1 1;\n`],
    ["when a side brings an error", "a.c", "«int a;\n¦int b;\n»int y;\nint z = «1¦1¦1 1»;\n"],
    ["when the result would not", "a.toml", "z = 0\n«a = 1\n¦a.b = 2\n»"],
    ["when its language is unknown", "a.txt", "z\n«a\n¦b\n»"],
    ["when one side changes its line ends", "a.py", "import z«\n¦\r\nimport a\r\n¦\nimport b\n»"],
    ["when it is too large", "a.js", `${IMPORTS}${"let z;\n".repeat(LARGEST_FILE / 7)}`],
    ["when it is nested too deeply", "a.json", `${"[".repeat(20_000)}«"a"¦"b"»${"]".repeat(20_000)}`],
  ]);
});

test("only what is uncertain gets markers", async () => {
  const result = await mergeFile("a.js", versionsOf(`${IMPORTS}\nconst z = «0¦1¦2»;\n`));
  expect(result?.text).toBe(
    'import a from "a";\nimport b from "b";\n\n<<<<<<< ours\nconst z = 1;\n=======\nconst z = 2;\n>>>>>>> theirs\n',
  );
});
