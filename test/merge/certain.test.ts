import { describe, expect, test } from "vitest";
import { merged, withBoth } from "./cases.ts";

describe("what both sides add at one place is kept", () => {
  test.each([
    ["imports", "a.ts", 'import a from "a";\n«import b from "b";\n¦import c from "c";\n»\nrun();\n'],
    ["imports at the top", "a.js", '«import a from "a";\n¦import b from "b";\n»import z from "z";\n'],
    ["imports under a heading", "a.js", '// Licence\n«import a from "a";\n¦import b from "b";\n»import z from "z";\n'],
    ["requires", "a.cjs", 'const a = require("a");\n«const b = require("b");\n¦const c = require("c");\n»'],
    ["re-exports", "a.ts", 'export * from "./a";\n«export * from "./b";\n¦export { c } from "./c";\n»'],
    ["exports", "a.js", "exports.a = 1;\n«exports.b = function () {};\n¦exports.c = function () {};\n»"],
    [
      "functions",
      "a.ts",
      "let z;\n«\n/** A. */\nfunction a() {\n  x();\n}\n¦\n/** B. */\nfunction b() {\n  x();\n}\n»",
    ],
    [
      "decorated methods",
      "a.ts",
      'class C {\n«  @Get("a")\n  a() {}\n\n¦  @Get("b")\n  b() {}\n\n»  @Get("z")\n  z() {}\n}\n',
    ],
    ["interface members", "a.ts", "interface I {\n  z: 1;\n«  a(): void;\n¦  b?: string;\n»}\n"],
    ["union members", "a.ts", 'type U =\n  | "y"\n  | "z"«\n  | "a"¦\n  | "b"»;\n'],
    ["enum members with values", "a.ts", 'enum E {\n  Z = "z",\n«  A = "a",\n¦  B = "b",\n»}\n'],
    ["keys on one line", "a.js", "module.exports = { z«, a¦, b» };\n"],
    ["records", "a.js", 'const all = [\n  { id: "z" },\n«  { id: "a" },\n¦  { id: "b" },\n»];\n'],
    [
      "cases",
      "a.js",
      "switch (x) {\n«  case 1:\n    return a;\n¦  case 2: {\n    b();\n    break;\n  }\n»  default:\n    z();\n}\n",
    ],
    ["routes", "a.js", 'app.use(json);\n«app.get("/a", a);\n¦app.post("/b/:id", b);\n»app.listen(1);\n'],
    [
      "tests",
      "a.js",
      'describe("x", () => {\n  it("z", () => {});\n«  it("a", () => {\n  });\n¦  it("b", () => {\n  });\n»});\n',
    ],
    [
      "exclusive branches",
      "a.js",
      'function f(m) {\n«  if (m.type === "a") return 1;\n¦  if (m.type === "b") return 2;\n»  return 0;\n}\n',
    ],
    [
      "JSX children",
      "a.tsx",
      'const a = (\n  <Routes>\n    <Z />\n«    <Route path="/a" />\n¦    <Route path="/b" />\n»  </Routes>\n);\n',
    ],
    [
      "clauses",
      "a.js",
      'if (m === "z") {\n  z();\n}« else if (m === "a") {\n  a();\n}¦ else if (m === "b") {\n  b();\n}» else {\n  y();\n}\n',
    ],
    ["Python clauses", "a.py", 'if m == "z":\n    z()\n«elif m == "a":\n    a()\n¦elif m == "b":\n    b()\n»'],
    [
      "Go clauses",
      "a.go",
      "package p\nfunc f() {\n\tif m == 0 {\n\t}« else if m == 1 {\n\t}¦ else if m == 2 {\n\t}»\n}\n",
    ],
    ["types beside what the grammar lacks", "a.ts", 'let z = y as import("z").Z[];\n«type A = 1;\n¦type B = 2;\n»'],
    ["rules beside what the grammar lacks", "a.css", "@variant dark (&:is(.dark *));\n.z {}\n«.a {}\n¦.b {}\n»"],
    ["additions to one effect", "a.js", "useEffect(() => {\n  let z;\n«  let a;\n¦  let b;\n»}, []);\n"],
    ["JSX attributes", "a.jsx", 'const a = <Z z="1"« a="x"¦ b="y"» />;\n'],
    ["Python imports", "a.py", "import os\n«import re\n¦from a import b\n»\nx = 1\n"],
    ["Python names", "a.py", "from m import a«, b¦, c»\n"],
    [
      "Python methods",
      "a.py",
      "class C:\n    def z(self):\n        pass\n«\n    def a(self):\n        pass\n¦\n    @property\n    def b(self):\n        pass\n»",
    ],
    ["Python fields with comments", "a.py", "class C:\n«    # A\n    a: int\n¦    # B\n    b: str\n»    z: int\n"],
    ["Python attributes", "a.py", "def f(self):\n    self.z = 0\n«    self.a = []\n¦    self.b = {}\n»"],
    ["Python options", "a.py", 'p.add_argument("--z")\n«p.add_argument("--a")\n¦p.add_argument("-b", "--bb")\n»'],
    ["Django routes", "a.py", 'urlpatterns = [\n    path("z/", z),\n«    path("a/", a),\n¦    path("b/", b),\n»]\n'],
    ["keyword arguments", "a.py", 'f(\n    1,\n    z="z",\n«    a="a",\n¦    b="b",\n»)\n'],
    ["Go imports", "a.go", 'package p\n\nimport (\n\t"a"\n«\t"b"\n¦\t"c"\n»)\n'],
    ["Go methods", "a.go", "package p\n«\nfunc (a *A) Run() {\n}\n¦\nfunc (b *B) Run() {\n}\n»"],
    ["Go fields", "a.go", "package p\n\ntype T struct {\n\tZ int\n«\tA int\n¦\tB int\n»}\n"],
    [
      "Go cases",
      "a.go",
      'package p\n\nfunc f() {\n\tswitch x {\n\tcase "z":\n\t\tz()\n«\tcase "a":\n\t\ta()\n¦\tcase "b":\n\t\tb()\n»\t}\n}\n',
    ],
    ["Go test tables", "a.go", 'package p\n\nvar all = []T{\n\t{"z", 1},\n«\t{"a", 1},\n¦\t{name: "b"},\n»}\n'],
    [
      "Rust tests",
      "a.rs",
      "mod t {\n«    #[test]\n    fn a() {}\n\n¦    #[test]\n    fn b() {}\n\n»    #[test]\n    fn z() {}\n}\n",
    ],
    ["Rust variants", "a.rs", "enum E {\n    Z,\n«    /// A\n    A(u8),\n¦    B { b: u8 },\n»}\n"],
    [
      "Rust arms",
      "a.rs",
      "fn f() {\n    match x {\n«        E::A(a) => a,\n¦        E::B => 1,\n»        _ => 0,\n    }\n}\n",
    ],
    ["Rust methods", "a.rs", "impl S {\n    fn z() {}\n«    fn a() {}\n¦    fn b() {}\n»}\n"],
    ["Rust fields", "a.rs", "struct S {\n    z: u8«,\n    a: u8¦,\n    b: u8»\n}\n"],
    ["Rust uses of one module", "a.rs", "use m::A;\n«use m::B;\n¦use m::C;\n»"],
    ["Go constants", "a.go", 'package p\n\nconst (\n\tZ = "z"\n«\tA = "a"\n¦\tB = "b"\n»)\n'],
    ["commands", "a.js", 'let z;\n«cli\n  .command("a")\n  .action(a);\n¦cli.command("b").action(b);\n»cli.parse();\n'],
    ["Rust uses", "a.rs", "use m::{a«, b¦, c»};\n"],
    [
      "Java members",
      "A.java",
      "import a.A;\n«import b.B;\n¦import c.C;\n»\nclass A {\n  int z;\n«  @Test\n  void a() {}\n¦  int b = 1;\n»}\n",
    ],
    ["Java constants", "A.java", "enum E {\n  Z«,\n  A¦,\n  B»;\n  int x;\n}\n"],
    [
      "C# members",
      "A.cs",
      "using A;\n«using B;\n¦using C;\n»\nclass A {\n  int z;\n«  int P { get; set; }\n¦  void B() {}\n»}\n",
    ],
    [
      "Ruby methods",
      "a.rb",
      "class C\n  has_many :z\n«  has_many :a\n¦  belongs_to :b\n»\n  def z; end\n«\n  def a\n  end\n¦\n  def b\n  end\n»end\n",
    ],
    ["gems", "Gemfile", 'gem "z"\n«gem "a"\n¦gem "b", "~> 1"\n»'],
    [
      "PHP members",
      "a.php",
      "<?php\nuse A\\A;\n«use A\\B;\n¦use A\\C;\n»\nclass K {\n  public $z;\n«  function a() {}\n¦  const B = 'b';\n»}\n",
    ],
    ["PHP keys", "a.php", "<?php\nreturn [\n  'z' => 'z',\n«  'a' => 'a',\n¦  'b' => 'b',\n»];\n"],
    [
      "C declarations",
      "a.h",
      "#ifndef A\n#define A\n#include <a.h>\n«#include <b.h>\n¦#include <c.h>\n»\nint z(void);\n«int a(void);\n¦int b(void);\n»#endif\n",
    ],
    ["shell functions", "a.sh", "z() { :; }\n«a() {\n  :\n}\n¦b() {\n  :\n}\n»"],
    [
      "CSS rules",
      "a.css",
      ".z {\n  top: 0;\n«  color: red;\n¦  margin: 0;\n»}\n«.a {\n  top: 0;\n}\n¦.b {\n  top: 0;\n}\n»",
    ],
    ["JSON keys", "a.json", '{\n  "z": 0«,\n  "a": {\n    "x": 1\n  }¦,\n  "b": {\n    "x": 1\n  }»\n}\n'],
    ["JSON with comments", "a.jsonc", '{\n  "z": 0, // z\n«  // a\n  "a": true,\n¦  "b": true, // b\n»}\n'],
    [
      "YAML keys",
      "a.yml",
      "jobs:\n  z:\n    x: 1 # z\n«  # a\n  a:\n    x: |\n      # text\n¦  b:\n    x: 1\n»other: 1\n",
    ],
    ["YAML items", "a.yaml", "all:\n  - z\n«  - a\n¦  - name: b\n    x: 1\n»"],
    ["TOML keys", "a.toml", '[dependencies]\nz = "1"\n«a = { version = "1" }\n¦b = "2" # b\n»\n# Other\n[other]\n'],
    ["TOML tables", "a.toml", 'z = 1\n«\n[[bin]]\nname = "a"\n¦\n[[bin]]\nname = "b"\n»'],
    ["TOML items", "a.toml", '[project]\ndependencies = [\n  "z",\n«  "a>=1",\n¦  "b",\n»]\n'],
    ["Markdown sections", "a.md", "# T\n\nText.\n«\n## A\n\n```\n# x\n```\n¦\n## B\n\n```\n# x\n```\n»"],
    ["Markdown items", "a.md", "# T\n\n- z\n«- a\n¦- b\n  - c\n»\n## U\n"],
    ["Markdown rows", "a.md", "| K | V |\n| - | - |\n| z | 1 |\n«| a | 1 |\n¦| b | 1 |\n»"],
    ["ignore patterns", ".gitignore", "z\n«a\n¦b\n»"],
  ])("%s", async (_, path, text) => {
    expect(await merged(path, text)).toBe(withBoth(text));
  });
});

describe("a merge", () => {
  test.each([
    [
      "has an import that both add once",
      "a.py",
      "import a\n«import b\nimport c\n¦import c\nimport d\n»",
      "import a\nimport b\nimport c\nimport d\n",
    ],
    [
      "has an import that both add once, wherever they add it",
      "a.ts",
      '«import b from "b";\n¦»import a from "a";\nimport c from "c";\n«¦import b from "b";\n»',
      'import b from "b";\nimport a from "a";\nimport c from "c";\n',
    ],
    [
      "joins two imports of one name",
      "a.ts",
      '«import { a, b } from "m";\n¦import { a, c } from "m";\n»let z;\n',
      'import { a, b, c } from "m";\nlet z;\n',
    ],
    [
      "keeps sorted keys sorted",
      "a.json",
      '{\n  "a": "1",\n«  "c": "1",\n¦  "b": "1",\n»  "d": "1"\n}',
      '{\n  "a": "1",\n  "b": "1",\n  "c": "1",\n  "d": "1"\n}',
    ],
    ["fills an empty object", "a.json", '{«\n  "a": true\n¦\n  "b": true\n»}\n', '{\n  "a": true,\n  "b": true\n}\n'],
    [
      "puts imports before declarations",
      "a.go",
      'package p\n«\nimport "a"\n\nfunc A() {}\n¦\nimport "b"\n\nfunc B() {}\n»',
      'package p\n\nimport "a"\nimport "b"\n\nfunc A() {}\n\nfunc B() {}\n',
    ],
    [
      "keeps a comment with its subject",
      "a.js",
      "let y;\n«// About z.\n¦let b;\n»let z;\n",
      "let y;\nlet b;\n// About z.\nlet z;\n",
    ],
    [
      "keeps a key out of the other side's new table",
      "a.toml",
      "[z]\nz = true\n«\n[a]\na = true\n¦b = true\n»",
      "[z]\nz = true\nb = true\n\n[a]\na = true\n",
    ],
    [
      "puts a field with a default last",
      "a.py",
      "class A:\n    z: int\n«    a: int = 1\n¦    b: int\n»",
      "class A:\n    z: int\n    b: int\n    a: int = 1\n",
    ],
    [
      "follows the side that put a list on one line",
      "a.ts",
      'import {«\n  a,\n  z,\n¦\n  a,\n  b,\n  z,\n¦ a, z »} from "m";\n',
      'import { a, b, z } from "m";\n',
    ],
    ["takes edits of two neighbours", "a.yml", "a: «1¦2¦1»\nb: «1¦1¦3»\n", "a: 2\nb: 3\n"],
    [
      "takes a removal beside an addition",
      "a.py",
      "import a\n«import b\n¦¦import b\nimport c\n»",
      "import a\nimport c\n",
    ],
    [
      "follows the side that spread a list over lines",
      "a.ts",
      'import {« a ¦ a, b ¦\n  a,\n  c,\n»} from "m";\n',
      'import {\n  a,\n  b,\n  c,\n} from "m";\n',
    ],
    [
      "keeps a byte order mark and CRLF",
      "a.cs",
      "\uFEFFusing A;\r\n«using B; // b\r\n¦using C;\r\n»",
      "\uFEFFusing A;\r\nusing B; // b\r\nusing C;\r\n",
    ],
    ["adds no final newline", "a.py", "z = 'é😀'«\na = 'a'¦\nb = 'b'»", "z = 'é😀'\na = 'a'\nb = 'b'"],
  ])("%s", async (_, path, text, expected) => {
    expect(await merged(path, text)).toBe(expected);
  });
});
