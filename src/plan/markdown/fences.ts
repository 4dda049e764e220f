/** Lines of code, from the one that opens them to the last. */
export interface CodeBlock {
  first: number;
  last: number;
  /** What stands before the fence: indentation, and perhaps a bullet. */
  lead: string;
  closed: boolean;
}

interface Fence {
  lead: string;
  marks: string;
  language: string;
}

const fenceLine = /^(\s*(?:(?:[-*+]|\d{1,9}[.)])\s+)?)(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)/;
const htmlCode = /^(\s*)(?:<(?:details|div|p)>\s*)*<(pre|code)[\s>]/i;
const planLine = /^\s*(?:#{2,6} ?[^\s#]|(?:[-*+]|\d{1,9}[.)]) ?\[[ xX]?\] )/;
/** The search for a missing end reads the rest of the file, so only this many are mended. */
const mostMended = 20;

/**
 * Fenced code and `<pre>` or `<code>` blocks, as their writer meant them. By Markdown's own rules, a fence that is
 * left open, or one that quotes another fence, turns the stories after it into code.
 */
export function codeBlocks(lines: readonly string[]): CodeBlock[] {
  const fences = lines.map(fenceOn);
  const blocks: CodeBlock[] = [];
  let fencesLeft = fences.filter(Boolean).length;
  let mended = 0;
  for (let first = 0; first < lines.length; first++) {
    const line = lines[first] ?? "";
    const fence = fences[first];
    const html = fence ? null : htmlCode.exec(line);
    let last = first;
    if (/^\s*<!--/.test(line)) {
      last = findFrom(lines, first, (each) => each.includes("-->")) ?? lines.length;
    } else if (fence || html) {
      const end = fence
        ? closingFence(lines, fences, first, fencesLeft % 2 === 1)
        : findFrom(lines, first, (each) => each.toLowerCase().includes(`</${html?.[2]?.toLowerCase()}>`));
      last = end ?? (mended++ < mostMended ? lastOfCode(lines, fences, first) : lines.length - 1);
      if (end !== first) blocks.push({ first, last, lead: fence?.lead ?? html?.[1] ?? "", closed: end !== undefined });
    }
    fencesLeft -= fences.slice(first, last + 1).filter(Boolean).length;
    first = last;
  }
  return blocks;
}

function fenceOn(line: string): Fence | undefined {
  const match = fenceLine.exec(line);
  return match ? { lead: match[1] ?? "", marks: match[2] ?? "", language: match[3] ?? "" } : undefined;
}

function findFrom(lines: readonly string[], start: number, test: (line: string) => boolean): number | undefined {
  for (let at = start; at < lines.length; at++) if (test(lines[at] ?? "")) return at;
  return undefined;
}

/** `oneIsMissing` says that the fences from here on do not pair up, so this one may be the one without an end. */
function closingFence(
  lines: readonly string[],
  fences: readonly (Fence | undefined)[],
  first: number,
  oneIsMissing: boolean,
): number | undefined {
  const opening = fences[first] as Fence;
  const isSuspect = oneIsMissing && !/^(?:md|markdown)$/i.test(opening.language);
  let depth = 1;
  let holdsPlan = false;
  for (let at = first + 1; at < lines.length; at++) {
    const line = lines[at] ?? "";
    if (planLine.test(line)) {
      // The list item that held the fence has ended.
      if (line.search(/\S/) + 2 <= opening.lead.length) return undefined;
      holdsPlan = true;
    }
    const fence = fences[at];
    if (!fence?.marks.startsWith(opening.marks) || fence.lead.trim() || fence.lead.length > opening.lead.length + 3)
      continue;
    const opensAnother = fence.language !== "" || (holdsPlan && Boolean(lines[at + 1]?.trim()));
    if (isSuspect && opensAnother) return undefined;
    depth += fence.language ? 1 : -1;
    if (depth === 0) return at;
  }
  return undefined;
}

/** Code that nothing closes ends before the next heading, checkbox or fence that names a language. */
function lastOfCode(lines: readonly string[], fences: readonly (Fence | undefined)[], first: number): number {
  let last = first;
  for (let at = first + 1; at < lines.length && !planLine.test(lines[at] ?? "") && !fences[at]?.language; at++) {
    if (lines[at]?.trim()) last = at;
  }
  return last;
}
