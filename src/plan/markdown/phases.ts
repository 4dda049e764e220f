import { bare, numberedName, plain } from "../wording.ts";
import { type Head, summaryBoxes } from "./heads.ts";
import type { Line } from "./outline.ts";
import { linesWithin, titleLine } from "./sections.ts";
import { type Task, tasksSection } from "./tasks.ts";

const phase =
  /^[^\p{L}]*(phase|stage|milestone|step|фаза|этап|fase|étape|阶段|フェーズ) ?(\d+(?:\.\d+)*[a-z]?)(?![\p{L}\d])[ :：.)—–-]*(.*)/iu;
const part = /^[^\p{L}\d]*(?:Task |Step )?(\d+(?:\.\d+)+[a-z]?)[.:)]? (?:[—–-] )?(.*)/u;

/**
 * In a plan that tells its phases in prose, each is a story, or each of its numbered sections is. They must make up
 * most of the document and hold no task: a PRD's roadmap also has phases.
 */
export function phaseHeads(lines: readonly Line[], tasks: readonly Task[]): Head[] {
  const title = titleLine(lines);
  // Steps are also how a bug report tells what happened.
  const isPlan = /\bplan\b/.test(bare(title?.text ?? ""));
  let end = 0;
  const phases = lines.flatMap((line) => {
    const match = line.kind === "heading" && line.index >= end ? phase.exec(plain(line.text)) : undefined;
    if (!match || (!isPlan && /^step$/i.test(match[1] ?? "")) || (line === title && line.end === lines.length))
      return [];
    end = line.end;
    return [{ line, id: match[2], title: match[3] ?? "" }];
  });
  if (areTrackedWhole(lines, phases, tasks)) return phases;
  if (phases.length < 2) return [];
  const inside = linesWithin(lines, phases);
  const written = lines.filter((line) => line.kind !== "blank" && line.kind !== "literal");
  const share = written.filter((line) => inside.has(line)).length / written.length;
  if (tasks.some((task) => inside.has(task.line)) || share < (isPlan && tasks.length === 0 ? 0.25 : 0.5)) return [];
  // A list of the phases, or of more tasks than there is prose, is the plan itself.
  if (
    tasks.some(
      (task) => task.id || (phase.test(task.text) && numberedName(task.text)?.isTitled && !task.text.startsWith("(")),
    ) ||
    tasks.length * 2 > inside.size
  )
    return [];
  const heads = phases.flatMap((head) => partsOf(lines, head));
  return new Set(heads.map(({ id }) => id)).size === heads.length
    ? heads
    : heads.map((head) => ({ ...head, id: undefined }));
}

/** Each phase has a box in a list of progress, and its own boxes are only checks, under a heading of their own. */
function areTrackedWhole(lines: readonly Line[], phases: readonly Head[], tasks: readonly Task[]): boolean {
  const summaries = summaryBoxes(lines, phases);
  if (phases.length === 0 || summaries.size < phases.length) return false;
  const boxes = new Set(summaries.values());
  return tasks.every(({ line, id, text, under }) => {
    if (boxes.has(line)) return true;
    if (!under.some((heading) => summaries.has(heading))) return !id && !phase.test(text);
    const nearest = under.at(-1) as Line;
    return !id && !summaries.has(nearest) && !/\d/.test(nearest.text) && !tasksSection.test(bare(nearest.text));
  });
}

function partsOf(lines: readonly Line[], head: Head): Head[] {
  const parts = lines.slice(head.line.index + 1, head.line.end).flatMap((line) => {
    const match = line.kind === "heading" && line.depth === head.line.depth + 1 && part.exec(plain(line.text));
    return match ? [{ line, id: match[1], title: match[2] ?? "", within: head.line }] : [];
  });
  return parts.length > 0 ? parts : [head];
}
