import type { Doubt, DraftStory } from "../draft.ts";
import { referencesTo } from "../references.ts";
import { criteriaLabel, priorityOf, questionsLabel } from "../wording.ts";
import type { Line } from "./outline.ts";
import { readStatus, type StatusLine, statusLabel, type WrittenStatus } from "./progress.ts";
import { scenariosIn } from "./scenarios.ts";
import { itemLines, type Labelled, labelled, linesUnder, render, topItems } from "./sections.ts";
import { stepsIn } from "./steps.ts";

export const dependencyLabel =
  /^(?:depends(?:[ _-]?on)?|dependenc(?:y|ies)|deps|blocked[ _-]?by|requires|prerequisites?|after|зависит от|зависимости|依赖|依存(?:関係)?|dépend de|dépendances|depende de|dependencias|abhängig von|abhängigkeiten)$/;

/** What the lines under a story's title say. */
export interface Body {
  description: string;
  criteria: string[];
  /** The checkboxes among the criteria and the steps. */
  boxes: NonNullable<Line["box"]>[];
  status?: WrittenStatus;
  doubts: Doubt[];
  priority?: number;
  dependencies?: { text: string; line: number };
}

/** `allHaveStatus` says that each story of the plan has a status line. */
export function readBody(lines: readonly Line[], section: readonly Line[], allHaveStatus = false): Body {
  const body: Body = { description: "", criteria: [], boxes: [], doubts: [] };
  if (section.length === 0) return body;
  const limit = (section.at(-1)?.index ?? 0) + 1;
  const taken = new Set<Line>();
  const notCriteria = new Set<Line>();
  const listed = new Set<Line>();
  const steps = stepsIn(section);
  const scenarios = scenariosIn(section);
  const statuses: StatusLine[] = [];

  for (const line of section) {
    if (taken.has(line)) continue;
    if (line.box && steps.has(line) && !notCriteria.has(line)) {
      if (line.text) body.boxes.push(line.box);
      continue;
    }
    const scenario = scenarios.get(line);
    // A listed criterion that holds a whole scenario is kept as it is written.
    if (scenario && !(listed.has(line) && scenario.lines.every((each) => each.index < line.end))) {
      body.criteria.push(scenario.text);
      for (const each of scenario.lines) if (each.kind !== "literal") taken.add(each);
      continue;
    }
    if (line.kind === "item" && (listed.has(line) || (line.box && !notCriteria.has(line))) && !isField(line)) {
      const own = itemLines(lines, line).filter((each) => each.index < limit);
      const nested = own.findIndex((each) => each !== line && each.box);
      const kept = nested < 0 ? own : own.slice(0, nested);
      if (line.text) body.criteria.push(criterionText(line, kept.slice(1)));
      if (line.box && line.text) body.boxes.push(line.box);
      for (const each of kept) taken.add(each);
      const field = labelled(line);
      if (field && statusLabel.test(field.label)) statuses.push({ line, value: field.value });
      continue;
    }
    for (const field of fieldsOn(line)) readField(line, field);
  }

  function readField(line: Line, field: Labelled): void {
    const under = () => linesUnder(lines, line).filter((each) => each.index < limit);
    if (criteriaLabel.test(field.label)) {
      const items = topItems(under());
      for (const item of items) listed.add(item);
      if (field.value) body.criteria.push(field.value);
      if (field.value || items.length > 0) taken.add(line);
    } else if (questionsLabel.test(field.label)) {
      for (const each of under()) notCriteria.add(each);
    } else if (dependencyLabel.test(field.label)) {
      const below = field.value ? [] : under().filter((each) => each.kind === "item" || each.kind === "text");
      const text = field.value || below.map((each) => each.text.replace(/(?::| [—–-]) .*/, "")).join(", ");
      for (const each of below) notCriteria.add(each);
      if (text)
        body.dependencies = { text: [body.dependencies?.text, text].filter(Boolean).join(", "), line: line.index + 1 };
    } else if (statusLabel.test(field.label)) {
      const below = field.value
        ? undefined
        : lines.slice(line.index + 1, Math.min(line.index + 3, limit)).find((each) => each.text);
      statuses.push(below?.kind === "text" ? { line: below, value: below.text } : { line, value: field.value });
    } else if (field.label === "priority") {
      body.priority ??= priorityOf(field.value);
    }
  }
  body.description = render(section.filter((line) => !taken.has(line)));
  const hasOpenBoxes = body.boxes.some((box) => !box.ticked);
  return { ...body, ...readStatus(section, statuses, { hasOpenBoxes, allHaveStatus }) };
}

/** Fields in bold may share a line, or stand in a quote under the title. */
function fieldsOn(line: Line): Labelled[] {
  const isQuoted = line.kind === "literal" && /^> ?\*\*/.test(line.text);
  if (!isQuoted && !/[|·•] \*\*/.test(line.text)) {
    const field = labelled(line);
    return field ? [field] : [];
  }
  const parts = line.text.replace(/^> ?/, "").split(/ [|·•] (?=\*\*[^*:]{1,30}(?::\*\*|\*\*:))/);
  return parts.flatMap((text) => labelled({ ...line, text, kind: isQuoted ? "text" : line.kind }) ?? []);
}

function isField(line: Line): boolean {
  return /^(?:depends on|blocked by)$/.test(labelled(line)?.label ?? "");
}

function criterionText(item: Line, rest: readonly Line[]): string {
  if (rest.length === 0) return item.text;
  const block = rest.findIndex((line) => line.kind !== "text");
  const wrapped = block < 0 ? rest : rest.slice(0, block);
  const sentence = [item, ...wrapped].map((line) => line.text).join(" ");
  return `${sentence}\n${render(rest.slice(wrapped.length))}`.trim();
}

/** Turns each story's dependency line into edges, which takes every id in the plan. */
export function declareDependencies(found: readonly { story: DraftStory; body: Body }[]): void {
  const references = referencesTo(found.map(({ story }) => story.id));
  for (const { story, body } of found) {
    const ids = body.dependencies && references.declared(body.dependencies.text);
    if (!ids) continue;
    // A range or a parent's number may take in the story itself.
    const dependsOn = ids.length > 1 ? ids.filter((id) => id !== story.id) : ids;
    Object.assign(story, { dependsOn, declared: true, dependencyLine: body.dependencies?.line });
  }
}
