import { withoutColour } from "./colour.ts";
import { isBeads, readBeads } from "./data/beads.ts";
import { parseJson, parseJsonLines } from "./data/json.ts";
import { readTaskList } from "./data/task-list.ts";
import { field, type Tree, textOf } from "./data/tree.ts";
import { parseYaml } from "./data/yaml.ts";
import { type Draft, type Invalid, invalid, paragraphs } from "./draft.ts";
import { checkSize } from "./limits.ts";
import { checkMarkdown, readDocument } from "./markdown/document.ts";
import { isPlanFile, readHeader, readPlanFile, readTodos } from "./markdown/plan-file.ts";
import { hasXmlTasks } from "./markdown/xml-tasks.ts";
import { stemOf } from "./paths.ts";

export type Parsed = Draft | Invalid | { kind: "goal"; text: string };

const jsonStart = /^(?:\s|\/\/.*\n)*(?:\{\s*(?:["“'}/]|\w+:|$)|\[\s*(?:\{|"|\]\s*$))/;
const yamlList = /^(?:tasks|stories|user_?stories):[ \t]*(?:#.*)?\r?\n(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*-\s+\{? ?[\w"]+:/im;

const planKey =
  /\b(?:user_?stories|acceptance_?criteria|passes|parallel_group|blocked_by|depends_on_id)"?:|\btitle"?:.*\s+"?completed"?:/i;

/** Picks the reader by content. `title` names a plan that does not name itself; `tag` picks one of Taskmaster's lists. */
export function parsePlan(written: string, file: string, title = stemOf(file), tag?: string): Parsed {
  const refusal = checkSize(written, file);
  if (refusal) return refusal;
  if (!written.trim())
    return invalid(file, undefined, "the plan is empty. Write a goal, a checklist or user stories in it.");
  if (written.includes("\0"))
    return invalid(file, undefined, "this is not UTF-8 text. Save the plan as UTF-8 Markdown, JSON or YAML.");
  // Write-back needs true offsets, so only line ends of the same length are made alike.
  const text = withoutColour(written).replace(/\r(?!\n)/g, "\n");
  const parsed = readData(text, file, tag) ?? readMarkdown(text, file, title) ?? readEmbedded(text, file);
  if (!parsed) return { kind: "goal", text: text.replaceAll("\r", "").trim() };
  return parsed.kind === "draft" ? { ...parsed, title: parsed.title || title } : parsed;
}

function readData(text: string, file: string, tag?: string): Draft | Invalid | undefined {
  const tree = parseData(text, file);
  if (!tree || tree.kind === "invalid") return tree;
  return isBeads(tree) ? readBeads(tree, file, text) : readTaskList(tree, file, text, tag);
}

function parseData(written: string, file: string): Tree | Invalid | undefined {
  // A space keeps the offsets that the byte order mark would shift.
  const text = written.replace(/^\uFEFF/, " ");
  if (jsonStart.test(text.slice(0, 10_000))) {
    const isLines = /^(?:\s|\/\/.*\n)*\{.*\}[ \t\r]*\n(?:\s|\/\/.*\n)*\{/.test(text);
    const tree = isLines ? parseJsonLines(text, file) : parseJson(text, file);
    const isOneTask =
      tree.kind === "map" &&
      field(tree, "id") &&
      field(tree, "status") &&
      !field(tree, "tasks", "stories", "userStories");
    return isOneTask ? { kind: "list", items: [tree], start: 0, end: text.length, line: 1 } : tree;
  }
  const list = yamlList.exec(text.replace(/^ (?=\w)/, "\n"));
  const isFenced = /^(?:```|~~~)/m.test(text.slice(0, list?.index)) || /^\s*---\r?\n.*\n---\s+\S/s.test(text);
  return (list && !isFenced) || /^\s*(?:tasks|stories): ?\[\]\s*$/.test(text) ? parseYaml(written, file) : undefined;
}

function readMarkdown(text: string, file: string, title: string): Draft | Invalid | undefined {
  const header = checkMarkdown(text, file) ?? readHeader(text, file);
  if (!header) return readDocument(text, file, title);
  if ("kind" in header) return header;
  const own =
    readTodos(header, text, file) ??
    (isPlanFile(header, file) && !hasXmlTasks(text) ? readPlanFile(header, text, file) : undefined);
  if (own) return own;
  const named = textOf(field(header.tree, "title", "name"));
  const draft = readDocument(header.body, file, named || title);
  const matter = text.slice(0, header.tree.end).replace("---", "").replaceAll("\r", "").trim();
  return draft && { ...draft, title: draft.title || named, overview: paragraphs([matter, draft.overview]) };
}

/** JSON or YAML under a title or inside a code fence, as it is pasted into an issue. */
function readEmbedded(text: string, file: string): Draft | Invalid | undefined {
  const starts = [text.search(/^[{[][ \t]*\r?$|^\[?\{ ?"/m), text.search(yamlList)].filter((at) => at >= 0);
  const start = Math.min(...starts, text.length);
  const data = text.slice(start).split(/^(?:```|~~~)/m, 1)[0] ?? "";
  const isNamed = /\.(?:jsonl?|ya?ml)$/i.test(file);
  // A bug report may quote any data at all, so it takes a key that only plans have.
  if (!data || !(isNamed || planKey.test(data))) {
    const fix = 'Give it a "userStories" or "tasks" list in which each entry has a "title".';
    return isNamed ? invalid(file, 1, `the plan has no stories. ${fix}`) : undefined;
  }
  const before = text.slice(0, start);
  const draft = readData(before.replace(/[^\n]/g, " ") + data, file);
  if (draft?.kind !== "draft") return draft;
  const around = [before, text.slice(start + data.length)].map((part) =>
    part.replace(/^(?:```|~~~).*|\r/gm, "").trim(),
  );
  return { ...draft, overview: paragraphs([around[0], draft.overview, around[1]]) };
}
