import { isDraft, original } from "immer";
import type { BranchCommit, Change, Chore, Landing, Run, RunStory, State, Work } from "./run.ts";

const UNSETTLED: readonly State[] = ["pending", "running", "finished", "queued", "blocked", "removed"];
/** Stands for whoever wrote a mark in the plan. */
export const THE_PLAN = "the plan";

/** How many of the paths that it changes a story keeps. */
export const FILES_REMEMBERED = 200;

/** An id as it can be compared with one in a commit's trailer, where some characters are made inert. */
export function trailerId(id: string): string {
  return id.replace(/[\s\u200B]/g, "");
}

export function isChore(change: Change): change is Chore {
  return "kind" in change;
}

export function asStory(change: Change | undefined): RunStory | undefined {
  return change && !isChore(change) ? change : undefined;
}

export function choreKind(change: Change): Chore["kind"] | undefined {
  return isChore(change) ? change.kind : undefined;
}

/** For a revert or a merge: its change before any agent touched it. */
export function mechanicalOf(change: Change): Work | undefined {
  return "mechanical" in change ? change.mechanical : undefined;
}

/** Stories, then chores. */
export function changesOf({ stories, chores }: Run): readonly Change[] {
  return chores.length > 0 ? [...stories, ...chores] : stories;
}

export function isIn({ progress }: Change, ...states: State[]): boolean {
  return states.includes(progress.state);
}

/** Nothing more will happen to it unless a person asks. */
export function isSettled({ progress }: Change): boolean {
  return !UNSETTLED.includes(progress.state);
}

/** The commit with which it is done. */
export function landingOf({ progress }: Change): Landing | undefined {
  return progress.state === "done" ? progress.landing : undefined;
}

/** Every commit of a story that the branch holds, oldest first. */
export function commitsOf(story: RunStory): BranchCommit[] {
  return [...story.commits, landingOf(story) ?? []].flat();
}

export function workerOf({ progress }: Change): string | undefined {
  return "worker" in progress ? progress.worker : undefined;
}

/** Who settled it, when Ralph did not. */
export function settlerOf({ progress }: Change): string | undefined {
  return progress.state === "manual" ? THE_PLAN : "by" in progress ? progress.by : undefined;
}

/** What a person must do, while it is blocked. */
export function blockerOf({ progress }: Change): string | undefined {
  return progress.state === "blocked" ? progress.reason : undefined;
}

export function reportOf({ progress }: Change): string | undefined {
  return progress.state === "reported" ? progress.report : undefined;
}

/** In a draft this searches the plain array first, since reading a draft's every story costs a proxy each. */
export function changeById(run: Run, id: string | undefined): Change | undefined {
  const plain = isDraft(run) ? original(run) : run;
  const guess = run.stories[plain?.stories.findIndex((story) => story.id === id) ?? -1];
  if (guess && guess.id === id) return guess;
  return run.chores.find((chore) => chore.id === id) ?? run.stories.find((story) => story.id === id);
}

/** People type ids in any case. */
export function findChange(run: Run, id: string): Change | undefined {
  return changeById(run, id) ?? changesOf(run).find((change) => change.id.toLowerCase() === id.toLowerCase());
}

/** Leaves out what merely keeps the branch up to date. */
export function workedOnSince(run: Run, time: number): Change[] {
  return [...run.stories, ...run.chores.filter(({ kind }) => kind === "revert")].filter(
    (change) => Math.max(landingOf(change)?.at ?? 0, change.attempts.at(-1)?.endedAt ?? 0) > time,
  );
}

export function tipOf(run: Run): string {
  return run.train.cars.at(-1)?.commit ?? run.head;
}

/** The story and everything that builds on it. */
export function withDependants(run: Run, id: string): RunStory[] {
  const dependants = dependantsOf(run.stories);
  const found = new Set([id]);
  for (const each of found) for (const next of dependants.get(each) ?? []) found.add(next.id);
  return run.stories.filter((story) => found.has(story.id));
}

export function dependantsOf<Item extends Change>(changes: readonly Item[]): Map<string, Item[]> {
  const dependants = new Map<string, Item[]>();
  for (const change of changes) {
    for (const need of change.needs) {
      const list = dependants.get(need);
      if (list) list.push(change);
      else dependants.set(need, [change]);
    }
  }
  return dependants;
}
