import { referencesIn } from "../data/entry.ts";
import { replaceValue } from "../data/status.ts";
import { readTaskList } from "../data/task-list.ts";
import { type Field, field, fieldsFrom, fieldTaker, itemsOf, type Tree, textOf } from "../data/tree.ts";
import { parseYaml } from "../data/yaml.ts";
import { type Draft, type DraftStory, type Edit, type Invalid, invalid, paragraphs } from "../draft.ts";
import { baseName, stemOf } from "../paths.ts";
import { asideFor, statusOf, unclearStatus } from "../status.ts";
import { priorityOf } from "../wording.ts";
import { readAsOneStory } from "./document.ts";

interface Header {
  tree: Tree;
  fenced: boolean;
  /** The file with spaces in place of the header, so that lines and offsets stay true. */
  body: string;
}

/** YAML front matter, or bare `key: value` lines at the top among which is `status`. */
export function readHeader(text: string, file: string): Header | Invalid | undefined {
  const fence = /^(\s*---[ \t]*\r?\n(?=[\w-]+:|#).*?\n)---[ \t]*(?:\r?\n|$)/s.exec(text);
  const bare = /^\s*(?:[a-z][\w-]*:.*(?:\r?\n|$))+/.exec(text)?.[0] ?? "";
  const head = fence?.[0] ?? bare;
  const body = head.replace(/[^\r\n]/g, " ") + text.slice(head.length);
  if (!fence) return /^\s?status:/m.test(bare) ? { tree: bareFields(bare), fenced: false, body } : undefined;
  const source = fence[1] ?? "";
  const tree = parseYaml(source.replace("---", "   "), file);
  if (tree.kind !== "invalid") return tree.kind === "map" ? { tree, fenced: true, body } : undefined;
  // Front matter is often not quite YAML, which matters only when the stories are in it.
  if (/^todos:\s*\n\s*-/m.test(source)) return tree;
  return /^#/m.test(source) ? undefined : { tree: bareFields(source), fenced: true, body };
}

function bareFields(head: string): Tree {
  const fields: Field[] = [];
  let offset = 0;
  for (const [index, line] of head.split("\n").entries()) {
    const [, lead = "", name, rest = ""] = /^(\s?([\w-]+):)(.*)/.exec(line) ?? [];
    const text = rest.trim();
    const start = offset + lead.length + (text ? rest.indexOf(text) : 0);
    const value: Tree = { kind: "scalar", text, quote: "", start, end: start + text.length, line: index + 1 };
    if (name) fields.push({ name, start: offset, value });
    offset += line.length + 1;
  }
  return { kind: "map", style: "block", fields: fieldsFrom(fields), start: 0, end: head.length, line: 1 };
}

/** A Cursor plan keeps its stories in the front matter's `todos`; its body is the overview. */
export function readTodos(header: Header, text: string, file: string): Draft | Invalid | undefined {
  if (itemsOf(field(header.tree, "todos")).length === 0) return undefined;
  const draft = readTaskList(header.tree, file, text);
  return draft.kind === "invalid"
    ? draft
    : { ...draft, overview: paragraphs([draft.overview, header.body.replaceAll("\r", "").trim()]) };
}

/** Whether the header is a queued plan's, and not just a document's `status: draft`. */
export function isPlanFile({ tree, fenced }: Header, file: string): boolean {
  if (!field(tree, "status")) return false;
  if (field(tree, "dependencies", "blockedReason", "doneAt", "independent", "todos")) return true;
  return fenced
    ? /\.plan\.md$/i.test(file)
    : /[.-]plan\.md$/i.test(file) || textOf(field(tree, "status")) === "planned";
}

/** One file, one story, known by the file's name. Without a header it is planned and declares nothing. */
export function readPlanFile(header: Header | undefined, text: string, file: string): Draft | Invalid {
  const { take, rest } = fieldTaker(header?.tree ?? bareFields(""));
  const written = take("status");
  const status = written ? statusOf(textOf(written)) : "open";
  if (!status) {
    const fix = "Use planned, in-progress, done, blocked or skipped.";
    return invalid(file, written?.line, `"${textOf(written)}" is not a status. ${fix}`);
  }
  const name = textOf(take("name", "title"));
  const draft = readAsOneStory(header?.body ?? text, file, stemOf(file));
  const [whole] = draft.stories as [DraftStory];
  const dependencies = take("dependencies", "dependsOn");
  const todos = header && readTodos(header, text, file);
  const steps = todos?.kind === "draft" ? todos.stories : [];
  const story: DraftStory = {
    ...whole,
    id: baseName(file),
    title: name || whole.title,
    done: written ? status === "done" : steps.length > 0 && steps.every((step) => step.done),
    doubts:
      written && status === "unclear" ? [{ line: written.line, text: unclearStatus(textOf(written)) }] : undefined,
    aside: asideFor(status, textOf(take("blockedReason")) || `The plan gives its status as ${textOf(written)}`),
    priority: priorityOf(textOf(take("priority"))),
    dependsOn: referencesIn(dependencies).map(baseName),
    declared: dependencies ? true : undefined,
    dependencyLine: dependencies?.line,
    description: paragraphs([textOf(take("overview")), whole.description, ...rest()]),
    marks: [...(header && written ? headerMarks(header, written) : []), ...steps.flatMap((step) => step.marks)],
  };
  const openQuestions = draft.openQuestions?.map((question) => ({ ...question, stories: [story.id] }));
  return { ...draft, format: "plan-md", title: story.title, stories: [story], openQuestions };
}

function headerMarks({ tree, fenced }: Header, status: Tree): Edit[] {
  const stamps = ["updatedAt", "doneAt"].flatMap((key) => field(tree, key) ?? []);
  return [
    replaceValue(status, fenced && !field(tree, "doneAt") ? "completed" : "done"),
    ...stamps.map((stamp) => ({
      ...replaceValue(stamp, ""),
      text: (now: Date) => String(replaceValue(stamp, now.toISOString()).text),
    })),
  ];
}
