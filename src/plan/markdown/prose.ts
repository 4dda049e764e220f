import type { Line } from "./outline.ts";
import type { Found } from "./sections.ts";
import { bareHeading, headingTrails, topItems } from "./sections.ts";
import { notWork, tasksSection } from "./tasks.ts";

const numbered = /^\**\d+(?:\.\d+)*[.)]? /;
/** With more plain items than this for each checkbox, the checkboxes are an afterthought. */
const itemsPerBox = 4;

/** Where checkboxes are the stories, the headings of sections that tell of work and have none. */
export function sectionsWithoutBoxes(lines: readonly Line[], { stories, used }: Found): Line[] {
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
