import { withoutColour } from "./colour.ts";
import { currentTag } from "./data/taskmaster.ts";
import { type Draft, type DraftStory, invalid, paragraphs } from "./draft.ts";
import type { PlanFiles, Sources } from "./files.ts";
import { checkSize, limits, tooLarge, tooMuch } from "./limits.ts";
import { checkMarkdown } from "./markdown/document.ts";
import { readHeader, readPlanFile } from "./markdown/plan-file.ts";
import { hasXmlTasks } from "./markdown/xml-tasks.ts";
import { type Parsed, parsePlan } from "./parse.ts";
import { baseName, folderOf, inFolder, resolvePath, stemOf } from "./paths.ts";

const planFileName = /[.-]plan\.md$/i;
const entryFiles = [
  ...["ralph.json", "implementation/ralph.json", "prd.json", "tasks.md", "tasks.json", "tasks/tasks.json"],
  ...["tasks.yaml", "tasks.yml", "tasks.jsonl", "implementation_plan.md", "fix_plan.md", "prd.md"],
];

/** Reads the file or folder at `written`, adding each text that it uses to `sources`. */
export async function parseAt(written: string, files: PlanFiles, sources: Sources): Promise<Parsed> {
  const path = resolvePath("", written);
  if (path === undefined)
    return invalid(written, undefined, "this path is outside the repository. Give a path from its root.");
  const text = path ? await files.read(path) : undefined;
  if (text !== undefined) {
    sources[path] = text;
    const parsed = parsePlan(text, path);
    const tag = parsed.kind === "draft" && parsed.hasTags ? await currentTag(path, files, sources) : undefined;
    return tag ? parsePlan(text, path, undefined, tag) : parsed;
  }
  const listed = (await files.list(path))?.toSorted();
  if (!listed)
    return invalid(
      written,
      undefined,
      "there is no such file or folder. Check the path, and that the plan is committed.",
    );

  const children = listed.filter((file) => folderOf(file) === path);
  const queue = listed.filter(
    (file) => planFileName.test(file) && [path, inFolder(path, "done")].includes(folderOf(file)),
  );
  const entry = entryFiles.flatMap((name) =>
    listed.filter((file) => file.toLowerCase() === inFolder(path, name).toLowerCase()),
  )[0];
  if (entry && !queue.some((file) => file.endsWith(".plan.md"))) return parseAt(entry, files, sources);

  const members = queue.length > 0 ? queue : children.filter((file) => /\.md$/i.test(file));
  if (members.length > limits.stories) return tooMuch(written, "files", limits.stories);
  const drafts: Draft[] = [];
  const notes: string[] = [];
  let size = 0;
  for (const file of members.toSorted((a, b) => baseName(a).localeCompare(baseName(b), "en", { numeric: true }))) {
    const content = (await files.read(file)) ?? "";
    size += content.length;
    if (size > limits.bytes) return tooLarge(written);
    if (!content.trim()) continue;
    sources[file] = content;
    // GSD names its files like those of a queue, but each holds several tasks.
    const isQueued = queue.length > 0 && (file.endsWith(".plan.md") || !hasXmlTasks(content));
    const parsed = isQueued ? parseQueued(withoutColour(content), file, path) : parsePlan(content, file);
    if (parsed.kind === "invalid") return parsed;
    if (parsed.kind === "goal") notes.push(parsed.text);
    else drafts.push(parsed);
  }
  if (drafts.length === 0) {
    return invalid(
      written,
      undefined,
      "this folder holds no plan. Add *.plan.md files, a tasks.md or a prd.json, or name one file.",
    );
  }
  const isQueue = queue.length > 0 && drafts.every(({ format }) => format === "plan-md");
  return join(haveOwnIds(drafts) ? drafts : drafts.map(withOwnIds), notes, path, isQueue ? "plan-md" : "folder");
}

function parseQueued(text: string, file: string, queue: string): Parsed {
  const header = checkSize(text, file) ?? checkMarkdown(text, file) ?? readHeader(text, file);
  if (header && "kind" in header) return header;
  const draft = readPlanFile(header, text, file);
  if (draft.kind === "draft" && folderOf(file) !== queue) for (const story of draft.stories) story.done = true;
  return draft;
}

/** Files that each hold a story such as `US-004` name one another by those ids. */
function haveOwnIds(drafts: readonly Draft[]): boolean {
  const ids = drafts.flatMap(({ stories }) => stories.map(({ id }) => id));
  return (
    drafts.every(({ format }) => format === "prd-md") &&
    ids.every((id) => /^\p{L}/u.test(id)) &&
    new Set(ids).size === ids.length
  );
}

/** Each file numbers its stories from the start, so ids take the file's name. */
function withOwnIds(draft: Draft): Draft {
  if (draft.format === "plan-md") return draft;
  const own = (id: string) => `${stemOf(draft.file).replace(/\s+/g, "-")}-${id}`;
  for (const story of draft.stories) {
    const renamed: Partial<DraftStory> = {
      id: own(story.id),
      dependsOn: story.dependsOn.map(own),
      group: story.group && own(story.group),
    };
    Object.assign(story, renamed, { phase: story.phase ?? draft.title });
  }
  for (const question of draft.openQuestions ?? []) question.stories = question.stories.map(own);
  return { ...draft, overview: draft.overview && `# ${draft.title}\n\n${draft.overview}` };
}

function join(drafts: readonly Draft[], notes: readonly string[], folder: string, format: string): Draft {
  return {
    kind: "draft",
    file: inFolder(folder, "*.md"),
    format,
    title: baseName(folder) || "Plans",
    overview: paragraphs([...notes, ...drafts.map((draft) => draft.overview)]),
    stories: drafts.flatMap((draft) => draft.stories),
    parents: drafts.flatMap((draft) => draft.parents ?? []),
    openQuestions: drafts.flatMap((draft) => draft.openQuestions ?? []),
    warnings: drafts.flatMap((draft) => draft.warnings ?? []),
  };
}
