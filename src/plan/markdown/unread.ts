import type { Doubt } from "../draft.ts";
import { bare, criteriaLabel, numberedName, phaseWord, plain, stepWord, storyWord, taskWord } from "../wording.ts";
import type { Line } from "./outline.ts";
import type { Found } from "./sections.ts";
import { bareHeading, headingTrails, labelled, titleLine, topItems } from "./sections.ts";
import { notWork, tasksSection } from "./tasks.ts";

const numbered = /^\**\d+(?:\.\d+)*[.)]? /;
/** With more plain items than this for each checkbox, the checkboxes are an afterthought. */
const itemsPerBox = 4;

const wish = /^[^\p{L}]{0,12}as an? .{1,200}\bI (?:want|need)\b/iu;
const oddBox = /^(?:[-*+•]\s*)?(?:[☐□⬜🔲]|[(（【]\s?[)）】]|\[\s{3,}\]|\[[^\]\p{Lu}\d]\](?![(:[]))\s*\S/u;

/**
 * The lines that look like work and became none, whatever the reader and whatever the reason. They still reach the
 * agents as background, but nobody is asked to do them.
 */
export function unreadWork(lines: readonly Line[], found: Found): Doubt[] {
  const unclosed = lines.filter((line) => line.unclosed);
  return [
    ...unclosed.map((line) => at(line, "is never closed, so it is not certain where the plan goes on. Close it.")),
    ...[...new Set([...strayNames(lines, found), ...straySections(lines, found)])].map((line) =>
      at(line, "looks like a story, but was not read as one. If it is one, write it like the others."),
    ),
    ...groupsOfStories(lines, found).map((line) =>
      at(line, "seems to hold several stories, and was read as one. To build them apart, give each a heading."),
    ),
    ...sectionsWithoutBoxes(lines, found).map((line) =>
      at(line, "has no checkbox, so nothing in it will be done. If it is work, give it one."),
    ),
    ...strayItems(lines, found).map(([first, ...rest]) => {
      const more = rest.length > 0 ? `and ${rest.length} more, up to line ${(rest.at(-1)?.index ?? 0) + 1}, are` : "is";
      return at(
        first,
        `${more} in no story and will not be done. Write work like the other stories, or move it into one.`,
      );
    }),
  ].sort((a, b) => a.line - b.line);
}

function at(line: Line, problem: string): Doubt {
  return { line: line.index + 1, text: `"${plain(line.text).slice(0, 60)}" ${problem}` };
}

/** Lines that are named like the stories, or like the phases that hold them, with a number that none of those has. */
function strayNames(lines: readonly Line[], { format, stories, used, gathering }: Found): Line[] {
  const trails = headingTrails(lines);
  const starts = new Set(stories.flatMap((story) => lines[story.line - 1] ?? []));
  const holders = new Set([...starts].flatMap((line) => trails[line.index] ?? []));
  const namesOf = (texts: readonly string[]) => texts.flatMap((text) => numberedName(text) ?? []);
  const own = namesOf([...starts].map((line) => line.text).concat(stories.map((story) => story.id)));
  const above = namesOf([...holders, ...(gathering ?? [])].map((line) => line.text));
  const known = new Set([...own, ...above].map((name) => name.key));
  const ids = new Set(stories.flatMap((story) => (story.positional ? [] : story.id)));
  const counts = new Map<string, number>();
  for (const { label } of own) counts.set(label, (counts.get(label) ?? 0) + 1);
  const isSeries = (label: string) => (counts.get(label) ?? 0) * 4 > stories.length;
  // One list under "Tasks" is the work of all the phases, though it stands in the section of the last.
  const nearest = new Set([...starts].map((line) => trails[line.index]?.at(-1)?.text ?? ""));
  const isOneList = nearest.size === 1 && tasksSection.test(bare([...nearest].join()));
  const phaseLabels = new Set(isOneList ? [] : above.map((name) => name.label));
  const levels = new Set([...starts].flatMap((line) => (line.kind === "heading" ? line.depth : [])));
  const title = titleLine(lines);

  return lines.filter((line) => {
    if (!line.text || starts.has(line) || gathering?.has(line)) return false;
    const name = numberedName(line.text.replace(/^<[^<>]*>/, ""));
    if (!name) return false;
    // A story over others only gathers them, unless it has criteria of its own.
    if (holders.has(line)) return isSeries(name.label) && ownLines(lines, line, starts).some(isCriteriaLabel);
    if (line === title) return false;
    // Spec Kit's user stories are groups of its tasks.
    const isStoryWord = (storyWord.test(name.label) && format !== "speckit") || taskWord.test(name.label);
    const isKnown = known.has(name.key) || (isStoryWord && ids.has(name.number) && !used.has(line));
    // Code holds examples. Only a heading that carries on the stories' own suggests a fence gone wrong.
    if (line.kind === "literal") {
      const isNext = [-1, 1].some((step) => known.has(name.key.replace(/\d+$/, (last) => String(Number(last) + step))));
      const level = /^(?:> ?)?(#*)/.exec(line.text)?.[1]?.length ?? 0;
      if (isKnown || !isNext || !isSeries(name.label) || !levels.has(level)) return false;
      known.add(name.key);
      return true;
    }
    if (isSeries(name.label)) {
      // A story's text numbers its own steps, and a file of one story tells of its neighbours.
      const isRemark =
        stepWord.test(name.label) || (stories.length === 1 && line.depth + Number(line.kind === "item") > 0);
      const isTitle = line.kind === "heading" || (name.isTitled && !(used.has(line) && isRemark));
      return isTitle && !isKnown && !(used.has(line) && known.has(name.key.replace(/(?:\.\d+|[a-z])$/, "")));
    }
    return line.kind === "heading" && !used.has(line) && !isKnown && (isStoryWord || phaseLabels.has(name.label));
  });
}

function ownLines(lines: readonly Line[], heading: Line, starts: ReadonlySet<Line>): Line[] {
  const section = lines.slice(heading.index + 1, heading.end);
  return section.slice(
    0,
    section.findIndex((line) => starts.has(line)),
  );
}

function isCriteriaLabel(line: Line): boolean {
  return criteriaLabel.test(labelled(line)?.label ?? "");
}

/** Headings at the stories' level that have criteria of their own, or a number that the stories around them skip. */
function straySections(lines: readonly Line[], { stories, used }: Found): Line[] {
  const starts = new Set(stories.flatMap((story) => lines[story.line - 1] ?? []));
  const levels = new Set([...starts].flatMap((line) => (line.kind === "heading" ? line.depth : [])));
  const ids = new Set(stories.map((story) => story.id));
  const peers = lines.filter((line) => line.kind === "heading" && levels.has(line.depth));
  return peers.filter((line, at) => {
    const section = used.has(line) || isCriteriaLabel(line) ? [] : lines.slice(line.index + 1, line.end);
    if (section.length === 0 || section.some((each) => starts.has(each))) return false;
    const name = numberedName(line.text);
    const isBetween = [peers[at - 1], peers[at + 1]].every((peer) => peer && starts.has(peer));
    const isGroup = phaseWord.test(name?.label ?? "") || /^(?:epic|wave|sprint)$/.test(name?.label ?? "");
    return !isGroup && (section.some(isCriteriaLabel) || (isBetween && name?.isTitled && !ids.has(name.number)));
  });
}

/** Headings without ids, over several sets of criteria or several wishes of a user. */
function groupsOfStories(lines: readonly Line[], { format, stories }: Found): Line[] {
  const heads =
    format === "prd-md" ? stories.flatMap((story) => (story.positional && lines[story.line - 1]) || []) : [];
  return heads.filter((head) => {
    const section = lines.slice(head.index + 1, head.end);
    const labels = section.filter(isCriteriaLabel).map((line) => labelled(line)?.label);
    return new Set(labels).size < labels.length || section.filter((line) => wish.test(line.text)).length > 1;
  });
}

/** Open boxes outside every story, and items in a list of stories that lack a proper box. One run for each section. */
function strayItems(lines: readonly Line[], { stories, used, gathering }: Found): [Line, ...Line[]][] {
  const excluded = notWork(lines);
  const listed = stories.flatMap((story) => (lines[story.line - 1]?.box ? (lines[story.line - 1] as Line) : []));
  const starts = new Set(listed.map((line) => `${line.depth} ${line.index}`));
  const ends = new Set(listed.map((line) => `${line.depth} ${line.end}`));
  const runs: [Line, ...Line[]][] = [];
  let run: Line[] | undefined;
  for (const line of lines) {
    if (line.kind === "heading" || used.has(line)) run = undefined;
    if (line.kind === "literal" || !line.text || used.has(line) || excluded.has(line) || gathering?.has(line)) continue;
    const isAmongStories =
      line.kind === "item" &&
      ends.has(`${line.depth} ${line.index}`) &&
      (starts.has(`${line.depth} ${line.end}`) || !/[:：]/.test(line.text));
    if (line.box ? line.box.ticked : !isAmongStories && !oddBox.test(line.raw.trim())) continue;
    if (run) run.push(line);
    else {
      runs.push([line]);
      run = runs.at(-1);
    }
  }
  return runs;
}

/** Where checkboxes are the stories, the headings of sections that tell of work and have none. */
function sectionsWithoutBoxes(lines: readonly Line[], { stories, used }: Found): Line[] {
  const boxes = stories.flatMap((story) => (lines[story.line - 1]?.box && lines[story.line - 1]) || []);
  if (boxes.length < stories.length) return [];
  const trails = headingTrails(lines);
  const trailOf = (line: Line) => trails[line.index] ?? [];
  const parentOf = (line: Line) => trailOf(line).at(-1);
  const isOfTasks = (heading: Line) => tasksSection.test(bareHeading(heading));
  const holders = new Set(lines.filter(({ box }) => box).flatMap(trailOf));
  const excluded = notWork(lines);
  const items = topItems(lines).filter((line) => !line.box && !used.has(line) && !excluded.has(line));
  const listing = new Set(items.map(parentOf));

  const isDeclared = stories.some((story) => !story.positional) || boxes.flatMap(trailOf).some(isOfTasks);
  const isProse = !isDeclared && items.length > boxes.length * itemsPerBox;
  // Numbered sections are steps of the work if several of them hold it. A PRD's numbered chapters do not.
  const steps = new Map<Line | undefined, number>();
  for (const heading of new Set(boxes.flatMap(trailOf))) {
    if (numbered.test(heading.text)) steps.set(parentOf(heading), (steps.get(parentOf(heading)) ?? 0) + 1);
  }
  const isStep = (heading: Line) => numbered.test(heading.text) && (steps.get(parentOf(heading)) ?? 0) > 1;
  return lines.filter((line) => {
    if (line.kind !== "heading" || holders.has(line) || excluded.has(line)) return false;
    return isStep(line) || (listing.has(line) && (isProse || isOfTasks(line)));
  });
}
