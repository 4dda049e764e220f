import { type Draft, type DraftStory, type Invalid, paragraphs } from "../draft.ts";
import { dependencyLabel } from "../markdown/body.ts";
import { type Line, outline } from "../markdown/outline.ts";
import { headingTrails, itemLines, labelled, linesUnder, render, topItems } from "../markdown/sections.ts";
import { type Parsed, parsePlan } from "../parse.ts";
import {
  bare,
  criteriaLabel,
  numberedName,
  phaseWord,
  plain,
  questionsLabel,
  storyWord,
  taskWord,
} from "../wording.ts";
import { linkIn, startsWithSeveral } from "./links.ts";
import { blanked } from "./templates.ts";

export const ISSUE_FILE = "issue";

/** A heading that is missing here costs a planning session, and never a wrong reading. */
const HEADING_OF_TASKS = new RegExp(
  `^(?:${[
    "(?:(?:implementation|development|technical|remaining|proposed|open) |sub.?)?tasks?(?: ?list| breakdown| checklist)?",
    "to.?dos?(?: list)?|(?:user ?)?stories|(?:work|action) items|(?:sub.?|child )issues|implementation plan",
    "(?:sub)?tareas|(?:sub)?tarefas|(?:sous-)?tâches|à faire|aufgaben|taken|zadania|görevler|attività|úkoly|tugas",
    "(?:под)?задачи|завдання|子?任[务務](?:列表|清[单單])?|待[办辦](?:事[项項])?|タスク(?:一覧|リスト)?|やること|子 ?issue",
    "할 ?일|작업 ?(?:상세 ?)?(?:내용|목록|항목)",
  ].join("|")})(?: ?\\(.*\\))?$`,
);
/** Issues that are listed under these are other people's work. */
const OTHER_ISSUES =
  /relat|see also|referenc|duplicat|similar|block|depend|prereq|parent|upstream|supersed|dépend|abhäng|relacion|bloque|相关|依[赖賴存]|前[提置]|関連|관련|의존|선행|связан|завис/;
const WAITS = /^\W*(?:depends on|blocked by)\b/i;
const TASK_ID = /^\W*(?:T\d{3}|US-?\d+)\b/;
const DATA_FORMATS = ["prd-json", "ralph-json", "taskmaster", "ralphy"];

/**
 * The body's stories, if its structure leaves no doubt that it is a plan. `whole` is how it reads as a plan file, where
 * every checkbox is work.
 */
export function unmistakablePlan(
  lines: readonly Line[],
  whole: Parsed,
  { title, repository }: { title: string; repository: string },
): Draft | Invalid | undefined {
  if (whole.kind === "draft" && (hasHeadingsWithIds(lines, whole) || isOnlyData(lines, whole))) return whole;
  const work = workLines(lines, repository);
  if (!work) return undefined;
  const questions = labelsLike(lines, questionsLabel).flatMap((label) => [label, ...linesUnder(lines, label)]);
  const kept = new Set([...work, ...questions]);
  const rest = lines.filter((line) => !kept.has(line));
  const listed = parsePlan(withBoxes(blanked(lines, new Set(rest)), repository), ISSUE_FILE, title);
  if (listed.kind !== "draft") return listed.kind === "invalid" ? listed : undefined;
  // A list that the reader took only a part of is better read by an agent.
  if (listed.warnings?.length || topItems(work).some(({ text }) => startsWithSeveral(text, repository)))
    return undefined;
  return { ...listed, overview: paragraphs([render(rest), listed.overview]), warnings: unreadBoxes(lines, kept) };
}

function hasHeadingsWithIds(lines: readonly Line[], { format, stories, warnings = [] }: Draft): boolean {
  const named = stories.filter((story) => story.aside?.as !== "manual");
  const [first] = named;
  if (format !== "prd-md" || !first) return false;
  // Error codes, dates and products look like ids too. It takes criteria to make stories of them.
  const isStory = ({ line, positional, criteria }: DraftStory) => {
    const label = numberLabel(lines[line - 1]);
    return storyWord.test(label) || taskWord.test(label) || (criteria.length > 0 && (!positional || label !== ""));
  };
  if (!named.every(isStory)) return false;
  // A report may cite one story by its heading.
  const opens = lines.slice(0, first.line - 1).every(({ kind }) => kind === "blank" || kind === "heading");
  return named.length > 1 || (warnings.length === 0 && (first.criteria.length > 0 || opens));
}

/** The word before the number in "Task 3" or "Phase 2". */
function numberLabel(line: Line | undefined): string {
  return numberedName(line?.text ?? "")?.label ?? "";
}

/** A pasted plan file, as against a report that quotes some JSON. */
function isOnlyData(lines: readonly Line[], { format, stories }: Draft): boolean {
  const isFenced = lines.some(({ text }) => /^(?:```|~~~)/.test(text));
  const isBare = /^(?:[{[]|\w+:)/.test(lines.find(({ kind }) => kind !== "blank" && kind !== "heading")?.text ?? "");
  const isAlone = isFenced ? lines.every(({ kind }) => kind !== "text" && kind !== "item") : isBare;
  return (
    DATA_FORMATS.includes(format) && isAlone && stories.some((story) => story.criteria.length > 0 || story.declared)
  );
}

/** The lines that list the work, with the headings that group it. */
function workLines(lines: readonly Line[], repository: string): Line[] | undefined {
  const isLink = (line: Line) => linkIn(line.text, repository);
  const isWork = (line: Line) => (line.box && line.text) || isLink(line)?.leads;
  const sections = labelsLike(lines, HEADING_OF_TASKS)
    .map((label) => [label, ...linesUnder(lines, label)])
    .filter((section) => topItems(section).some(isWork));
  if (sections.length > 0) return sections.flat();

  const items = topItems(lines);
  const listed = new Set(items.flatMap((item) => itemLines(lines, item)));
  const headings = lines.filter(({ kind }) => kind === "heading");
  const isGroup = (line: Line) =>
    line.kind === "heading" && (phaseWord.test(numberLabel(line)) || (line.depth === 1 && line === headings[0]));
  // Markdown counts text that is typed right under an item as a part of it.
  const isListed = (line: Line) => listed.has(line) && (line.kind === "item" || /^\s/.test(line.raw));
  const isOnlyList = lines.every((line) => line.kind === "blank" || isListed(line) || isGroup(line));
  if (isOnlyList && items.length > 0 && items.every(isWork)) return [...lines];

  const boxes = topItems(lines.filter(({ box }) => box));
  if (boxes.length > 1 && boxes.filter(({ text }) => TASK_ID.test(text)).length * 2 > boxes.length) return [...lines];
  const trails = headingTrails(lines);
  const links = boxes.filter(isLink);
  const intros = introsOf(lines, listed);
  const isAside = ({ index }: Line) =>
    [intros[index], ...(trails[index] ?? [])].some((line) => line && OTHER_ISSUES.test(bare(line.text)));
  const criteria = underLabels(lines, criteriaLabel);
  const isTracker =
    links.filter((box) => isLink(box)?.leads).length > 1 &&
    !links.some(isAside) &&
    boxes.every((box) => isLink(box) || criteria.has(box));
  return isTracker ? links.flatMap((box) => [...(trails[box.index] ?? []), ...itemLines(lines, box)]) : undefined;
}

/** In an issue that is one story, a box under some other label may be a pledge, or a step to reproduce. */
export function criterionTest(lines: readonly Line[]): (box: Line) => boolean {
  const asked = new Set([...underLabels(lines, criteriaLabel), ...underLabels(lines, HEADING_OF_TASKS)]);
  const firstLabel = lines.findIndex((line) => line.kind === "heading" || (line.kind === "text" && labelled(line)));
  return (box) => asked.has(box) || firstLabel < 0 || box.index < firstLabel;
}

/** For each line of a list, the line that the list follows. */
function introsOf(lines: readonly Line[], listed: ReadonlySet<Line>): (Line | undefined)[] {
  let intro: Line | undefined;
  return lines.map((line) => {
    if (line.kind !== "blank" && !listed.has(line)) intro = line;
    return intro;
  });
}

function labelsLike(lines: readonly Line[], pattern: RegExp): Line[] {
  return lines.filter((line) => {
    const found = labelled(line);
    return found && (line.kind === "heading" || !found.value) && pattern.test(found.label);
  });
}

function underLabels(lines: readonly Line[], pattern: RegExp): Set<Line> {
  return new Set(labelsLike(lines, pattern).flatMap((label) => linesUnder(lines, label)));
}

/** A linked issue is a task with or without a box. */
function withBoxes(text: string, repository: string): string {
  const lines = outline(text);
  const unboxed = new Set(topItems(lines).filter((line) => !line.box && linkIn(line.text, repository)?.leads));
  return lines.map((line) => (unboxed.has(line) ? `- [ ] ${line.text}` : line.raw)).join("\n");
}

/** The lines that say what the issue waits for. They only ever give a warning. */
export function dependencyLines(lines: readonly Line[]): Line[] {
  const under = underLabels(lines, dependencyLabel);
  const says = (line: Line) => dependencyLabel.test(labelled(line)?.label ?? "") || WAITS.test(line.text);
  return lines.filter((line) => line.kind !== "literal" && !line.box?.ticked && (under.has(line) || says(line)));
}

/** One warning for each list of open boxes that gave no story. */
export function unreadBoxes(lines: readonly Line[], read: ReadonlySet<Line>): string[] {
  const known = new Set([...underLabels(lines, criteriaLabel), ...underLabels(lines, dependencyLabel)]);
  const open = lines.filter((line) => line.box && !line.box.ticked && line.text && !read.has(line) && !known.has(line));
  const trails = headingTrails(lines);
  const firsts = new Map(open.toReversed().map((line) => [trails[line.index]?.at(-1), line]));
  return [...firsts.values()]
    .reverse()
    .map(
      ({ index, text }) =>
        `${ISSUE_FILE}:${index + 1}: the checklist that starts with "${plain(text).slice(0, 80)}" was not read as stories. Agents see it as background.`,
    );
}

/** GitHub's former task lists are a fenced block that it drew as a checklist. */
export function withoutTasklistFences(body: string): string {
  return body.replace(/^```\[tasklist\][ \t\r]*$(.*?)^```[ \t\r]*$/gms, (_, list: string) => `## Tasks${list}`);
}
