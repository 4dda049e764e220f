import type { Heading, RootContent } from "mdast";
import { toString as plainText } from "mdast-util-to-string";
import remarkParse from "remark-parse";
import { unified } from "unified";
import { COMMENT, part, type Role, type Syntax } from "../syntax.ts";

/** Markdown is far slower to parse than code. */
const LARGEST_DOCUMENT = 128 * 1024;
const FRONT_MATTER = /^(---|\+\+\+)\r?\n[\s\S]*?\n\1(?=\r?\n|$)/;
const TABLE = /^.*\|.*\r?\n[ \t|:]*-[-\s|:]*$/m;
const RELEASE = /^\[?(unreleased|(version |v)?\d+\.\d)/i;
const CHANGELOG_HEADING = /^\[?(unreleased|added|changed|deprecated|removed|fixed|security)\]?$/i;

/** A document is a tree of sections. Each holds blocks, of which a list's items and a table's rows are each one. */
export function readMarkdown(source: string): Syntax | undefined {
  if (source.length > LARGEST_DOCUMENT) return undefined;
  const matter = FRONT_MATTER.exec(source)?.[0] ?? "";
  const nodes = unified()
    .use(remarkParse)
    .parse(matter.replace(/[^\r\n]/g, " ") + source.slice(matter.length)).children;
  const rangeOf = ({ position }: RootContent) => [position?.start.offset ?? 0, position?.end.offset ?? 0] as const;
  const body = (children: Syntax[], start: number) =>
    part(source, "list", [start, children.at(-1)?.end ?? start], { children, list: "body" });

  function blocks(node: RootContent, isNumbered = false): Syntax[] {
    const range = rangeOf(node);
    const text = source.slice(...range);
    if (node.type === "list") return node.children.flatMap((item) => blocks(item, node.ordered === true));
    if (node.type === "thematicBreak") return [part(source, COMMENT, range)];
    if (node.type === "paragraph" && TABLE.test(text)) return rows(text, range[0]);
    if (node.type === "definition")
      return [part(source, node.type, range, { role: { kind: "entry", names: [node.identifier] } })];
    if (node.type !== "listItem")
      return [part(source, node.type, range, { role: node.type === "html" ? undefined : { kind: "entry" } })];
    const [lead, ...rest] = node.children;
    const below =
      lead &&
      body(
        rest.flatMap((child) => blocks(child)),
        rangeOf(lead)[1],
      );
    const term = /^\S+\s+(`[^`]+`|\*\*[^*]+\*\*|\[[^\]]{2,}\])/.exec(text)?.[1];
    const role: Role = { kind: "entry", names: [lead ? plainText(lead) : ""], labels: term ? [term] : [] };
    return [part(source, node.type, range, { children: below && [below], role: isNumbered ? undefined : role })];
  }
  function rows(text: string, start: number): Syntax[] {
    return [...text.matchAll(/\S.*/g)].map(({ 0: row, index }, number) => {
      const role: Role = { kind: "entry", labels: [`| ${row.replace(/^\|/, "").split("|")[0]?.trim()}`] };
      return part(source, `row of ${row.split(/(?<!\\)\|/).length}`, [start + index, start + index + row.length], {
        role: number < 2 ? undefined : role,
      });
    });
  }
  let next = 0;
  function contents(depth: number, start: number): Syntax[] {
    const own = [];
    for (let node = nodes[next]; node && node.type !== "heading"; node = nodes[++next]) own.push(...blocks(node));
    const sections = [];
    for (let node = nodes[next]; node?.type === "heading" && node.depth > depth; node = nodes[next])
      sections.push(section(node));
    const first = body(own, start);
    return [first, body(sections, first.end)];
  }
  function section(heading: Heading): Syntax {
    next++;
    const [start, end] = rangeOf(heading);
    const children = contents(heading.depth, end);
    const title = plainText(heading);
    const number = /^(?:\p{L}+[ -])?\d+(?:\.\d+)*/u.exec(title)?.[0];
    const role: Role = {
      kind: "entry",
      names: [`# ${title}`],
      labels: number ? [number] : [],
      isGroup: CHANGELOG_HEADING.test(title),
      family: RELEASE.test(title) ? "release" : undefined,
    };
    return { ...part(source, "section", [start, end], { children, role }), end: children.at(-1)?.end ?? end };
  }
  return { ...part(source, "file", [0, 0], { children: contents(0, matter.length) }), end: source.length };
}
