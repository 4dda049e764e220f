import type { Doubt, Draft } from "../draft.ts";
import { bare, plain } from "../wording.ts";
import type { Line } from "./outline.ts";

/** The stories in a document, and the lines that they took. The other lines are the overview. */
export interface Found extends Pick<Draft, "format" | "stories" | "parents"> {
  used: Set<Line>;
  /** Boxes that only stand for stories: parents, or a list of progress. */
  gathering?: Set<Line>;
  doubts?: Doubt[];
}

export interface Labelled {
  /** As `bare` gives it. */
  label: string;
  value: string;
}

/** Several readers ask the same of one line, or of one outline, and neither changes. */
export function remembered<Key extends object, Answer>(read: (key: Key) => Answer): (key: Key) => Answer {
  const answers = new WeakMap<Key, Answer>();
  return (key) => {
    if (!answers.has(key)) answers.set(key, read(key));
    return answers.get(key) as Answer;
  };
}

/** Reads `**Label:** value`, `Label: value`, a line in bold or a heading. */
export function labelled(line: Line): Labelled | undefined {
  if (line.kind === "literal" || line.kind === "blank" || line.box) return undefined;
  // GitHub draws `:memo:` as an emoji, so its colons end no label.
  const text = line.text.replace(/^(\*\*)?:[\w+-]{1,40}: ?/, "$1");
  const match = /^([^:：]{1,60})[:：](?:\*\*|__|[*_](?=\s|$))?(.*)$/s.exec(text);
  if (match) return { label: bare(match[1] ?? ""), value: (match[2] ?? "").trim() };
  return line.kind === "heading" || isBold(line) ? { label: bare(text), value: "" } : undefined;
}

export function isBold(line: Line): boolean {
  return line.kind === "text" && /^(?:\*\*[^*]+\*\*|__[^_]+__):?$/.test(line.text);
}

function indentOf(line: Line): number {
  return line.raw.length - line.raw.trimStart().length;
}

/** An item's lines, up to any unindented text, which Markdown would count as part of it. */
export function itemLines(lines: readonly Line[], item: Line): Line[] {
  const all = lines.slice(item.index, item.end);
  const stray = all.findIndex((line) => line.kind === "text" && indentOf(line) <= indentOf(item) && labelled(line));
  return stray < 0 ? all : all.slice(0, stray);
}

/** The lines that a heading or a label introduces. A label's reach ends with its list. */
export function linesUnder(lines: readonly Line[], label: Line): Line[] {
  if (label.kind !== "text") return lines.slice(label.index + 1, label.end);
  let end = label.index + 1;
  for (let line = lines[end]; line?.kind === "blank" || line?.kind === "item"; line = lines[end]) {
    if (indentOf(line) < indentOf(label) && line.kind === "item") break;
    end += itemLines(lines, line).length;
  }
  return lines.slice(label.index + 1, end);
}

/** The outermost list items among `lines`. */
export function topItems(lines: readonly Line[]): Line[] {
  let end = 0;
  return lines.filter((line) => {
    if (line.kind !== "item" || line.index < end) return false;
    end = line.end;
    return true;
  });
}

/** The lines as Markdown, moved to the left margin, without rules or blank lines at either end. */
export function render(lines: readonly Line[]): string {
  const written = lines.filter((line) => line.kind !== "blank" && line.text);
  const margin = written.reduce((least, line) => Math.min(least, indentOf(line)), Number.MAX_VALUE);
  const [first, last] = [written[0]?.index ?? 0, written.at(-1)?.index ?? -1];
  return lines
    .filter((line, at) => line.index >= first && line.index <= last && !(isEmpty(line) && isEmpty(lines[at - 1])))
    .map((line) => (line.kind === "literal" ? line.raw.slice(margin) : line.raw.slice(margin).trimEnd()))
    .join("\n");
}

function isEmpty(line: Line | undefined): boolean {
  return line?.kind === "blank" && !line.text;
}

/** The headings above each line, outermost first. */
export const headingTrails = remembered((lines: readonly Line[]): Line[][] => {
  let trail: Line[] = [];
  return lines.map((line) => {
    if (line.kind !== "heading") return trail;
    const above = trail.filter((heading) => heading.depth < line.depth);
    trail = [...above, line];
    return above;
  });
});

/** A heading's text as `bare` gives it. Every task under the heading asks. */
export const bareHeading = remembered((heading: Line) => bare(heading.text));

/** The lines of the heads' sections, with the heads' own. */
export function linesWithin(lines: readonly Line[], heads: readonly { line: Line }[]): Set<Line> {
  const inside = new Set<Line>();
  for (const { line } of heads) for (const each of lines.slice(line.index, line.end)) inside.add(each);
  return inside;
}

/** The heading that names the document: the first, if it is a level 1 or stands over all the rest. */
export function titleLine(lines: readonly Line[]): Line | undefined {
  const first = lines.find((line) => line.kind === "heading");
  if (!first || first.depth === 1) return first;
  return first.end === lines.length && lines.some((line) => line.kind === "heading" && line !== first)
    ? first
    : undefined;
}

export function documentTitle(line: Line | undefined): string {
  return plain(line?.text ?? "").replace(
    /^(?:PRD|Product Requirements Document|Tasks|Implementation Plan) ?[:—–-] ?/i,
    "",
  );
}
