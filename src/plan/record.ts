import { offsetFinder } from "./colour.ts";
import { matchStories } from "./diff.ts";
import type { Draft, DraftStory, Edit } from "./draft.ts";
import type { PlanFiles, Sources } from "./files.ts";
import { parseAt } from "./locate.ts";
import { baseName, folderOf, inFolder, resolvePath } from "./paths.ts";
import type { Plan } from "./plan.ts";

/**
 * The file changes (`null` deletes) that mark stories done in the plan's own format, and alter no other byte. The
 * plan is read afresh, since an agent may have edited it; one that no longer reads gets no changes.
 *
 * Pass `approved`, the plan that `doneIds` refer to, so that grouped tasks are found, and so that the right item is
 * ticked in a list without ids that has gained or lost items.
 */
export async function recordDone(
  path: string,
  files: PlanFiles,
  doneIds: readonly string[],
  now: Date,
  approved?: Plan,
): Promise<{ path: string; text: string | null }[]> {
  const sources: Sources = {};
  const draft = await parseAt(path, files, sources);
  if (draft.kind !== "draft") return [];
  const done = finishedStories(draft, new Set(doneIds), approved);
  const edits = new Map<string, Edit[]>();
  function add(file: string, marks: readonly Edit[]): void {
    if (!edits.has(file)) edits.set(file, []);
    for (const mark of marks) edits.get(file)?.push(mark);
  }
  for (const story of done) add(story.file, story.done ? [] : story.marks);
  for (const { children, marks } of draft.parents ?? []) {
    const isComplete = children.every((story) => story.done || done.has(story) || story.aside?.as === "skipped");
    const finished = children.find((story) => done.has(story));
    if (isComplete && finished) add(finished.file, marks);
  }

  const folder = resolvePath("", path) ?? "";
  const hasArchive = Object.keys(sources).some((file) => folderOf(file) === inFolder(folder, "done"));
  return [...edits].flatMap(([file, marks]) => {
    const before = sources[file] ?? "";
    const text = apply(before, marks, now);
    // Cursor's plans, which have front matter, stay where they are.
    const moves = draft.format === "plan-md" && folderOf(file) === folder && (hasArchive || !/^\s*---/.test(before));
    if (!moves) return text === before ? [] : [{ path: file, text }];
    return [
      { path: file, text: null },
      { path: inFolder(folder, `done/${baseName(file)}`), text },
    ];
  });
}

function finishedStories(draft: Draft, doneIds: ReadonlySet<string>, approved: Plan | undefined): Set<DraftStory> {
  if (!approved) return new Set(draft.stories.filter((story) => doneIds.has(story.id)));
  // A grouped story's first criteria are its members' titles.
  const tasks = approved.stories.flatMap((story) => {
    const members = story.members?.map((id, at) => ({ ...story, id, title: story.criteria[at] ?? "" })) ?? [story];
    return members.map((member) => ({ ...member, done: doneIds.has(story.id) || doneIds.has(member.id) }));
  });
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const isUnchanged = (story: DraftStory) => !story.positional && byId.get(story.id)?.title === story.title;
  const unchanged = new Set(draft.stories.filter(isUnchanged).map((story) => story.id));
  const matches = matchStories(
    tasks.filter((task) => !unchanged.has(task.id)),
    draft.stories.filter((story) => !isUnchanged(story)),
  );
  const matched = new Set(matches.values());
  return new Set(
    draft.stories.filter((story) => {
      const namesake = matched.has(story.id) ? undefined : byId.get(story.id);
      // Agents append remarks to an item as they work.
      const isSame = namesake && (!story.positional || story.title.startsWith(namesake.title));
      return (byId.get(matches.get(story) ?? "") ?? (isSame ? namesake : undefined))?.done;
    }),
  );
}

function apply(text: string, edits: readonly Edit[], now: Date): string {
  const inFile = offsetFinder(text);
  let result = "";
  let kept = 0;
  let reached = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    // A YAML alias gives two stories the same place in the file.
    if (edit.start < reached) continue;
    const start = inFile(edit.start);
    result += text.slice(kept, start) + (typeof edit.text === "string" ? edit.text : edit.text(now));
    kept = edit.end > edit.start ? inFile(edit.end - 1) + 1 : start;
    reached = edit.end;
  }
  return result + text.slice(kept);
}
