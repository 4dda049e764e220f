import { type Draft, type DraftStory, type Invalid, warningsAt } from "../draft.ts";
import { limits, tooDeep, tooMuch } from "../limits.ts";
import { bare, criteriaLabel, manualLabel, numberedName, successLabel, titleFrom } from "../wording.ts";
import { readBody } from "./body.ts";
import { readChecklist } from "./checklist.ts";
import { areNumbered, storyHeads } from "./heads.ts";
import { checkbox, type Line, outline } from "./outline.ts";
import { phaseHeads } from "./phases.ts";
import { openQuestions } from "./questions.ts";
import { scenariosIn } from "./scenarios.ts";
import { documentTitle, type Found, itemLines, labelled, linesUnder, render, titleLine, topItems } from "./sections.ts";
import { readTables, takeProgress } from "./tables.ts";
import { findTasks, isSpecKit } from "./tasks.ts";
import { unreadWork } from "./unread.ts";
import { readSections } from "./user-stories.ts";
import { hasXmlTasks, readXmlTasks } from "./xml-tasks.ts";

/** Refuses, before any parsing, what would take long to parse. */
export function checkMarkdown(text: string, file: string): Invalid | undefined {
  const lines = text.split(/\r\n?|\n/, limits.lines + 1);
  if (lines.length > limits.lines) return tooMuch(file, "lines", limits.lines);
  const boxes = lines.filter((line) => checkbox.test(line));
  if (boxes.length > limits.checkboxes) return tooMuch(file, "checkboxes", limits.checkboxes);
  const indents: number[] = [];
  for (const [index, line] of lines.entries()) {
    const indent = /^\s*(?=(?:[-*+•]|\d+[.)])\s|\[.\])/.exec(line)?.[0].length;
    if (indent === undefined) continue;
    while ((indents.at(-1) ?? -1) >= indent) indents.pop();
    if (indents.push(indent) > limits.nesting) return tooDeep(file, index + 1);
  }
  return undefined;
}

/** Undefined if the document holds no stories. `title` is for a document that has none of its own. */
export function readDocument(text: string, file: string, title: string): Draft | undefined {
  const isXml = hasXmlTasks(text);
  let lines = outline(text, !isXml);
  let found = (isXml ? readXmlTasks(lines, file) : undefined) ?? findStories(lines, file);
  if (!found && /^(?: {4}|\t)/m.test(text)) {
    lines = outline(text, false);
    found = findStories(lines, file);
  }
  found ??= isOneStory(lines) ? asOneStory(lines, file, title) : undefined;
  if (!found) return undefined;
  const doubts = [...(found.doubts ?? []), ...unreadWork(lines, found)];
  return { ...toDraft(lines, found, file), warnings: warningsAt(file, doubts) };
}

/** The whole document as a single story. */
export function readAsOneStory(text: string, file: string, title: string): Draft {
  const lines = outline(text);
  return toDraft(lines, asOneStory(lines, file, title), file);
}

function toDraft(lines: readonly Line[], { used, gathering, doubts, ...found }: Found, file: string): Draft {
  const heading = titleLine(lines);
  const named = heading && !used.has(heading) ? heading : undefined;
  function holdsOnlyStories({ kind, index, end }: Line): boolean {
    const below = kind === "heading" ? lines.slice(index + 1, end).filter((line) => line.kind !== "blank") : [];
    return below.length > 0 && below.every((line) => used.has(line));
  }
  return {
    kind: "draft",
    file,
    ...found,
    title: documentTitle(named) || (found.format === "story" ? (found.stories[0]?.title ?? "") : ""),
    overview: render(lines.filter((line) => !used.has(line) && line !== named && !holdsOnlyStories(line))),
    openQuestions: openQuestions(lines, found.stories, used),
  };
}

function findStories(lines: readonly Line[], file: string): Found | undefined {
  const tasks = findTasks(lines);
  const sections = isSpecKit(tasks) ? undefined : readSections(lines, storyHeads(lines, tasks), file, "prd-md");
  const table = readTables(lines, file);
  const rowIds = new Set(table?.stories.map((row) => row.id));
  // A table may list every story, with sections for only some.
  if (
    sections &&
    sections.stories.length < rowIds.size &&
    sections.stories.every(({ id, positional }) => !positional && rowIds.has(id))
  )
    return table;
  if (sections) {
    takeProgress(sections.stories, table);
    return withManualSteps(lines, sections, file);
  }
  // Beside a longer, numbered table of tasks, loose checkboxes are its closing checks.
  const rows = table?.stories.filter((row) => !row.positional && row.marks.length + Number(row.done) > 0) ?? [];
  if (table && (tasks.length === 0 || (!areNumbered(tasks) && rows.length > tasks.length))) return table;
  return readSections(lines, phaseHeads(lines, tasks), file, "impl-plan") ?? readChecklist(lines, tasks, file);
}

function withManualSteps(lines: readonly Line[], found: Found, file: string): Found {
  const headings = lines.filter((line) => line.kind === "heading" && !found.used.has(line));
  const sections = headings.filter((line) => manualLabel.test(bare(line.text)) && !/testing|verif|qa/i.test(line.text));
  const items = topItems(sections.flatMap((line) => linesUnder(lines, line))).filter((line) => !found.used.has(line));
  const steps = items.map(
    (item, at): DraftStory => ({
      id: `manual-${at + 1}`,
      positional: true,
      title: titleFrom(item.text),
      description: render(itemLines(lines, item)),
      criteria: [],
      dependsOn: [],
      done: item.box?.ticked ?? false,
      aside: { as: "manual" },
      file,
      line: item.index + 1,
      marks: item.box?.marks ?? [],
    }),
  );
  return {
    ...found,
    stories: [...found.stories, ...steps],
    gathering: new Set([...(found.gathering ?? []), ...items]),
  };
}

/** Measures of success and numbered requirements belong to a whole product, which needs a plan. */
function isOneStory(lines: readonly Line[]): boolean {
  const requirements = lines.filter((line) => line.kind !== "literal" && numberedName(line.text)?.label === "fr");
  const labels = lines.filter((line) => {
    const label = labelled(line)?.label ?? "";
    return criteriaLabel.test(label) && !successLabel.test(label);
  });
  if (labels.length === 0 || requirements.length > 2) return false;
  return labels.some((line) => topItems(linesUnder(lines, line)).length > 0) || scenariosIn(lines).size > 0;
}

function asOneStory(lines: readonly Line[], file: string, title: string): Found {
  const first = titleLine(lines);
  const heading = first && !criteriaLabel.test(bare(first.text)) ? first : undefined;
  const body = readBody(
    lines,
    lines.filter((line) => line !== heading),
  );
  const story: DraftStory = {
    id: "1",
    title: documentTitle(heading) || title,
    description: body.description,
    criteria: body.criteria,
    dependsOn: [],
    done: body.boxes.length > 0 && body.boxes.every((box) => box.ticked),
    file,
    line: 1,
    marks: body.boxes.flatMap((box) => box.marks),
  };
  return { format: "story", stories: [story], used: new Set(lines) };
}
