import { plain } from "../wording.ts";
import type { Line } from "./outline.ts";
import { isBold } from "./sections.ts";

const keywords = {
  given: "given|dad[oa]s?|étant donnée?s?|soit|angenommen|gegeben|дано|допустим|假如|假设|给定|前提",
  when: "when|cuando|quando|quand|lorsque|wenn|когда|当|もし",
  outcome: "then|entonces|então|alors|dann|тогда|то|那么|则|ならば",
  more: "and|but|y|pero|e|mas|et|mais|und|aber|и|но|并且|而且|且|かつ",
};
const clauses = Object.entries(keywords).map(([part, words]) => ({
  part,
  pattern: new RegExp(`^[*_]{0,2}(?:${words})(?:(?![\\p{L}\\d])|(?<=[\\p{sc=Han}\\p{sc=Hiragana}]))`, "iu"),
}));
const inlineOutcome = new RegExp(`\\*\\*(?:${keywords.outcome}):?\\*\\*|\\bwhen\\b.{1,500}\\bthen\\b`, "iu");

export interface Scenario {
  text: string;
  lines: Line[];
}

/** Given/When/Then scenarios, by their first line. Each is one criterion, as lines, bullets or a Gherkin block. */
export function scenariosIn(section: readonly Line[]): Map<Line, Scenario> {
  const found: { lines: Line[]; hasOutcome: boolean; isMeant: boolean }[] = [];
  let open: (typeof found)[number] | undefined;
  let inGherkin = false;
  for (const [at, line] of section.entries()) {
    if (line.kind === "literal" && /^(?:```|~~~)/.test(line.text)) inGherkin = /gherkin|feature/i.test(line.text);
    if (!line.text) continue;
    const isProse =
      line.kind === "text" || (line.kind === "item" && !line.box) || (line.kind === "literal" && inGherkin);
    const part = isProse ? clauses.find(({ pattern }) => pattern.test(line.text))?.part : undefined;
    const isMarked = /^[*_]|^\p{Lu}{2}/u.test(line.text) || line.kind === "literal";
    const starts = part === "given" ? !open || open.hasOutcome : part === "when" && (open ? open.hasOutcome : isMarked);
    if (starts) {
      open = { lines: [], hasOutcome: false, isMeant: isMarked };
      found.push(open);
    } else if (!part && !(open && isProse && continues(line, section[at - 1], open.lines[0] as Line))) open = undefined;
    if (!open) continue;
    open.lines.push(line);
    // Plain prose may begin with "Given" and go on with "Then".
    open.isMeant ||= part === "when" || inlineOutcome.test(line.text);
    open.hasOutcome ||= part === "outcome" || inlineOutcome.test(line.text);
  }
  return new Map(
    found
      .filter(({ hasOutcome, isMeant }) => hasOutcome && isMeant)
      .map(({ lines }) => [lines[0] as Line, { lines, text: lines.map((line) => plain(line.text)).join(" ") }]),
  );
}

/** A clause wraps, or lists its details, on the lines right under it. */
function continues(line: Line, previous: Line | undefined, first: Line): boolean {
  if (!previous?.text || line.kind === "literal" || isBold(line) || /^\*\*[^*]+:\**/.test(line.text)) return false;
  return first.kind === "item"
    ? line.depth > first.depth
    : line.kind === "text" || line.depth > 0 || /[:：]$/.test(previous.text) || previous.kind === "item";
}
