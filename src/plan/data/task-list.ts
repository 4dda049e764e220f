import { type Doubt, type Draft, type DraftStory, type Invalid, invalid, paragraphs, warningsAt } from "../draft.ts";
import { limits, tooMuch } from "../limits.ts";
import type { OpenQuestion } from "../plan.ts";
import { referencesTo } from "../references.ts";
import { dependencyKeys, describeOptional, isDocument, readEntry } from "./entry.ts";
import { type Dialect, entryStatus, flagKeys } from "./status.ts";
import { chooseTag } from "./taskmaster.ts";
import { describe, field, fieldTaker, itemsOf, type Tree, textOf } from "./tree.ts";

const listKeys = ["userStories", "stories", "tasks", "todos", "features", "items"];
const groupKeys = ["phases", "epics", "milestones", "sprints"];

/** A list of stories in JSON or YAML, bare or inside an object that describes the plan. */
export function readTaskList(root: Tree, file: string, source: string, tag?: string): Draft | Invalid {
  const tagged = listKeyOf(root) ? undefined : chooseTag(root, tag);
  const container = tagged?.tag ?? root;
  const { take, rest } = fieldTaker(container);
  const key = listKeyOf(container) ?? groupKeys.find((each) => itemsOf(field(container, each)).some(listKeyOf));
  const listed = itemsOf(root.kind === "list" ? root : take(key ?? ""));
  const groups = groupKeys.includes(key ?? "") ? listed.map(readGroup) : [];
  const entries = groups.length > 0 ? groups.flatMap((group) => group.entries) : listed;
  const phases = groups.flatMap(({ entries, name }) => entries.map(() => name));
  if (entries.length === 0) {
    const fix = 'Add a "userStories" or "tasks" list in which each entry has a "title".';
    return invalid(file, (field(container, ...listKeys) ?? root).line, `the plan has no stories. ${fix}`);
  }
  if (entries.length > limits.stories) return tooMuch(file, "stories", limits.stories);

  const dialect = dialectOf(container, entries);
  const stories: DraftStory[] = [];
  for (const [place, entry] of entries.entries()) {
    const story = readEntry(entry, place, dialect, file, source);
    if ("kind" in story) return story;
    story.phase ??= phases[place];
    stories.push(story);
  }
  // The tools that write these formats take a missing field as no dependencies.
  if (entries.some((entry) => field(entry, ...dependencyKeys))) resolveDependencies(stories);

  const name = take("title", "name", "project", "projectName", "feature");
  return {
    kind: "draft",
    file,
    format: dialect.format,
    title: textOf(name) || textOf(field(name, "name")),
    branchName: textOf(take("branchName", "branch")) || undefined,
    pointers: ["source", "summary", "design"].map((key) => textOf(field(container, key))).filter(isDocument),
    openQuestions: questionsIn(field(container, "openQuestions"), stories),
    overview: paragraphs([
      name?.kind === "map" && describe(name),
      describeOptional(take("description", "overview")),
      ...rest(),
      ...groups.map((group) => group.overview),
    ]),
    stories,
    warnings: [...(tagged?.warnings ?? []), ...warningsAt(file, otherLists(container, key))],
    hasTags: Boolean(tagged?.warnings.length),
  };
}

/** Lists beside the one that was read, whose entries also track work. */
function otherLists(container: Tree, key: string | undefined): Doubt[] {
  const read = field(container, key ?? "");
  const isWork = (entry: Tree) =>
    field(entry, "title") && entryStatus(entry) !== "done" && field(entry, "status", "acceptanceCriteria", ...flagKeys);
  return [...(container.kind === "map" ? container.fields.values() : [])]
    .filter(({ value }) => value !== read && itemsOf(value).some(isWork))
    .map(({ name, value }) => ({
      line: value.line,
      text: `the entries of "${name}" look like stories, but only "${key}" was read. If they are, move them there.`,
    }));
}

function listKeyOf(tree: Tree): string | undefined {
  return listKeys.find((key) => itemsOf(field(tree, key)).length > 0);
}

/** A phase or epic with a list of its own. */
function readGroup(group: Tree): { name: string | undefined; entries: Tree[]; overview: string } {
  const { take, rest } = fieldTaker(group);
  const entries = itemsOf(take(listKeyOf(group) ?? ""));
  const name = textOf(take("title", "name")) || undefined;
  return { name, entries, overview: paragraphs([name && `## ${name}`, ...rest()]) };
}

function dialectOf(container: Tree, entries: readonly Tree[]): Dialect {
  const has = (key: string) => entries.some((entry) => field(entry, key));
  const flag = flagKeys.find(has);
  const finished = entries.find((entry) => entryStatus(entry) === "done" && field(entry, "status"));
  const dialect = (format: string, doneWord: string) => ({
    format,
    flag,
    doneWord:
      textOf(field(finished, "status"))
        .replace(/[^\p{L} -]/gu, "")
        .trim() || doneWord,
  });
  if (field(container, "todos")) return dialect("cursor", "completed");
  if (container.kind === "list" && has("status") && (has("blockedBy") || has("created")))
    return dialect("tasks-jsonl", "closed");
  if (field(container, "planningDir", "source")) return dialect("ralph-json", "done");
  if (!field(container, "tasks") || flag === "passes") return dialect("prd-json", "done");
  if (has("status")) return dialect("taskmaster", "done");
  return { ...dialect("ralphy", "done"), flag: flag ?? "completed" };
}

/** A dependency may name a story by id or by title, or name one of its subtasks (`5.1`). */
function resolveDependencies(stories: readonly DraftStory[]): void {
  const ids = new Set(stories.map((story) => story.id));
  const byTitle = new Map(stories.map((story) => [story.title, story.id]));
  const references = referencesTo([...ids]);
  for (const story of stories) {
    story.declared = true;
    story.dependsOn = story.dependsOn.flatMap((name) => {
      const titled = byTitle.get(name);
      if (ids.has(name)) return [name];
      if (titled) return [titled];
      const near = references.resolve(name);
      if (near.length > 0) return near;
      const parent = /^([^.]+)\.\d+$/.exec(name)?.[1] ?? "";
      return ids.has(parent) ? [parent].filter((id) => id !== story.id) : [name];
    });
  }
}

function questionsIn(list: Tree | undefined, stories: readonly DraftStory[]): OpenQuestion[] {
  const references = referencesTo(stories.map((story) => story.id));
  return itemsOf(list)
    .filter((item) => !textOf(field(item, "answer", "resolution")))
    .map((item) => ({
      text: textOf(field(item, "question", "text")) || describe(item),
      options: itemsOf(field(item, "options")).map(describe),
      stories: references.mentioned(describe(item)),
    }));
}
