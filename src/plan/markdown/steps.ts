import { criteriaLabel, numberedName, stepWord, taskWord } from "../wording.ts";
import type { Line } from "./outline.ts";
import { isBold, labelled } from "./sections.ts";

const stepsLabel = /^(?:implementation |tdd )?steps$|^(?:шаги|步骤|步驟|手順|pasos|passos|étapes|schritte)$/;
const subtasksLabel = /^(?:tasks?(?: ?(?:\/|and|&) ?sub-?tasks)?|sub-?tasks|implementation tasks)$/;
const commit = /^[\W\d]*(?:git )?commit(?: (?:the |your )?(?:changes?|work|it))?(?:\W*$|\**[:.]| `)/i;

/** The number of a line such as "Step 3: Commit". In bold and before a colon, any word will do, in any language. */
export function stepNumber(line: Line): string | undefined {
  const name = line.kind === "literal" ? undefined : numberedName(line.text);
  if (!name) return undefined;
  const isLabel = line.box && /^\*\*\p{Lu}?[\p{Ll}\p{Lo}]+ ?\d+[:：]/u.test(line.text);
  const isOther = taskWord.test(name.label) || /^(?:phase|story|test|case|scenario|criterion)$/.test(name.label);
  return stepWord.test(name.label) || (isLabel && !isOther) ? name.number : undefined;
}

/**
 * The boxes in a story's section that say how to do it, not what must hold. They stay in its text, in order and
 * with their code. One step makes steps of the boxes under the same heading or label.
 */
export function stepsIn(section: readonly Line[]): Set<Line> {
  if (!section.some((line) => line.box)) return new Set();
  const runs: { label: string; boxes: Line[]; isProcedure: boolean }[] = [{ label: "", boxes: [], isProcedure: false }];
  let followsCode = false;
  // A known label goes on under the headings below its own.
  let outer = { label: "", end: 0 };
  for (const line of section) {
    const run = runs.at(-1) as (typeof runs)[number];
    if (line.box) {
      run.isProcedure ||= followsCode;
      run.boxes.push(line);
      followsCode = false;
    } else if (line.kind === "literal") {
      followsCode ||= run.boxes.length > 0 && /^(?:```|~~~)/.test(line.raw);
    } else {
      const field = labelled(line);
      const isKnown = [criteriaLabel, stepsLabel, subtasksLabel].some((each) => each.test(field?.label ?? ""));
      if (!field || !(line.kind === "heading" || isBold(line) || (isKnown && !field.value))) continue;
      if (isKnown && line.kind === "heading") outer = { label: field.label, end: line.end };
      const label = !isKnown && line.index < outer.end ? outer.label : field.label;
      runs.push({ label, boxes: [], isProcedure: stepsLabel.test(label) });
      followsCode = false;
    }
  }
  const hasCriteria = runs.some(({ label }) => criteriaLabel.test(label));
  return new Set(
    runs.flatMap(({ label, boxes, isProcedure }) => {
      if (criteriaLabel.test(label)) return boxes.filter((box) => stepWord.test(numberedName(box.text)?.label ?? ""));
      const hasStep = boxes.some((box) => stepNumber(box) !== undefined || commit.test(box.text));
      return isProcedure || hasStep || (hasCriteria && subtasksLabel.test(label)) ? boxes : [];
    }),
  );
}
