import stripAnsi from "strip-ansi";

// Text from users, agents and tools passes through here on its way to a comment, a commit or a log.
// Each `max` bounds the length of the result.

/** GitHub finds mentions and references after rendering, so escapes do not stop them. A zero-width space does. */
const BREAK = "\u200B";

const CONTROLS = /[^\P{Cc}\n\t]|[\u202A-\u202E\u2066-\u2069\uFEFF\u{E0000}-\u{E007F}]|\p{Cs}/gu;
const SKIP_CI = /\[\s*((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\s*\]/gi;
/** An `@` is left alone only in a word such as `name@1.2` or a mail address, and only if it is the word's first. */
const REFERENCE =
  /@(?=\S)(?<!(?:^|[\s("'])[\w.+-]{0,64}[a-z\d]@)|#(?=\d)|\bgh-(?=\d)|\/(?:issues|pull|discussions)\/(?=\d)/gi;
const CLOSING = /\b(?:clos(?:e[sd]?)|fix(?:e[sd])?|resolve[sd]?)(?=:?\s+(?:[\w.-]+\/[\w.-]+)?(?:#\d|gh-\d|https?:))/gi;
const TRAILER = /^([ \t]*(?:[\w-]{1,40}-by|skip-checks|ralph-[\w-]{1,40}))[ \t]*:/gim;

const CODE_SPAN = /(?<!`)(`{1,3})(?!`)(.*?[^`])\1(?!`)/g;
/** An address ends only at a space, so one with anything odd in it would swallow the escapes that follow. */
const PLAIN_URL = /(?<=^|[ (])https?:\/\/[a-z\d][\w./:?=&%#+~-]{0,2000}[),.;!]{0,3}(?= |$)/;
const MARKUP = /[\\`[\]|~]|\*+|_+|<(?! )|&(?=#?\w+;)|:(?=\/\/)|www(?=\.)|(?<= )#(?=#* *$)/;
const URL_OR_MARKUP = new RegExp(`(${PLAIN_URL.source})|${MARKUP.source}`, "gi");

/** One line that is safe in a table cell, a heading or a list item. Inline code stays code. */
export function inline(text: string, max = 1000): string {
  return fit(oneLine(text), max, (line) => escapeLine(line, false));
}

/** Several lines. Paragraphs, lists, bold and code survive; all other markup shows as typed. */
export function prose(text: string, max = 10_000): string {
  return fit(printable(text).trim(), max, escapeBlocks);
}

/** A code span. It is split around each `|`, which would otherwise end a table cell and the span with it. */
export function code(text: string): string {
  const spans = defuse(oneLine(text))
    .split("|")
    .map((part) => {
      if (!part.trim()) return part;
      const ticks = "`".repeat(longestTicks(part) + 1);
      const padding = /^[` ]|[` ]$/.test(part) ? " " : "";
      return ticks + padding + part + padding + ticks;
    });
  return spans.join("\\|");
}

/** A code block, which must start on a line of its own. Keeps the end of long text, where failures are. */
export function fenced(text: string, max = 10_000): string {
  return fit(printable(text).trimEnd(), max, fence, "end");
}

/** For a commit message or a pull request's title. Line breaks are kept. */
export function commitText(text: string): string {
  return breakCommand(unlink(defuse(printable(text))))
    .replace(TRAILER, "$1 -")
    .trim();
}

/** For a terminal or a job log, where the runner obeys `::` at the start of a line and `##[` anywhere. */
export function logText(text: string): string {
  // The runner's comparisons ignore zero-width characters, so these breaks are visible ones.
  return printable(text)
    .replace(/\p{Cf}/gu, "")
    .replace(/^([^\S\n]*):(?=:)/gm, "$1: ")
    .replace(/##(?=(?:vso)?\[)/g, "## ");
}

/** What goes between the double quotes of a Mermaid node. */
export function mermaidLabel(text: string): string {
  const label = fit(oneLine(text), 80, (line) => line);
  return label.replace(/[^\p{L}\p{M}\p{N} .,'?!+=_…-]/gu, (character) => `#${character.codePointAt(0)};`);
}

function printable(text: string): string {
  return stripAnsi(text)
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(CONTROLS, "");
}

function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, " ").trim();
}

/** Cuts before rendering, so that no escape or fence is ever cut in half. */
function fit(text: string, max: number, render: (text: string) => string, keep: "start" | "end" = "start"): string {
  for (let size = Math.min(text.length, max); size >= 0; ) {
    const cut = keep === "start" ? `${text.slice(0, size).trimEnd()}…` : `…${text.slice(text.length - size)}`;
    const result = render(size === text.length ? text : cut.replace(/\p{Cs}/gu, ""));
    if (result.length <= max) return result;
    size = Math.min(size - 1, Math.floor((size * max) / result.length));
  }
  return "";
}

/** What acts even from inside code: markers are found in the raw body, and a squash merge makes the body a commit. */
function defuse(text: string): string {
  return text
    .replaceAll("<!--", `<!${BREAK}--`)
    .replace(SKIP_CI, "($1)")
    .replaceAll("***NO_CI***", "NO_CI")
    .replace(CLOSING, (keyword) => keyword[0] + BREAK + keyword.slice(1));
}

function unlink(text: string): string {
  return text.replace(REFERENCE, `$&${BREAK}`);
}

function breakCommand(text: string): string {
  return text.replace(/^[^\S\n]*\/(?=\s*ralph)/gim, `$&${BREAK}`);
}

function longestTicks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

function fence(text: string): string {
  const ticks = "`".repeat(Math.max(3, longestTicks(text) + 1));
  return `${ticks}text\n${defuse(text)}\n${ticks}`;
}

function escapeLine(line: string, keepBold: boolean): string {
  const source = defuse(line);
  let result = "";
  let from = 0;
  for (const span of source.matchAll(CODE_SPAN)) {
    // The closing backtick is lent to the text before the span, so that an address there does not seem to end.
    result += escapeText(`${source.slice(from, span.index)}\``, keepBold).slice(0, -2) + (code(span[2] ?? "") || " ");
    from = span.index + span[0].length;
  }
  result += escapeText(source.slice(from), keepBold);
  return breakCommand(result.trim())
    .replace(/^(?:[>=:]|[-+](?![\p{L}\p{N}]|-\p{L})|#(?!\u200B))/u, "\\$&")
    .replace(/^(\d+)([.)])(?=\s|$)/, "$1\\$2");
}

function escapeText(text: string, keepBold: boolean): string {
  const source = unlink(text);
  return source.replace(URL_OR_MARKUP, (mark: string, url: string | undefined, at: number) => {
    if (url) return url;
    if (mark === "<") return "&lt;";
    if (mark === "&") return "&amp;";
    if (/^[:w]/i.test(mark)) return mark + BREAK;
    const around = (source[at - 1] ?? " ") + (source[at + mark.length] ?? " ");
    if (mark[0] === "_" && /^[\p{L}\p{N}]{2}$/u.test(around)) return mark;
    if (mark === "**" && keepBold && /[\p{L}\p{N}:.]/u.test(around)) return mark;
    return mark.replace(/./g, "\\$&");
  });
}

function escapeBlocks(text: string): string {
  const lines: string[] = [];
  let block: { closer: string; lines: string[] } | undefined;
  for (const line of text.split("\n")) {
    const opener = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line.slice(0, 200))?.[1];
    if (block && opener?.startsWith(block.closer) && line.trim() === opener) {
      lines.push("", fence(block.lines.join("\n")), "");
      block = undefined;
    } else if (block) block.lines.push(line);
    else if (opener) block = { closer: opener, lines: [] };
    else {
      const [item = "", indent = "", marker = ""] = /^( *)([-*+]|\d{1,9}[.)]) +(?=\S)/.exec(line) ?? [];
      lines.push((item && `${indent.slice(0, 3)}${marker} `) + escapeLine(oneLine(line.slice(item.length)), true));
    }
  }
  if (block) lines.push("", fence(block.lines.join("\n")));
  return lines.filter((line, index) => line || lines[index - 1] !== "").join("\n");
}
