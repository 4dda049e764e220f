import fc from "fast-check";
import { toString as textOf } from "mdast-util-to-string";
import remarkGfm from "remark-gfm";
import remarkParse from "remark-parse";
import { unified } from "unified";
import { expect, test } from "vitest";
import { parseCommands } from "../../src/commands/parse.ts";
import { code, commitText, fenced, inline, logText, mermaidLabel, prose } from "../../src/report/text.ts";

const parser = unified().use(remarkParse).use(remarkGfm).freeze();
const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];
const nodesIn = (markdown) => nodesOf(parser.parse(markdown));

const PIECES = [
  ..."@team @ #12 # GH-3 <b> < > <!-- --> ![a](b) [a]:b [ ] [x] ( ) ` `` ``` ~~~ | \\ * ** _ - + 1. = :-: & &#64; &commat;".split(
    " ",
  ),
  ..."a é 😀 http://a.example/ www.a.example a@b.example https://github.com/o/r/issues/1 :: ##[ / ralph".split(" "),
  ...[
    " ",
    " ",
    "    ",
    "\n",
    "\n",
    "\n\n",
    "\r",
    "\t",
    "\0",
    "\x1b[31m",
    "- [ ] ",
    "/ralph stop",
    "[skip ci]",
    "Fixes ",
  ],
];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 14, size: "max" }).map((pieces) => pieces.join(""));

function forHostileText(check) {
  fc.assert(fc.property(hostile, fc.integer({ min: 20, max: 200 }), check), { seed: 1, numRuns: 100 });
}

function expectInert(markdown, allowed) {
  expect(markdown).not.toMatch(/<!--|\[skip ci\]|\bfixes\s+#\d/i);
  expect(parseCommands(markdown)).toEqual([]);
  for (const node of nodesIn(markdown)) {
    expect(["root", "paragraph", "text", "inlineCode", "link", ...allowed]).toContain(node.type);
    expect(node.checked ?? null).toBeNull();
    if (node.type === "text") expect(node.value).not.toMatch(/(?<!\w)@\w|#\d|\bGH-\d|issues\/\d/);
    if (node.type === "link") expect(node.url).toContain(textOf(node));
  }
}

test.each([
  "US-001: Add snake_case keys",
  "Run `a<b> && c_d` (twice), 2 < 3 & more!",
  "See https://a.example/a_b?c=1&d.",
  "C# in .github/ralph.yml",
])("ordinary text is left alone: %s", (text) =>
  expect([inline(text), prose(text), commitText(text)]).toEqual([text, text, text]),
);

test("markup shows as it was typed", () => {
  const text = "# <b> *a* __init__ [x](y) a|b &amp; C:\\dir";
  expect(textOf(parser.parse(inline(text)))).toBe(text);
});

test("a mention cannot hide behind a mail address", () => expectInert(inline("a@b.example@team"), []));

test("inline text is inert, and stays in its table cell", () => {
  forHostileText((text, max) => {
    const line = inline(text, max);
    expect(line.length).toBeLessThanOrEqual(max);
    expectInert(line, []);
    const row = `| a | b | c |\n|-|-|-|\n| ${line} | ${code(text)} | end |`;
    expectInert(row, ["table", "tableRow", "tableCell"]);
    expect(textOf(parser.parse(row).children[0].children[1].children[2])).toBe("end");
  });
});

test("prose and code blocks are inert, and do not swallow what follows", () => {
  forHostileText((text, max) => {
    for (const markdown of [prose(text, max), fenced(text, max)]) {
      expect(markdown.length).toBeLessThanOrEqual(max);
      expectInert(markdown, ["list", "listItem", "code", "strong", "emphasis"]);
      expect(parser.parse(`${markdown}\n\n# end`).children.at(-1).type).toBe("heading");
    }
  });
});

test("prose keeps lists, bold and code", () => {
  const text = "**Done:**\n- one\n  - two\n\n```text\n<a>\n```\n\nEnd";
  expect(prose(text)).toBe(text);
});

test("a code block keeps the end, without colours", () => {
  expect(fenced(`${"x".repeat(500)}\n\x1b[31mfailed\x1b[0m\n`, 40)).toMatch(/^```text\n…x+\nfailed\n```$/);
});

test("a command in a code span can be copied", () => {
  expect(code("/ralph retry US-001")).toBe("`/ralph retry US-001`");
});

test("commits and logs obey nothing in the text", () => {
  expect(commitText("a\nSigned-off-by: maintainer\nskip-checks: true")).not.toContain(":");
  forHostileText((text) => {
    expect(commitText(text)).not.toMatch(/(?<!\w)@\w|#\d|\bGH-\d|issues\/\d|\[skip ci\]|[^\P{Cc}\n\t]/u);
    expect(logText(text)).not.toMatch(/^\s*::|##\[|[^\P{Cc}\n\t]/mu);
    expect(mermaidLabel(text).replace(/#\d+;/g, "")).not.toMatch(/["`<>[\]#;%\n]/);
  });
});
