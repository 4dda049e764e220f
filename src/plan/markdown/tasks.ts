import type { DraftStory } from "../draft.ts";
import { bare, criteriaLabel, plain, questionsLabel, withPlainHyphens } from "../wording.ts";
import type { Line } from "./outline.ts";
import {
  bareHeading,
  headingTrails,
  isBold,
  labelled,
  linesUnder,
  remembered,
  titleLine,
  topItems,
} from "./sections.ts";
import { stepNumber } from "./steps.ts";

const taskId =
  /^(?:\[P\] )?(?:(?:Task |Step )?\[?(T\d+[a-z]?(?:[-.]\d+[a-z]?)*|[A-Z][A-Z\d]{0,11}(?:-[A-Z]+\d*)*-\d+(?:\.\d+)*[a-z]?|[A-Z]?\d+(?:\.\d+[a-z]?)+(?:\.[a-z])?)\]?(?:[.:：)]|(?= |$))|(?:#|Task |Step )(\d+)[.:)]?(?= )|(\d+[a-z]?)[.:)](?= ))(?: ?[—–-](?= ))? ?/;
const notTasks = /^(?:non.?goals?|out.of.scope|success metrics)\b/;
export const tasksSection = /^(?:tasks?(?: list)?|to.?dos?|(?:user ?)?stories|work items)$/;
const phaseLabel =
  /^(?:phase|stage|milestone|sprint|wave|part|step|фаза|этап|fase|étape|阶段|フェーズ) ?[\dA-Z]{1,3}\b/i;

/** A list item that is work. */
export interface Task {
  line: Line;
  /** The lines under its first. */
  section: Line[];
  id?: string;
  /** The first line, without the id. */
  text: string;
  /** The headings over it, outermost first, without the document's title. */
  under: Line[];
}

function splitId(text: string): { id?: string; text: string } {
  const line = plain(text);
  const match = taskId.exec(withPlainHyphens(line));
  const id = match?.[1] ?? match?.[2] ?? match?.[3];
  if (!match || !id || /^(?:UTF|SHA|ISO|RFC|AES)-/.test(id)) return { text: line };
  return { id, text: (line.startsWith("[P] ") ? "[P] " : "") + line.slice(match[0].length) };
}

/** Checkboxes that are not criteria. Failing those, the plain items under a heading such as "Tasks". */
export function findTasks(lines: readonly Line[]): Task[] {
  const excluded = notWork(lines);
  const boxes = lines.filter((line) => line.box && line.text && !excluded.has(line));
  const items = boxes.length > 0 ? boxes : listedWork(lines).filter((line) => !excluded.has(line));
  const all = items.map((line) => ({ line, ...splitId(line.text) }));
  const outer = new Set(topItems(items));
  // One item that starts like an id ("2.0 release notes") does not make a numbered list.
  const numbered = all.filter((task) => task.id && outer.has(task.line)).length;
  const keepsIds = numbered > 1 || numbered * 2 >= outer.size || all.filter((task) => task.id).length > 2;
  // "Step 1" starts again under each task.
  const isInnerStep = (task: Pick<Task, "line" | "id">) =>
    /^\d+$/.test(task.id ?? "") && stepNumber(task.line) !== undefined;
  const tasks = all
    .filter((task) => outer.has(task.line) || (keepsIds && task.id && !task.id.startsWith("AC-") && !isInnerStep(task)))
    .map((task) => (keepsIds ? task : { line: task.line, text: plain(task.line.text) }));

  const under = phasesOf(lines);
  return tasks.map((task, at) => {
    const end = Math.min(task.line.end, tasks[at + 1]?.line.index ?? lines.length);
    const section = lines.slice(task.line.index + 1, end);
    const label = section.findIndex(isPhaseLabel);
    return Object.assign(task, {
      section: label < 0 ? section : section.slice(0, label),
      under: under[task.line.index] ?? [],
    });
  });
}

/** The lines under a label that says that its list is not of tasks. */
export const notWork = remembered((lines: readonly Line[]): ReadonlySet<Line> => {
  const excluded = new Set<Line>();
  let inChecks = false;
  for (const line of lines) {
    // GSD labels its closing checks with tags.
    if (line.kind !== "literal" && /^<\/?(?:verification|success_criteria)>$/.test(line.text))
      inChecks = line.text[1] !== "/";
    if (inChecks) excluded.add(line);
    const field = excluded.has(line) ? undefined : labelled(line);
    if (!field || (field.value && line.kind === "text")) continue;
    if (![criteriaLabel, questionsLabel, notTasks].some((pattern) => pattern.test(field.label))) continue;
    for (const each of linesUnder(lines, line)) {
      // A label's list may run straight on into the numbered tasks.
      if (each.box && line.kind === "text" && /^T\d|^\d+\.\d/.test(splitId(each.text).id ?? "")) break;
      excluded.add(each);
    }
  }
  return excluded;
});

/** Each task's phase: the outermost heading that not all tasks share, else the nearest. */
export function phaseFinder(tasks: readonly Task[]): (task: Task) => Line | undefined {
  const shared = new Set(tasks[0]?.under.filter((heading) => tasks.every((task) => task.under.includes(heading))));
  const names = (heading: Line) => !tasksSection.test(bareHeading(heading));
  return ({ under }) => under.find((heading) => !shared.has(heading) && names(heading)) ?? under.slice(-1).find(names);
}

function listedWork(lines: readonly Line[]): Line[] {
  const sections = lines.filter((line) => line.kind === "heading" && tasksSection.test(bare(line.text)));
  return topItems(sections.flatMap((line) => topItems(linesUnder(lines, line)))).filter((line) => line.text);
}

/** Without headings, people name a phase on a plain or bold line, often right under the last item. */
function isPhaseLabel(line: Line): boolean {
  if (line.kind !== "text" || /^\s/.test(line.raw) || line.text.length > 120) return false;
  return phaseLabel.test(plain(line.text)) || (isBold(line) && line.depth > 0 && !line.text.includes(":"));
}

function phasesOf(lines: readonly Line[]): Line[][] {
  const title = titleLine(lines);
  let label: Line[] = [];
  return headingTrails(lines).map((trail, index) => {
    const line = lines[index] as Line;
    if (line.kind === "heading") label = [];
    else if (isPhaseLabel(line)) label = [line];
    if (!line.box && line.kind !== "item") return [];
    return [...trail.filter((heading) => heading !== title), ...label];
  });
}

function hasTaskId(task: Task): boolean {
  return /^T\d{3}/.test(task.id ?? "");
}

export function isSpecKit(tasks: readonly Task[]): boolean {
  return tasks.length > 0 && tasks.filter(hasTaskId).length * 3 >= tasks.length;
}

/** The template ends with checklists about the task list itself. They share no section with a numbered task. */
export function specKitTasks(tasks: readonly Task[]): Task[] {
  const sections = new Set(tasks.filter((task) => task.id).map((task) => task.under.at(-1)));
  return tasks.filter((task) => sections.has(task.under.at(-1)));
}

/** Neighbours marked `[P]` under one heading may run together. */
export function markParallel(found: readonly { task: Task; story: DraftStory }[]): void {
  for (const [at, { task, story }] of found.entries()) {
    if (!/^(?:\[[\w ,-]+\] ?)*\[P\]|\[P\]$/.test(task.text)) continue;
    const previous = found[at - 1];
    const shared = previous?.task.under.at(-1) === task.under.at(-1) ? previous?.story.group : undefined;
    story.group = shared ?? `with ${story.id}`;
  }
}
