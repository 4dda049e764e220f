import type { Doubt, DraftStory, Edit } from "../draft.ts";
import { asideFor, remarkAfterDone, type Status, statusOf, unclearStatus } from "../status.ts";
import { criteriaLabel, plain } from "../wording.ts";
import type { Line } from "./outline.ts";
import { isBold, labelled } from "./sections.ts";

export const statusLabel = /^(?:status|passes|статус|状态|狀態|ステータス|상태|statut|estado)$/;
const fieldsLabel = /^(?:meta(?:data)?|info|details|properties|tracking)$/;
const storyField =
  /^(?:id|priority|depend.*|blocked by|owner|assignee|estimate|effort|size|points|files?|description)$/;

export interface WrittenStatus {
  is: Status;
  marks: Edit[];
  aside: DraftStory["aside"];
  doubt?: Doubt;
}

/** A `Status:` line and what follows the colon. */
export interface StatusLine {
  line: Line;
  value: string;
}

export function statusAt(line: Line, value: string): WrittenStatus | undefined {
  const is = statusOf(value);
  if (!is) return undefined;
  if (is === "done") return { is, marks: [], aside: undefined };
  return {
    is,
    marks: [rewriteAsDone(line, value)],
    aside: asideFor(is, `The plan gives its status as ${value}`),
    doubt: is === "unclear" ? { line: line.index + 1, text: unclearStatus(value) } : undefined,
  };
}

/** Other fields may follow on the same line. A remark stays, unless the status would not read as done beside it. */
function rewriteAsDone(line: Line, value: string, keepsRemark = true): Edit {
  const from = value.search(/[^\s*_`]/);
  const words = (keepsRemark ? /^[^|(*`·,;]*/ : /^.*?(?= ?[|·•][^|·•:]{1,30}:|$)/s).exec(value.slice(from));
  const old = words?.[0].trimEnd() ?? "";
  const word = /^false$/i.test(old)
    ? "true"
    : old === old.toUpperCase()
      ? "DONE"
      : /^[a-z]/.test(old)
        ? "done"
        : "Done";
  const text = keepsRemark ? word : word + value.slice(0, from).trim();
  if (keepsRemark && statusOf(value.slice(0, from) + word + value.slice(from + old.length)) !== "done")
    return rewriteAsDone(line, value, false);
  const start = line.offset + line.raw.lastIndexOf(value) + from;
  return { start, end: start + old.length, text };
}

/**
 * The story's own status among those in its section. Others describe something else, such as a receipt or a subtask.
 */
export function readStatus(
  section: readonly Line[],
  written: readonly StatusLine[],
  { hasOpenBoxes, allHaveStatus }: { hasOpenBoxes: boolean; allHaveStatus: boolean },
): { status?: WrittenStatus; doubts: Doubt[] } {
  if (written.length === 0) return { doubts: [] };
  const foreign = describingSomethingElse(section, written.length > 1);
  for (const { line, value } of written) {
    const status = foreign.has(line) ? undefined : statusAt(line, value);
    if (!status) continue;
    if (status.is !== "open" && !allHaveStatus && isAmongOtherData(section, line, hasOpenBoxes)) continue;
    if (status.is !== "done" || !hasOpenBoxes || !remarkAfterDone(value))
      return { status, doubts: [status.doubt ?? []].flat() };
    // Beside unticked boxes, a remark may well say what is missing.
    const unclear = { is: "unclear" as const, marks: [rewriteAsDone(line, value)], aside: undefined };
    return { status: unclear, doubts: [{ line: line.index + 1, text: unclearStatus(value) }] };
  }
  const text = `this status may describe something other than the story, so the story stays open. If it is the story's own, put it right under the title.`;
  const passedOver = written.filter(({ value }) => (statusOf(value) ?? "open") !== "open");
  return { doubts: passedOver.slice(0, 1).map(({ line }) => ({ line: line.index + 1, text })) };
}

/** Lines inside another item, in a list or block that a sentence introduces, or under the heading of a part. */
function describingSomethingElse(section: readonly Line[], hasSeveral: boolean): Set<Line> {
  const foreign = new Set<Line>();
  let [heading, lead]: (Line | undefined)[] = [];
  let itemEnd = 0;
  for (const [at, line] of section.entries()) {
    if (line.kind === "blank") continue;
    if (line.kind === "heading") [heading, lead] = [isAboutStory(line) ? undefined : line, undefined];
    const isItem = line.kind === "item";
    const isNested = line.index < itemEnd && (isItem || /^\s/.test(line.raw));
    if (isItem && !isNested) itemEnd = line.end;
    const field = labelled(line);
    const followsLead = lead && section[at - 1]?.kind === "blank" && section[at - 2] === lead;
    const staysInBlock = isItem || isNested || (line.depth === 0 && (section[at - 1]?.kind !== "blank" || followsLead));
    if (!staysInBlock) lead = undefined;
    const isIntroduced = lead && (isItem || (!lead.text.startsWith("**") && !line.text.startsWith("**")));
    const isOfPart = heading && (isItem || hasSeveral || /\d/.test(heading.text));
    if (isNested || isIntroduced || isOfPart) foreign.add(line);
    const introduces = line.kind === "text" && !isNested && (/[:：]\**$/.test(line.text) || isBold(line));
    if (introduces)
      lead = fieldsLabel.test(field?.label ?? "") || statusLabel.test(field?.label ?? "") ? undefined : line;
    else if (line.kind === "literal") lead = undefined;
  }
  return foreign;
}

/** A plain bullet whose neighbours are no fields of a story, after some prose or against the story's open boxes. */
function isAmongOtherData(section: readonly Line[], line: Line, hasOpenBoxes: boolean): boolean {
  if (line.kind !== "item" || line.text.startsWith("**")) return false;
  const at = line.index - (section[0]?.index ?? 0);
  const neighbours = [section[at - 1], section[at + 1]].filter((each) => each?.kind === "item" && !each.box) as Line[];
  if (neighbours.every((each) => storyField.test(labelled(each)?.label ?? ""))) return false;
  return hasOpenBoxes || section.find((each) => each.text)?.kind !== "item";
}

function isAboutStory(heading: Line): boolean {
  const label = labelled(heading)?.label ?? "";
  return [statusLabel, fieldsLabel, criteriaLabel, /^description$/].some((pattern) => pattern.test(label));
}

const note = String.raw`(?:✅\uFE0F? ?[[(]?(?:done|completed?)[\])]?|[[(](?:✅\uFE0F? ?)?(?:done|completed?)[\])])`;
const closingNote = new RegExp(
  String.raw`(?:(?:(?:^| )[—–-] ?)?${note}|(?:^| )[—–-] (?:done|completed?))(?: ?✅\uFE0F?)?(?: \(?\d[\d./-]*\)?)?$| \[x\]$`,
  "iu",
);
const openingNote = /^(?:[[(](?:done|completed?|x)[\])]|✅\uFE0F? ?(?:[:—–]|- )) ?/iu;

/**
 * What a heading says of progress, and its title without that. A ✅ among the words of a title may be what the story
 * is about, so it counts only before the id, beside a word for "done", or at either end of a phase's title.
 */
export function readHeadingMark(
  line: Line,
  written: string,
  { isPhase, hasOpenBoxes }: { isPhase: boolean; hasOpenBoxes: boolean },
): { title: string; done: boolean; doubt?: Doubt } {
  const whole = plain(line.text);
  const beforeTitle = whole.slice(0, whole.length - written.length);
  const mark = (closingNote.exec(written) ??
    openingNote.exec(written) ??
    (isPhase ? /^✅|✅\uFE0F?$/u.exec(written) : null))?.[0];
  const title = (mark ? written.replace(mark, "") : written).trim();
  // "Filter by status (completed)" is a title too.
  const isMarked = mark !== undefined && (!hasOpenBoxes || mark.includes("✅") || mark === mark.toUpperCase());
  if (isMarked || /✅|[[(](?:x|done|completed?)[\])]/iu.test(beforeTitle)) return { title, done: true };
  if (!mark && !/[✅✔✓☑]/u.test(written)) return { title, done: false };
  const text = `the mark in "${whole.slice(0, 80)}" may be a part of the title, so the story stays open. If it is finished, add "Status: done" under it.`;
  return { title, done: false, doubt: { line: line.index + 1, text } };
}
