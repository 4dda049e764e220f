import type { Nodes } from "mdast";
import remarkParse from "remark-parse";
import { unified } from "unified";
import { nearest } from "../config/nearest.ts";
import { COMMANDS, commandFromWords, type ParsedCommand } from "../run/commands.ts";

interface Span {
  kind: "quote" | "code" | "comment";
  start: number;
  end: number;
}

const COMMAND_LINE = /^[^\S\n]*\/[^\S\n]*ralph(?:[:,]|(?!\S))[^\S\n]*(\S*)/gim;
const MOST_COMMANDS = 50;
/** GitHub's own limit. */
const LONGEST_COMMENT = 65_536;
const markdownParser = unified().use(remarkParse).freeze();

/**
 * Finds each line of a comment that starts with `/ralph`, outside quotes, code and HTML comments.
 * A command that takes text gets everything up to the next command; any other reads its own line only.
 */
export function parseCommands(markdown: string): ParsedCommand[] {
  const source = normalise(markdown);
  const candidates = [...source.matchAll(COMMAND_LINE)];
  if (candidates.length === 0) return [];
  if (source.length > LONGEST_COMMENT) return [{ error: `A comment may hold ${LONGEST_COMMENT} characters at most.` }];
  const spans = inertSpans(source);
  const visible = blank(source, spans);
  const lines = candidates.filter((line) => isLive(line, visible));
  if (lines.length > MOST_COMMANDS) return [{ error: `A comment may hold ${MOST_COMMANDS} commands at most.` }];

  const shown = blank(
    source,
    spans.filter(({ kind }) => kind === "comment"),
  );
  return lines.map((line, index) => {
    const word = /^[^<]*/.exec(line[1] ?? "")?.[0] ?? "";
    const from = line.index + line[0].length - (line[1] ?? "").length + word.length;
    return toCommand(word, shown.slice(from, lines[index + 1]?.index).replaceAll("\0", ""));
  });
}

/** What a comment says before its first command. All of it, if it has none. */
export function textBeforeCommands(markdown: string): string {
  const source = normalise(markdown);
  const candidates = [...source.matchAll(COMMAND_LINE)];
  const visible = candidates.length > 0 ? blank(source, inertSpans(source)) : source;
  return source.slice(0, candidates.find((line) => isLive(line, visible))?.index);
}

function isLive(line: RegExpExecArray, visible: string): boolean {
  return visible[line.index + line[0].indexOf("/")] === "/";
}

/** Splits a reply into what it quotes, as Markdown without the `>` marks, and what its author wrote. */
export function parseReply(markdown: string): { quoted: string; text: string } {
  const source = normalise(markdown).slice(0, LONGEST_COMMENT);
  const spans = inertSpans(source);
  const unquoted = blank(
    source,
    spans.filter(({ kind }) => kind === "quote"),
  ).split("\n");
  const shown = blank(
    source,
    spans.filter(({ kind }) => kind === "comment"),
  ).split("\n");
  const lines = source.split("\n");
  // Markdown pulls a line typed straight under a quote into it, but its author meant it as the reply.
  const isQuoted = (index: number) => /^\s*\0/.test(unquoted[index] ?? "") && /^\s*>/.test(lines[index] ?? "");
  const quoted = lines.filter((_, index) => isQuoted(index)).map((line) => line.replace(/^\s*> ?/, ""));
  const text = shown.filter((_, index) => !isQuoted(index)).join("\n");
  return { quoted: quoted.join("\n").trim(), text: withoutMailFooter(text.replaceAll("\0", "")).trim() };
}

function toCommand(word: string, rest: string): ParsedCommand {
  const name =
    word
      .slice(0, 40)
      .replace(/[:,.!?]+$/, "")
      .toLowerCase() || "help";
  const known = COMMANDS.find((command) => command.name === name);
  if (known)
    return commandFromWords(
      name,
      known.usage.includes("<text>") ? withoutMailFooter(rest) : (rest.split("\n", 1)[0] ?? ""),
    );
  const guess = nearest(
    name,
    COMMANDS.map((command) => command.name),
  );
  return { error: `There is no command ${JSON.stringify(name)}. Did you mean \`/ralph ${guess}\`?` };
}

/** A reply sent by mail ends with the message that it answers. */
function withoutMailFooter(text: string): string {
  return text.split(/\nOn [^\n]{0,200}\d[^\n]{0,200}\swrote:(?=\n|$)/, 1)[0] ?? "";
}

function normalise(markdown: string): string {
  return markdown.replace(/\r\n?|[\u2028\u2029]/g, "\n").replace(/[\0\uFEFF]/g, "");
}

/** Overwrites spans with NUL, keeping every offset and line. */
function blank(source: string, spans: Span[]): string {
  let result = "";
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    result += source.slice(result.length, start);
    result += source.slice(result.length, end).replace(/[^\n]/g, "\0");
  }
  return result + source.slice(result.length);
}

function inertSpans(source: string): Span[] {
  const spans: Span[] = [];
  const openTags: number[] = [];
  const pending: Nodes[] = [markdownParser.parse(flatten(source))];
  for (let node = pending.pop(); node; node = pending.pop()) {
    const start = node.position?.start.offset ?? 0;
    const end = node.position?.end.offset ?? 0;
    if (node.type === "blockquote") spans.push({ kind: "quote", start, end });
    else if (node.type === "code" || node.type === "inlineCode") spans.push({ kind: "code", start, end });
    else if ("children" in node) for (const child of node.children.toReversed()) pending.push(child);
    if (node.type !== "html") continue;

    for (const tag of source.slice(start, end).matchAll(/<!--[\s\S]*?(?:-->|$)|<(\/?)(?:blockquote|pre|code)\b/gi)) {
      const at = start + tag.index;
      if (tag[1] === undefined) spans.push({ kind: "comment", start: at, end: at + tag[0].length });
      else if (tag[1] === "") openTags.push(at);
      else spans.push({ kind: "code", start: openTags.pop() ?? at, end: at });
    }
  }
  return [...spans, ...openTags.map((start): Span => ({ kind: "code", start, end: source.length }))];
}

/**
 * Nested emphasis, links and containers take remark quadratic time, and none of them bears on what is quoted or code.
 * Each is overwritten with as many letters, so offsets hold.
 */
function flatten(source: string): string {
  return source
    .replace(/^((?:[ \t]*(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])){10})[^\n]/gm, "$1x")
    .replace(/[_[\]]|\*(?![ \t])|(?<=[^\s>])\*/g, "x");
}
