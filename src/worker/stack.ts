import { commitFiles, type FileEdit } from "../git/files.ts";
import { isFetched } from "../git/remote.ts";
import { replay } from "../git/replay.ts";
import { undoLines } from "../git/undo-lines.ts";
import { recordDone } from "../plan/record.ts";
import { isAboard } from "../run/board.ts";
import type { ChoreNews } from "../run/events.ts";
import { planOf } from "../run/plan-view.ts";
import type { Change, Run } from "../run/run.ts";
import { isChore, isIn, landingOf, tipOf } from "../run/stories.ts";
import { droppedByMerge } from "../store/branch-contents.ts";
import { replayMerging } from "./syntax-merge.ts";
import { choreMessage, messageOf, type WordingTools } from "./wording.ts";
import type { Workplace } from "./workplace.ts";

export type Stacking =
  | ({ type: "stacked"; parent: string; commit?: string; merged?: string[] } & ChoreNews)
  | { type: "conflicted"; paths: string[] };

/** Puts a story's change on the train's tip as one commit. It is signed first, so the gates check what will land. */
export async function stack(place: Workplace, wordingTools: WordingTools, run: Run, story: Change): Promise<Stacking> {
  const stacking = await commitOnTip(place, wordingTools, run, story);
  const sign = place.repository.signer;
  return sign && stacking.type === "stacked" && stacking.commit
    ? { ...stacking, commit: await sign(stacking.commit) }
    : stacking;
}

async function commitOnTip(place: Workplace, wordingTools: WordingTools, run: Run, story: Change): Promise<Stacking> {
  const { repository } = place;
  const parent = tipOf(run);
  const { work } = story;
  if (!work) return { type: "stacked", parent, ...(await commitProgress(place, wordingTools, run, story)) };
  const [{ tree, conflicts, merged }, before] = await Promise.all([
    replayMerging(repository, story, parent),
    repository.treeOf(parent),
  ]);
  if (conflicts.length > 0) return { type: "conflicted", paths: conflicts };
  const base = isChore(story) && story.kind === "merge" ? [story.mechanical.commit] : [];
  if (tree === before && base.length === 0) return { type: "stacked", parent };
  const isReady = work.start === parent && !isChore(story) && story.attempts.at(-1)?.commit === work.commit;
  if (isReady) return { type: "stacked", parent, commit: work.commit };
  const message = isChore(story) ? await choreMessage(place, wordingTools, run, story) : messageOf(place, story);
  const commit = await repository.commit(tree, [parent, ...base], message);
  const drops = base[0] && (await droppedByMerge(repository, run, { start: parent, commit }, base[0]));
  return { type: "stacked", parent, commit, ...(drops && { drops }), ...(merged.length > 0 && { merged }) };
}

/** Marks the finished stories in the plan's own file. Nothing, where its format keeps no status. */
async function commitProgress(
  place: Workplace,
  wordingTools: WordingTools,
  run: Run,
  story: Change,
): Promise<{ commit?: string; warning?: string }> {
  const { repository } = place;
  const tip = tipOf(run);
  if (!isChore(story) || story.kind !== "record" || run.source.path === undefined) return {};
  const { start, stale } = await withoutStaleMarks(place, run, story.stories);
  const files = {
    read: (path: string) => repository.readFile(start, path),
    list: (folder: string) => repository.listFiles(start, folder),
  };
  const { path } = run.source;
  const marksFor = (ids: readonly string[]) =>
    recordDone(path, files, ids, new Date(run.ledger.updatedAt), planOf(run));
  const marked: string[] = [];
  for (const id of stale) if ((await marksFor([id])).length === 0) marked.push(id);
  const doubt = `Check that ${path} does not show ${marked.join(", ")} as done: Ralph could not take back its marks.`;
  const warning = marked.length > 0 ? doubt : undefined;
  const edits = await marksFor(story.stories);
  const tree = await repository.treeOf(edits.length > 0 ? await commitFiles(repository, start, edits, "mark") : start);
  if (tree === (await repository.treeOf(tip))) return { warning };
  return { warning, commit: await repository.commit(tree, [tip], await choreMessage(place, wordingTools, run, story)) };
}

/**
 * The tip, with Ralph's earlier records undone if one names a story that is no longer done. Only those commits know
 * what each mark replaced, and which files were moved.
 */
async function withoutStaleMarks(
  { repository }: Workplace,
  run: Run,
  done: readonly string[],
): Promise<{ start: string; stale: string[] }> {
  const records = run.chores
    .filter((chore) => chore.kind === "record")
    // One that had nothing to change found its marks there, so they cannot be undone, only named.
    .filter((chore) => isAboard(chore) || isIn(chore, "satisfied"));
  const stale = [...new Set(records.flatMap(({ stories }) => stories).filter((id) => !done.includes(id)))];
  let tip = tipOf(run);
  if (stale.length === 0) return { start: tip, stale };
  for (const { start, commit } of records.flatMap((record) => landingOf(record) ?? record.work ?? []).reverse()) {
    // After a rewrite no ref holds the commit, so the remote may have dropped it.
    if (!(await isFetched(repository, [start, commit]))) continue;
    const { tree, conflicts } = await replay(repository, { start: commit, commit: start }, tip);
    const edits: FileEdit[] = [];
    for (const path of conflicts) {
      const text = await undoLines(repository, { start, commit }, tip, path);
      if (text === undefined) return { start: tipOf(run), stale };
      edits.push({ path, text });
    }
    tip = await repository.commit(tree, [tip], "unmark");
    if (edits.length > 0) tip = await commitFiles(repository, tip, edits, "unmark");
  }
  return { start: tip, stale };
}
