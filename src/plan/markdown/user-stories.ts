import type { Doubt, DraftStory, Edit } from "../draft.ts";
import { upToLimit } from "../limits.ts";
import { bare, criteriaLabel, plain, titleFrom } from "../wording.ts";
import { type Body, declareDependencies, readBody } from "./body.ts";
import { type Head, storiesSection, summaryBoxes } from "./heads.ts";
import type { Line } from "./outline.ts";
import { readHeadingMark, statusLabel } from "./progress.ts";
import type { Found } from "./sections.ts";
import { headingTrails, labelled, titleLine } from "./sections.ts";
import { stepNumber } from "./steps.ts";

/** Stories that are headings, each with a section of its own. Their checkboxes are criteria or steps. */
export function readSections(
  lines: readonly Line[],
  heads: readonly Head[],
  file: string,
  format: "prd-md" | "impl-plan",
): Found | undefined {
  if (heads.length === 0) return undefined;
  const trails = headingTrails(lines);
  const title = titleLine(lines);
  const headLines = new Set(heads.map(({ line }) => line));
  const summaries = summaryBoxes(lines, heads);
  const used = new Set<Line>();
  const sections = upToLimit(heads).map(({ line }, place) =>
    lines.slice(line.index + 1, sectionEnd(lines, line, heads[place + 1]?.line.index ?? lines.length)),
  );
  const allHaveStatus =
    heads.length > 1 &&
    sections.every((section) => section.some((line) => statusLabel.test(labelled(line)?.label ?? "")));
  const found = upToLimit(heads).map((head, place) => {
    const section = sections[place] ?? [];
    used.add(head.line);
    for (const line of section) used.add(line);
    const body = readBody(lines, section, allHaveStatus);
    const parent = trails[head.line.index]?.findLast((line) => !headLines.has(line));
    const { name, ...progress } = progressOf(head, body, format === "impl-plan", summaries.get(head.line), parent);
    const story: DraftStory = {
      id: head.id ?? String(place + 1),
      positional: head.id === undefined,
      title: name || titleFrom(body.description) || (head.id ?? ""),
      description: body.description,
      criteria: body.criteria,
      dependsOn: [],
      aside: body.status?.aside,
      priority: body.priority,
      phase: parent && parent !== title && !storiesSection.test(bare(parent.text)) ? plain(parent.text) : undefined,
      file,
      line: head.line.index + 1,
      ...progress,
    };
    return { story, body };
  });
  declareDependencies(found);
  const stories = found.map(({ story }) => story);
  takeSiblingPhases(lines, stories);
  // In prose a priority on some stories says nothing about the rest, which may well have to come first.
  if (stories.some((story) => story.priority === undefined)) for (const story of stories) story.priority = undefined;
  return { format, stories, used, gathering: new Set(summaries.values()) };
}

/** A status line decides. Without one, its boxes or its heading do, and last a box for it in a list of progress. */
function progressOf(
  { line, title, within }: Head,
  body: Body,
  isPhase: boolean,
  summary: Line | undefined,
  parent: Line | undefined,
): Pick<DraftStory, "done" | "doubts" | "marks"> & { name: string } {
  const hasOpenBoxes = body.boxes.some((box) => !box.ticked);
  const own = readHeadingMark(line, title, { isPhase, hasOpenBoxes });
  const above = parent && readHeadingMark(parent, plain(parent.text), { isPhase: true, hasOpenBoxes });
  const isListedDone = Boolean(summary?.box?.ticked);
  const done = body.status
    ? body.status.is === "done"
    : own.done || (!hasOpenBoxes && (body.boxes.length > 0 || isListedDone)) || Boolean(within && above?.done);
  const overruled = [own.done && line, isListedDone && summary, above?.done && parent].flatMap((each): Doubt[] => {
    const text = `this is marked done, but a story that it stands for is not, and stays open. Mark the story itself if it is finished.`;
    return each ? [{ line: each.index + 1, text }] : [];
  });
  return {
    name: own.title,
    done,
    doubts: [...body.doubts, ...(own.doubt ? [own.doubt] : []), ...overruled],
    marks: [...headingBox(line), ...[body.status, summary?.box, ...body.boxes].flatMap((part) => part?.marks ?? [])],
  };
}

function headingBox({ raw, offset }: Line): Edit[] {
  const before = /^[\s#*]*\[(?= \])/.exec(raw)?.[0];
  return before ? [{ start: offset + before.length, end: offset + before.length + 1, text: "x" }] : [];
}

/**
 * People give "Acceptance criteria" or a step the level of the story itself, and quote documents that have headings
 * of their own. None of these ends the section, which never goes past `limit`.
 */
function sectionEnd(lines: readonly Line[], head: Line, limit: number): number {
  let end = head.end;
  const nextHeading = (from: number) => {
    let at = from;
    while (at < limit && lines[at]?.kind !== "heading") at++;
    return at;
  };
  if (head.kind !== "heading") end = nextHeading(end);
  for (let next = lines[end]; next && end < limit; next = lines[end]) {
    if (next.depth !== head.depth && head.kind === "heading") break;
    if (!criteriaLabel.test(bare(next.text)) && bare(next.text) !== "description" && !stepNumber(next)) break;
    end = next.end;
  }
  if (end >= limit) return limit;
  let lastStep: number | undefined;
  for (const line of lines.slice(head.index + 1, limit)) {
    const step = line.box || line.text.startsWith("**") ? Number(stepNumber(line)) : Number.NaN;
    if (Number.isNaN(step)) continue;
    if (line.index >= end && step - 1 !== lastStep) break;
    if (line.index >= end) end = nextHeading(line.index);
    lastStep = step;
  }
  return end;
}

/** A phase heading at the level of the stories covers those that follow it. */
function takeSiblingPhases(lines: readonly Line[], stories: readonly DraftStory[]): void {
  const byLine = new Map(stories.map((story) => [story.line - 1, story]));
  let phase: Line | undefined;
  for (const line of lines) {
    const story = byLine.get(line.index);
    if (story && phase?.depth === line.depth) story.phase = plain(phase.text);
    if (story || line.kind !== "heading" || line.depth > (phase?.depth ?? 6)) continue;
    phase = /^(?:phase|epic|milestone|wave)\b/.test(bare(line.text)) ? line : undefined;
  }
}
