import type { Nodes, Root, RootContent } from "mdast";
import remarkParse from "remark-parse";
import { unified } from "unified";
import type { Edit } from "../draft.ts";
import { type CodeBlock, codeBlocks } from "./fences.ts";

/** A line of Markdown and the part that it plays. */
export interface Line {
  index: number;
  /** Where the line starts in the file. */
  offset: number;
  raw: string;
  /** Without heading marks, bullet or checkbox. */
  text: string;
  /** `literal` lines are code, comments or quotes: nothing in them is structure. */
  kind: "heading" | "item" | "text" | "literal" | "blank";
  /** A heading's level, or how many list items enclose the line. */
  depth: number;
  /** The index after the last line of this item, or of this heading's section. */
  end: number;
  box?: { ticked: boolean; optional: boolean; blocked: boolean; marks: Edit[] };
  /** The line opens code or a comment that nothing closes. */
  unclosed?: boolean;
}

export const checkbox =
  /^(\s*)((?:[-*+•–]|\d{1,9}[.)])\s*)?\\?\[([ xXхХ✓✔~/>!\u00A0-]?| [xX] ?|[xX] | {2})\\?\](?![(:[])(\\?\*(?=\s))?/;
const bullet = /^\s*(?:[-*+•]|\d{1,9}[.)])\s+/;
/** People leave out the space in `###US-005`. After a single `#` that could be a tag or an issue's number. */
const headingMarks = /^(?:#{1,6}(?=\s)|#{2,6}(?=[\p{L}\d*[])|#(?=US-?\d))/u;
const windowLines = 120;

const strict = unified().use(remarkParse).freeze();
const lenient = unified()
  .use(remarkParse)
  .data("micromarkExtensions", [{ disable: { null: ["codeIndented"] } }])
  .freeze();

/** Indented text is code, as Markdown has it, unless `indentIsCode` is false. */
export function outline(source: string, indentIsCode = true): Line[] {
  const lines = splitLines(source);
  const skeleton = lines.map((line) => skeletonOf(line.raw));
  for (const block of codeBlocks(lines.map((line) => line.raw))) {
    fenceOff(block, skeleton);
    if (!block.closed) (lines[block.first] as Line).unclosed = true;
  }
  const lastComment = skeleton.findLastIndex((shape) => /^\s*<!--/.test(shape));
  if (lastComment > skeleton.findLastIndex((shape) => shape.endsWith("-->")))
    (lines[lastComment] as Line).unclosed = true;
  // In a run of like items or lines of text, the first and the last tell all.
  const repeats = (at: number) =>
    /^\s*(?:- )?x$/.test(skeleton[at] ?? "") && skeleton[at - 1] === skeleton[at] && skeleton[at + 1] === skeleton[at];
  const telling = lines.filter((line) => !repeats(line.index));
  classifyAll(
    telling,
    telling.map((line) => skeleton[line.index] ?? ""),
    indentIsCode ? strict : lenient,
  );
  for (const line of lines.filter((each) => repeats(each.index)).reverse()) {
    const { kind, depth } = lines[line.index + 1] as Line;
    Object.assign(line, { kind, depth }, kind === "item" && itemOf(line));
  }
  closeSections(lines);
  return lines;
}

/** Gives a block of code the one shape that remark cannot mistake. */
function fenceOff({ first, last, lead }: CodeBlock, skeleton: string[]): void {
  const indent = lead.replace(/[^\t]/g, " ");
  const opening = lead.replace(/[^\S\t]/g, " ");
  skeleton.fill(`${indent}x`, first, last);
  skeleton[last] = `${indent}~~~`;
  skeleton[first] = opening + (first === last ? "<!---->" : "~~~");
}

function classifyAll(lines: Line[], skeleton: readonly string[], parser: typeof strict): void {
  // remark's time grows faster than its input, so it gets a window at a time. The last block may go on past the
  // window, and is parsed again at the start of the next.
  const parsed = new Map<string, Root>();
  for (let start = 0, size = windowAt(skeleton, 0); start < lines.length; ) {
    const text = skeleton.slice(start, start + size).join("\n");
    const root = parsed.get(text) ?? parser.parse(text);
    parsed.set(text, root);
    const blocks = root.children.flatMap((node): RootContent[] => (node.type === "list" ? node.children : [node]));
    const unfinished = start + size < lines.length ? blocks.pop() : undefined;
    for (const block of blocks) classify(block, lines, start, 0);
    const advance = unfinished ? (unfinished.position?.start.line ?? 1) - 1 : size;
    start += advance;
    size = advance > 0 ? windowAt(skeleton, start) : size * 2;
  }
}

/** A window ends with the next heading: a plan's sections have few shapes, and each shape is parsed once. */
function windowAt(skeleton: readonly string[], start: number): number {
  for (let size = 2; size < windowLines; size++) if (skeleton[start + size - 1]?.startsWith("#")) return size;
  return windowLines;
}

function splitLines(source: string): Line[] {
  const parts = source.split(/(\r\n?|\n)/);
  const lines: Line[] = [];
  for (let part = 0, next = 0; part < parts.length; part += 2) {
    const whole = parts[part] ?? "";
    const raw = whole.replace(/^\uFEFF/, "");
    const text = raw.trim();
    const index = lines.length;
    const offset = next + whole.length - raw.length;
    lines.push({ index, offset, raw, text, kind: text ? "text" : "blank", depth: 0, end: index + 1 });
    next += whole.length + (parts[part + 1]?.length ?? 0);
  }
  return lines;
}

/**
 * What decides a line's place among blocks, with its words dropped: remark pays for every character, and inline
 * markup is not needed. Near misses that people type, such as `-[ ]` or `[x]`, become proper items.
 */
function skeletonOf(raw: string): string {
  const indent = (/^\s*/.exec(raw)?.[0] ?? "").replace(/[^\t]/g, " ");
  const rest = raw.trim();
  const closing = rest.includes("-->") ? "-->" : "";
  if (!rest) return "";
  if (checkbox.test(rest) || rest.startsWith("• ")) return `${indent}- x${closing}`;
  if (/^(?:[-=*_] ?){1,200}$/.test(rest)) return indent + rest.slice(0, 5);
  const marker = (headingMarks.exec(rest) ?? /^(?:>|(?:[-*+]|\d{1,9}[.)])(?=\s))/.exec(rest))?.[0] ?? "";
  const opening = rest.slice(marker.length).trimStart().startsWith("<!--") ? "<!--" : "x";
  return indent + (marker && `${marker} `) + opening + closing;
}

function classify(node: Nodes, lines: Line[], base: number, depth: number): void {
  const first = base + (node.position?.start.line ?? 1) - 1;
  const end = base + (node.position?.end.line ?? 1);
  const line = lines[first] as Line;
  if (node.type === "listItem") {
    Object.assign(line, { kind: "item", depth, end: (lines[end - 1] ?? line).index + 1 }, itemOf(line));
  } else if (node.type === "heading" && line.kind !== "item" && isMeantAsHeading(line, end - first)) {
    const text = line.text.replace(headingMarks, "").replace(/\s#+$/, "").trim();
    Object.assign(line, { kind: "heading", depth: node.depth, text });
    if (end - first > 1) Object.assign(lines[first + 1] as Line, { kind: "blank" });
  } else if (node.type !== "list") {
    const isLiteral = ["code", "html", "blockquote"].includes(node.type);
    for (const each of lines.slice(first, end)) {
      if (each.kind === "item") continue;
      const isLazy = node.type === "blockquote" && !each.text.startsWith(">");
      each.kind = node.type === "thematicBreak" ? "blank" : isLiteral && !isLazy ? "literal" : "text";
      each.depth = depth;
    }
  }
  if (node.type === "list" || node.type === "listItem") {
    for (const child of node.children) classify(child, lines, base, node.type === "list" ? depth : depth + 1);
  }
}

/** A rule typed right under a paragraph or a labelled line makes a heading by accident. */
function isMeantAsHeading(line: Line, height: number): boolean {
  return height === 1 || (height === 2 && !/^\*\*|[.:]$|^depend/i.test(line.text));
}

function itemOf(line: Line): Pick<Line, "text" | "box"> {
  const match = checkbox.exec(line.raw);
  if (!match) return { text: line.raw.replace(bullet, "").trim() };
  const mark = match[3] ?? "";
  const ticked = /[xXхХ✓✔]/.test(mark);
  const start = line.offset + line.raw.indexOf("[") + 1;
  const marks = ticked ? [] : [{ start, end: start + mark.length, text: "x" }];
  return {
    text: line.raw.slice(match[0].length).trim(),
    box: { ticked, optional: Boolean(match[4]), blocked: mark === "!", marks },
  };
}

function closeSections(lines: Line[]): void {
  const open: Line[] = [];
  for (const line of lines) {
    if (line.kind !== "heading") continue;
    while ((open.at(-1)?.depth ?? 0) >= line.depth) (open.pop() as Line).end = line.index;
    line.end = lines.length;
    open.push(line);
  }
}
