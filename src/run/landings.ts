import type { EventOf } from "./events.ts";
import { notify } from "./notices.ts";
import type { Change, Chore, Run, RunStory } from "./run.ts";
import { asStory, changeById, changesOf, commitsOf, isIn, isSettled, landingOf, withDependants } from "./stories.ts";
import {
  abandonRevert,
  addChore,
  beginRevert,
  keep,
  land,
  missMerge,
  relocate,
  remove,
  restore,
  skip,
  undo,
} from "./story.ts";
import { dissolve, leaveTrain } from "./train.ts";

// What becomes of stories once they are on the branch: other people's pushes, reverts, and the merge.

type Revert = Chore & { kind: "revert" };

export function branchMoved(run: Run, { commit, moved = [], recognised = [], at }: EventOf<"branchMoved">): undefined {
  if (commit !== run.head) {
    run.head = commit;
    delete run.train.verdict;
    dissolve(run, 0);
  } else if (run.train.unexamined) {
    delete run.train.unexamined;
    delete run.train.isPushed;
  } else return;
  for (const { story: id, was, now } of moved) {
    const story = asStory(changeById(run, id));
    if (story && now && story.formerLanding?.commit === was && !isIn(story, "done", "reverting")) {
      restore(story, now);
      // Their undoing is no longer on the branch.
      for (const chore of revertsOf(run, id).filter(({ mechanical }) => mechanical.start === was))
        skip(chore, undefined);
      continue;
    }
    if (story) relocate(story, was, now);
    for (const chore of revertsOf(run, id).filter(({ mechanical }) => mechanical.start === was)) {
      if (now) chore.mechanical = { start: now.commit, commit: now.start };
      if (isSettled(chore)) continue;
      if (now && !now.isShared) chore.work = { ...chore.mechanical };
      else skip(chore, undefined);
      if (now?.isShared)
        notify(run, at, { kind: "BLOCKED", story: id, text: `It was not reverted. ${whySquashed(id)}` });
    }
  }
  for (const { story: id, isGone, ...found } of recognised) {
    const story = asStory(changeById(run, id));
    if (!story || !isIn(story, "pending", "deferred")) continue;
    land(story, { ...found, at, gates: [] });
    if (isGone) remove(story);
  }
}

function whySquashed(id: string): string {
  return `The commit of ${id} has been squashed with other changes. Use the add command to have an agent take it out.`;
}

export function revertsOf(run: Run, story: string): Revert[] {
  return run.chores.filter((chore): chore is Revert => chore.kind === "revert" && chore.story === story);
}

/** Adds a chore for each commit of the story and of what builds on it, newest first. */
export function revert(run: Run, story: RunStory, by: string, at: number): string | undefined {
  if (isIn(story, "reverting")) return `${story.id} is being reverted already.`;
  const isUndoing = ({ id }: RunStory) => revertsOf(run, id).some((chore) => !isSettled(chore));
  if (commitsOf(story).length === 0 || isUndoing(story))
    return `${story.id} has no commit on the branch. Skip it instead.`;
  const affected = withDependants(run, story.id).filter(
    (each) => !isIn(each, "reverting") && (!isSettled(each) || commitsOf(each).length > 0),
  );
  const squashed = affected.find((each) => commitsOf(each).some(({ isShared }) => isShared));
  if (squashed) return whySquashed(squashed.id);
  for (const { id } of affected) leaveTrain(run, id);
  let needs: string[] = [];
  for (const each of newestFirst(affected).filter((one) => !isUndoing(one))) {
    const words = {
      title: `Revert ${each.id}: ${each.title}`,
      description: `Undo the story ${each.id}: ${each.title}`,
    };
    for (const { start, commit } of commitsOf(each).reverse()) {
      const mechanical = { start: commit, commit: start };
      needs = [addChore(run, { kind: "revert", ...words, story: each.id, by, mechanical, needs }, at)];
    }
  }
  for (const each of affected) beginRevert(each, by);
  return undefined;
}

/** Stories that landed together share a time, so those are ordered by what they build on. */
function newestFirst(stories: readonly RunStory[]): RunStory[] {
  const byId = new Map(stories.map((story) => [story.id, story]));
  const oldestFirst = new Set<RunStory>();
  function visit(story: RunStory | undefined): void {
    if (!story || oldestFirst.has(story)) return;
    for (const id of story.needs) visit(byId.get(id));
    oldestFirst.add(story);
  }
  stories.toSorted((a, b) => (landingOf(a)?.at ?? 0) - (landingOf(b)?.at ?? 0)).forEach(visit);
  return [...oldestFirst].reverse();
}

/** The changes to stories that follow from how their reverts have ended. */
export function endedReverts(run: Run): ((draft: Run) => void) | undefined {
  const reverts = run.chores.filter((chore): chore is Revert => chore.kind === "revert");
  const storyOf = (within: Run, { story }: Revert) => asStory(changeById(within, story));
  const undone = reverts.filter((chore) => {
    const story = isIn(chore, "done", "satisfied", "marked") && storyOf(run, chore);
    return story && commitsOf(story).some(({ commit }) => commit === chore.mechanical.start);
  });
  const over = reverts.filter(
    (chore) => storyOf(run, chore)?.progress.state === "reverting" && revertsOf(run, chore.story).every(isSettled),
  );
  if (undone.length + over.length === 0) return undefined;
  return (draft) => {
    for (const chore of undone) undo(storyOf(draft, chore) as RunStory, chore.mechanical.start, chore.by);
    for (const chore of over) abandonRevert(storyOf(draft, chore) as RunStory);
  };
}

/** Names the stories and the reverts that a merged pull request does not hold. */
export function merged(
  run: Run,
  { comparedWith = run.head, lacking = [], dropped = [], at }: EventOf<"pullClosed">,
): void {
  const late = new Set(lacking);
  // What has landed since the comparison is later still.
  const parents = new Map(
    changesOf(run)
      .flatMap((change) => landingOf(change) ?? [])
      .map((each) => [each.commit, each.start]),
  );
  for (let commit: string | undefined = run.head; commit && commit !== comparedWith; commit = parents.get(commit))
    late.add(commit);
  const isLate = (change: Change) => late.has(landingOf(change)?.commit ?? "");
  for (const chore of run.chores) if (chore.kind === "revert" && isLate(chore)) missMerge(chore);
  const isMissing = (change: Change) => isIn(change, "unmerged") || !isSettled(change);
  const reverts = run.stories.flatMap((story) => {
    const owed = revertsOf(run, story.id).filter(isMissing);
    // Where the merge lacks the story too, it is as the person wanted.
    if (owed.every(({ mechanical }) => late.has(mechanical.start))) return [];
    keep(story);
    return owed;
  });
  for (const story of run.stories) if (isLate(story)) missMerge(story);
  for (const story of run.stories) if (dropped.includes(story.id) && isIn(story, "done")) remove(story);
  const missing = [...run.stories.filter(isMissing), ...reverts].map(({ id }) => id);
  if (missing.length > 0) notify(run, at, { kind: "MERGED", lacking: missing });
}
