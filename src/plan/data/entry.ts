import { type DraftStory, type Invalid, invalid, paragraphs } from "../draft.ts";
import type { Slice } from "../plan.ts";
import { asideFor, unclearStatus } from "../status.ts";
import { priorityOf, titleFrom } from "../wording.ts";
import { type Dialect, entryMarks, entryStatus, flagKeys } from "./status.ts";
import { describe, field, fieldTaker, itemsOf, type Tree, textOf } from "./tree.ts";

export const dependencyKeys = ["dependsOn", "dependencies", "blockedBy", "depends", "deps"];

/** One story of a JSON or YAML plan, in any tool's spelling. Fields with no place of their own join the description. */
export function readEntry(
  entry: Tree,
  place: number,
  dialect: Dialect,
  file: string,
  source: string,
): DraftStory | Invalid {
  const { take, rest } = fieldTaker(entry);
  const id = textOf(take("id", "storyId", "taskId"));
  const name = entry.kind === "scalar" ? textOf(entry) : textOf(take("title", "name", "content", "task", "story"));
  const description = describeOptional(take("description"));
  const title = name && !name.includes("\n") && name.length <= 200 ? name : titleFrom(name || description);
  if (!title)
    return invalid(file, entry.line, `story ${id || place + 1} has no title. Give it a "title" or a "description".`);

  const criteria = listed(take("acceptanceCriteria", "criteria", "acceptance", "steps"));
  const checks = [entry, ...criteria].map((each) => textOf(field(each, "testCommand"))).filter(Boolean);
  const proofs = criteria
    .map((each) => ({ criterion: criterionText(each), command: textOf(field(each, "testCommand")) }))
    .filter(({ command }) => command);
  const dependencies = dependencyKeys.flatMap((key) => take(key) ?? []);
  const slices = itemsOf(take("slices"));
  const subtasks = itemsOf(take("subtasks"));
  const group = textOf(take("parallelGroup"));
  const status = entryStatus(entry);
  const written = textOf(take("status", "state"));
  const reason =
    textOf(take("blockedReason", "blockerReason")) || `The plan gives its status as ${written || "blocked"}`;
  const step = textOf(take("step"));
  const parts = [...criteria, ...slices, ...subtasks];
  take(...flagKeys);
  return {
    id: id || String(place + 1),
    positional: !id,
    title,
    criteria: criteria.map(criterionText).filter(Boolean),
    dependsOn: dependencies.flatMap(referencesIn),
    dependencyLine: dependencies[0]?.line,
    done: status === "done",
    doubts: status === "unclear" ? [{ line: entry.line, text: unclearStatus(written) }] : undefined,
    aside: asideFor(status, reason),
    priority: priorityOf(textOf(take("priority"))),
    // ralphy's group 0 is for tasks that run one at a time.
    group: group && group !== "0" ? group : undefined,
    phase: textOf(take("phase")) || (step && `Step ${step}`) || undefined,
    slices: slices.length > 0 ? slices.map(readPart) : undefined,
    checks: checks.length > 0 ? checks : undefined,
    proofs: proofs.length > 0 ? proofs : undefined,
    pointers: [textOf(field(entry, "source", "planFile"))].filter(isDocument),
    description: paragraphs([name !== title && name, description, ...rest(), describeSubtasks(subtasks)]),
    file,
    line: entry.line,
    marks: [
      ...entryMarks(entry, dialect, source),
      ...parts
        .filter((part) => entryStatus(part) !== "skipped")
        .flatMap((part) => entryMarks(part, { ...dialect, flag: undefined }, source)),
    ],
  };
}

export function isDocument(path: string): boolean {
  return /^[^:\n]+\.(?:md|markdown|txt)$/i.test(path);
}

export function describeOptional(tree: Tree | undefined): string {
  return tree ? describe(tree) : "";
}

function listed(tree: Tree | undefined): Tree[] {
  if (tree?.kind !== "scalar") return tree?.kind === "map" ? [tree] : itemsOf(tree);
  return tree.text.split("\n").map((line) => ({ ...tree, text: line.replace(/^\s*[-*] (?:\[.\] )?/, "") }));
}

function criterionText(criterion: Tree): string {
  return textOf(field(criterion, "text", "description", "criterion", "title")) || describe(criterion);
}

/** A list, or one string with commas. `none` is the empty list. */
export function referencesIn(tree: Tree | undefined): string[] {
  const names =
    tree?.kind === "list"
      ? tree.items.map((item) => textOf(field(item, "id", "taskId", "storyId", "title")) || describe(item))
      : textOf(tree).split(",");
  return names.map((name) => name.trim()).filter((name) => name && !/^(?:none|n\/a|-|\[\])$/i.test(name));
}

function readPart(part: Tree, place: number): Slice {
  const { take, rest } = fieldTaker(part);
  const id = textOf(take("id")) || String(place + 1);
  take(...flagKeys);
  take("status");
  const text = paragraphs([textOf(part), textOf(take("behavior", "title")), textOf(take("description")), ...rest()]);
  return { id, text, done: entryStatus(part) === "done" };
}

/** Taskmaster's subtasks are steps within one session. */
function describeSubtasks(subtasks: readonly Tree[]): string {
  const steps = subtasks.map((subtask, place) => {
    const { id, text, done } = readPart(subtask, place);
    const note = entryStatus(subtask) === "skipped" ? " (skip this)" : "";
    return `- [${done ? "x" : " "}] ${id}${note}: ${text.replace(/\n+/g, "\n  ")}`;
  });
  return steps.length > 0 ? `**Subtasks:**\n${steps.join("\n")}` : "";
}
