import {
  bare,
  criteriaLabel,
  numberedName,
  phaseWord,
  plain,
  successLabel,
  taskWord,
  withPlainHyphens,
} from "../wording.ts";
import type { Line } from "./outline.ts";
import { headingTrails, isBold, labelled, linesWithin, titleLine } from "./sections.ts";
import { stepNumber } from "./steps.ts";
import type { Task } from "./tasks.ts";

const separator = String.raw`(?:[\]\x60]? ?[:：.)—–|·] ?|[\]\x60]? - |[\]\x60] ?| |$)`;
const number = String.raw`[A-Z]{0,5}-?\d+(?:[-.]\d+)*[a-z]?`;
const storyId = new RegExp(
  `^((?:US|[Uu]s(?=-))(?:[-_ ]?\\d+[A-Za-z]?|-[A-Z\\d]+[a-z]?)(?:[-.][A-Z\\d]+[a-z]?)*)${separator}`,
);
const storyNumber = new RegExp(`^(?:User )?Story[ -]?#?(${number})${separator}`, "i");
/** A letter may stand for the number, but not one that only ends the word, as in "Tasks:". */
const taskNumber = new RegExp(
  `^${taskWord.source.slice(1, -1)} ?#?((?!-)${number}|(?<![a-z])[A-Z](?= ?[:：.—–])|[一二三四五六七八九十]{1,3})${separator}`,
  "i",
);
const otherId =
  /^((?:[A-Z][A-Z\d]{0,11}-){1,3}[A-Z]?\d+(?:\.\d+)*[a-z]?|[TS]\d+(?:\.\d+)*|\d{1,3}-\d{1,3})(?:\]? ?[:：.—–] ?|\]? - |\] )/;
const beforeId = /^[^\p{L}\d]*(?:(?:[xX]|[Dd]one|DONE|COMPLETED?)[\])] )?(?:\d+(?:\.\d+)*\.? \[?(?=\p{Lu}))?/u;
const notWork = /^(?:N?FR|DEC|D|ADR|EP|EPIC|AC|REQ|R|RISK|O?Q|SC|TC|UC|PHASE|M|UTF|SHA|ISO|RFC|CVE)-/;
export const storiesSection =
  /^(?:user ?)?stories$|^пользовательские истории$|^用户故事$|^ユーザーストーリー$|^historias de usuario$/;

/** The line that begins a story's section. */
export interface Head {
  line: Line;
  id?: string;
  title: string;
  /** The phase that it is a part of. */
  within?: Line;
}

/** The headings, or failing those the bold lines, that are stories. None if `tasks`, the checkboxes, are the plan. */
export function storyHeads(lines: readonly Line[], tasks: readonly Task[]): Head[] {
  const headings = lines.filter((line) => line.kind === "heading");
  const bold = lines.filter(isBold);
  for (const candidates of [headings, bold]) {
    const named = withPeers(candidates, [storyId, storyNumber]);
    if (named.length > 0) return named;
  }
  const trails = headingTrails(lines);
  const worded = withPeers(headings, [taskNumber]);
  if (outweigh(worded, lines, tasks)) return withoutRestarts(worded, trails);
  const overSteps = stepOwners(lines, tasks, bold);
  if (overSteps.length > 0) return withoutRestarts(overSteps, trails);
  if (areNumbered(tasks)) return [];
  const others = innermost(withIds(headings, [otherId]));
  const inside = others.flatMap(({ line }) => lines.slice(line.index, line.end)).filter((line) => line.box).length;
  // Headings like these also number decisions and notes, next to a checklist that is the real plan.
  const holdTheWork = inside * 2 >= lines.filter((line) => line.box).length;
  return holdTheWork && others.length > (inside > 0 ? 0 : 1) ? others : unnamedHeads(lines, headings, trails);
}

export function areNumbered(tasks: readonly Task[]): boolean {
  return tasks.filter((task) => task.id && task.line.box).length * 2 > tasks.length;
}

/** Whether "Task 3" headings are the plan, and not the groups of a numbered checklist or notes beside one. */
function outweigh(heads: readonly Head[], lines: readonly Line[], tasks: readonly Task[]): boolean {
  const inside = linesWithin(lines, heads);
  const own = tasks.filter((task) => inside.has(task.line));
  if (heads.length <= (own.length > 0 ? 0 : 1)) return false;
  const summaries = new Set(summaryBoxes(lines, heads).values());
  const outside = tasks.filter((task) => !inside.has(task.line) && !summaries.has(task.line));
  if (summaries.size > 0 && outside.some((task) => taskWord.test(numberedName(task.line.text)?.label ?? "")))
    return false;
  const isChecklist = (list: readonly Task[]) =>
    areNumbered(list) &&
    !list.some((task) => stepNumber(task.line)) &&
    new Set(list.map((task) => task.id ?? task)).size === list.length &&
    new Set(list.map((task) => task.text)).size === list.length;
  if (
    isChecklist(own) ||
    (outside.length > own.length && isChecklist(outside) && outside.some(({ id }) => /\D/.test(id ?? "")))
  )
    return false;
  return [...inside].filter((line) => line.text).length >= outside.length;
}

/** Where "Step 1" starts again under each heading or bold title, those are the stories, whatever they are called. */
function stepOwners(lines: readonly Line[], tasks: readonly Task[], bold: readonly Line[]): Head[] {
  const firsts = tasks.filter((task) => stepNumber(task.line) === "1");
  if (firsts.length < 2) return [];
  const titled = withIds(bold, [taskNumber]);
  if (titled.length >= firsts.length) return titled;
  const owners = [...new Set(firsts.flatMap((task) => task.under.findLast(isOwner) ?? []))];
  if (owners.length < firsts.length || owners.some((line) => phaseWord.test(numberedName(line.text)?.label ?? "")))
    return [];
  // A sibling with the same word before its number is a story too, with steps or without.
  const series = (line: Line) => `${line.depth} ${numberedName(line.text)?.label ?? `#${line.index}`}`;
  const wanted = new Set(owners.map(series));
  return byNumber(lines.filter((line) => line.kind === "heading" && wanted.has(series(line))));
}

function isOwner(line: Line): boolean {
  return line.kind === "heading" && bare(line.text) !== "steps";
}

/** "Task 1" may start again in each phase. */
function withoutRestarts(heads: Head[], trails: Line[][]): Head[] {
  const firsts = new Set(heads.filter(({ id }) => id === "1").map(({ line }) => trails[line.index]?.at(-1)));
  return firsts.size > 1 ? heads.map(({ line, title }) => ({ line, title })) : heads;
}

/** Those that match, and at the same levels those with an id of another kind. */
function withPeers(candidates: readonly Line[], patterns: readonly RegExp[]): Head[] {
  const named = withIds(candidates, patterns);
  const depths = new Set(named.map((head) => head.line.depth));
  const taken = new Set(named.map((head) => head.line));
  const peers = withIds(
    candidates.filter((line) => depths.has(line.depth) && !taken.has(line)),
    [otherId],
  );
  return innermost([...named, ...peers].sort((a, b) => a.line.index - b.line.index));
}

function withIds(candidates: readonly Line[], patterns: readonly RegExp[]): Head[] {
  return candidates.flatMap((line) => {
    const written = plain(line.text).replace(beforeId, "");
    const text = withPlainHyphens(written).replace(/^Task-(?=\d)/, "Task ");
    const match = patterns.map((pattern) => pattern.exec(text)).find(Boolean);
    const id = match?.[1]?.replace(" ", "-").replace(/^us-/i, "US-");
    return match && id && !notWork.test(id) ? [{ line, id, title: written.slice(match[0].length) }] : [];
  });
}

/** Headings without ids are stories under "User Stories", or where several have criteria of their own. */
function unnamedHeads(lines: readonly Line[], headings: readonly Line[], trails: Line[][]): Head[] {
  const listed = headings.filter((line) => storiesSection.test(bare(trails[line.index]?.at(-1)?.text ?? "")));
  const owners = new Set(
    lines.flatMap((line) => {
      const label = labelled(line)?.label ?? "";
      const isOfProduct = line.kind === "heading" && successLabel.test(label);
      return criteriaLabel.test(label) && !isOfProduct ? (trails[line.index]?.slice(-1) ?? []) : [];
    }),
  );
  owners.delete(titleLine(lines) as Line);
  const arePhases = [...owners].some((line) => /^(?:phase|milestone|sprint)\b/.test(bare(line.text)));
  const chosen = listed.length > 0 ? listed : owners.size > 1 && !arePhases ? [...owners] : [];
  return byNumber(chosen.filter((line) => !criteriaLabel.test(bare(line.text))).sort((a, b) => a.index - b.index));
}

/** Headings are known by their numbers if each has its own, and otherwise by their place. */
function byNumber(headings: readonly Line[]): Head[] {
  const heads = headings.map((line) => {
    const [, id, title = ""] = /^(?:(\d+(?:\.\d+)*)[.:)]? )?(.*)/.exec(plain(line.text)) ?? [];
    return { line, id, title };
  });
  const numbered = new Set(heads.flatMap((head) => head.id ?? [])).size === heads.length;
  return innermost(numbered ? heads : heads.map(({ line, title }) => ({ line, title })));
}

/** A heading over other stories is an epic, unless the next of its own series was only typed a level too deep. */
function innermost(heads: readonly Head[]): Head[] {
  const series = (head: Head) =>
    `${numberedName(head.line.text)?.label} ${numberedName(head.line.text)?.number.replace(/\d+[a-z]?/g, "0") ?? head.id?.replace(/\d+/g, "0")}`;
  return heads.filter((head, at) => {
    const next = heads[at + 1];
    if (!next || next.line.index >= head.line.end) return true;
    const isPart = next.id?.replace(/[a-z]$/, "") === head.id;
    return head.id !== undefined && series(next) === series(head) && !isPart;
  });
}

/** By a head's line, the box that stands for it in a list of progress elsewhere: `- [x] Task 2: Print it`. */
export function summaryBoxes(lines: readonly Line[], heads: readonly Head[]): Map<Line, Line> {
  const inside = linesWithin(lines, heads);
  const boxes = new Map<string, Line | undefined>();
  for (const line of lines) {
    const name = line.box && !inside.has(line) ? numberedName(line.text) : undefined;
    if (name?.isTitled) boxes.set(name.key, boxes.has(name.key) ? undefined : line);
  }
  if (boxes.size === 0) return new Map();
  const pairs = heads.flatMap((head) => {
    const box = boxes.get(numberedName(head.line.text)?.key ?? "");
    return box ? [{ head, box }] : [];
  });
  if (new Set(pairs.map(({ box }) => box)).size < pairs.length) return new Map();
  // A list of all the stories may reword them. A lone box has to repeat the title.
  const listsAll = pairs.length === heads.length && heads.length > 1;
  const meant = pairs.filter(({ head, box }) => listsAll || bare(box.text).includes(bare(head.title)));
  return new Map(meant.map(({ head, box }) => [head.line, box]));
}
