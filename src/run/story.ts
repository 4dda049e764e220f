import type { Story } from "../plan/plan.ts";
import { notify } from "./notices.ts";
import type {
  BranchCommit,
  Change,
  Chore,
  Failure,
  Landing,
  Origin,
  Progress,
  Run,
  RunStory,
  Verdict,
  Work,
} from "./run.ts";
import { asStory, changesOf, commitsOf, isChore, isIn, landingOf, THE_PLAN, workerOf } from "./stories.ts";

// Every change to the progress of a story or a chore is made in this file.

/** More tries would only buy the same failure again. */
const MAX_REPEATS = 3;

const PREFIXES: Record<Exclude<Origin, "plan"> | Chore["kind"], string> = {
  "base-fix": "BASE",
  review: "FIX",
  refactor: "TIDY",
  request: "ADD",
  task: "TASK",
  learn: "LEARN",
  ci: "CI",
  revert: "REVERT",
  merge: "MERGE",
  record: "RECORD",
};

function unstarted(progress: Progress) {
  return {
    progress,
    needs: [],
    attempts: [],
    tries: { failures: 0, conflicts: 0 },
    result: {},
    inspection: {},
    allowed: {},
  };
}

function freeId(run: Run, kind: keyof typeof PREFIXES): string {
  const taken = new Set(changesOf(run).map(({ id }) => id));
  let number = 1;
  while (taken.has(`${PREFIXES[kind]}-${number}`)) number++;
  return `${PREFIXES[kind]}-${number}`;
}

function markedAs({ done, aside }: Story): Progress {
  if (done) return { state: "marked", by: THE_PLAN };
  if (aside?.as === "skipped") return { state: "skipped", by: THE_PLAN };
  return { state: aside?.as === "manual" ? "manual" : "pending" };
}

export function newStory(story: Story, origin: Origin): RunStory {
  return { ...story, ...unstarted(markedAs(story)), origin, commits: [], hats: {} };
}

/** Adds a story that the plan did not hold. */
export function addStory(
  run: Run,
  origin: Exclude<Origin, "plan">,
  fields: Pick<RunStory, "title"> & Partial<Omit<RunStory, "progress">>,
): void {
  const text = { id: freeId(run, origin), title: fields.title, description: "", criteria: [], dependsOn: [] };
  run.stories.push({ ...newStory({ ...text, done: false, declared: true }, origin), ...fields });
}

type ChoreFields<Each = Chore> = Each extends Chore
  ? Omit<Each, keyof RunStory> & Pick<Each, "title"> & Partial<Pick<Each, "description" | "needs">>
  : never;

/** A chore needs no agent, so it is ready for the train at once. Gives its id. */
export function addChore(run: Run, fields: ChoreFields, at: number): string {
  const id = freeId(run, fields.kind);
  const work = "mechanical" in fields ? { ...fields.mechanical } : undefined;
  run.chores.push({ ...unstarted({ state: "finished" }), id, description: "", finishedAt: at, work, ...fields });
  return id;
}

/** The story under its new text or mark. What it has landed stays on the branch, and unlanded work is kept. */
export function rewritten(old: RunStory, text: Story): RunStory {
  const landing = landingOf(old);
  const fresh = newStory(text, "plan");
  if (landing && text.done) return { ...old, ...text, isDropped: undefined };
  const { attempts, work, files } = old;
  return { ...fresh, attempts, work, files, commits: landing ? [...old.commits, commitOf(landing)] : old.commits };
}

function commitOf({ start, commit, isShared }: BranchCommit): BranchCommit {
  return { start, commit, isShared };
}

export function claim(change: Change, worker: string): void {
  if (change.progress.state === "pending") change.progress.worker ??= worker;
}

/** Its worker is gone. */
export function unclaim(change: Change): void {
  if (change.progress.state === "running") change.progress = { state: "pending" };
  else if ("worker" in change.progress) delete change.progress.worker;
}

export function start(change: Change, worker: string): void {
  change.progress = { state: "running", worker };
}

/** It needs another attempt, which its worker may make. */
export function reopen(change: Change): void {
  change.progress = { state: "pending", worker: workerOf(change) };
}

/** Its work is ready for the train; with none, there was nothing to change. */
export function finish(change: Change): void {
  const { resolution } = change.tries;
  if (resolution?.isVoid) {
    change.work = { ...resolution.before };
    delete change.tries.resolution;
  }
  // What was found and ruled was about an earlier commit.
  change.inspection = { newGates: change.inspection.newGates };
  delete asStory(change)?.review;
  change.progress = change.work ? { state: "finished", worker: workerOf(change) } : { state: "satisfied" };
}

export function waitBehind(change: Change, ejected: string): void {
  change.progress = { state: "finished", worker: workerOf(change), behind: ejected };
}

export function conflict(change: Change, paths: string[]): void {
  reopen(change);
  change.tries.conflicts++;
  change.tries.conflict = { paths, failures: 0 };
}

/** Its merge by syntax was red, so it has that conflict after all. */
export function unmerge(change: Change, red: Verdict): void {
  const { merged } = change.work ?? {};
  if (!merged) return;
  change.work = { ...merged.before };
  change.tries.mismerged = [...(change.tries.mismerged ?? []), ...merged.paths];
  reopen(change);
  change.tries.conflicts++;
  change.tries.conflict = { paths: [...merged.paths], failures: 0, red };
}

/** What of its work has been merged by syntax, once these files have been too. */
export function mergedWith({ work }: Change, paths: readonly string[] = []): NonNullable<Change["work"]>["merged"] {
  const all = [...new Set([...(work?.merged?.paths ?? []), ...paths])];
  const before = work?.merged?.before ?? work;
  return before && all.length > 0 ? { paths: all, before: { start: before.start, commit: before.commit } } : undefined;
}

/** Joins the train as `work`. Without any, the tip holds its whole change already. */
export function queue(change: Change, work: Work | undefined, paths?: readonly string[]): void {
  const merged = mergedWith(change, paths);
  change.work = work && merged ? { ...work, merged } : work;
  change.tries.conflicts = 0;
  change.progress = work ? { state: "queued", worker: workerOf(change) } : { state: "satisfied" };
}

export function land(change: Change, landing: Landing): void {
  change.progress = { state: "done", landing };
  delete asStory(change)?.formerLanding;
  delete change.work;
  delete change.tries.conflict;
  delete change.tries.failure;
  delete change.tries.resolution;
  delete change.tries.mismerged;
  delete change.inspection.newGates;
  delete asStory(change)?.hats.red;
}

export function report(change: Change, text: string): void {
  change.progress = { state: "reported", report: text };
}

export function block(run: Run, change: Change, reason: string, at: number): void {
  change.progress = { state: "blocked", reason };
  notify(run, at, { kind: "BLOCKED", story: change.id, text: reason });
}

/** Times, ports and temporary paths differ between two runs of one failure. */
function signature({ summary, output, verdict }: Omit<Failure, "repeats">): string {
  const outputs = verdict?.results.filter(({ ok }) => !ok).map((result) => result.output) ?? [];
  return [summary, output, ...outputs]
    .join("\n")
    .replace(/\d+\.\d+|\d+ ?m?s\b|\d{4,}|\d+:\d+:\d+|(?<=seat|slot|gate)-?\d+/g, "0");
}

/** Nobody asked for these, so they are given up without troubling anyone. */
export function isOptional(change: Change): boolean {
  return !isChore(change) && (change.origin === "refactor" || change.origin === "learn");
}

/** Counts a failed try, and blocks it when it has had its last. */
export function fail(run: Run, change: Change, failure: Omit<Failure, "repeats">, at: number): void {
  const { tries } = change;
  const last = tries.failure;
  // A repair that itself failed must not hide the gates' output from the next one.
  const next = { ...failure, verdict: failure.verdict ?? last?.verdict };
  const repeats = last && signature(last) === signature(next) ? last.repeats + 1 : 1;
  tries.failure = { ...next, repeats };
  if (++tries.failures < run.settings.limits.attempts && repeats < MAX_REPEATS) reopen(change);
  else if (isOptional(change)) skip(change, undefined);
  else block(run, change, failure.summary, at);
}

/** Gives it a fresh set of tries. It keeps its work and what it last failed on. */
export function revive(change: Change): void {
  const { tries } = change;
  const story = asStory(change);
  // Nothing of it is left, so every step is to do again.
  if (!change.work && !isIn(change, "pending", "blocked")) for (const slice of story?.slices ?? []) slice.done = false;
  change.progress = { state: "pending" };
  tries.failures = 0;
  if (tries.failure) tries.failure.repeats = 0;
  if (tries.conflict) tries.conflict.failures = 0;
  delete story?.hats.turns;
}

function setAside(change: Change, progress: Progress): void {
  change.progress = progress;
  change.tries.conflicts = 0;
  delete change.tries.conflict;
}

export function skip(change: Change, by: string | undefined): void {
  setAside(change, { state: "skipped", by });
}

export function markDone(change: Change, by: string): void {
  setAside(change, { state: "marked", by });
}

export function select(story: RunStory, isChosen: boolean): void {
  if (isIn(story, isChosen ? "deferred" : "pending")) story.progress = { state: isChosen ? "pending" : "deferred" };
}

/** It stays on the branch until each of its commits is undone. */
export function beginRevert(story: RunStory, by: string): void {
  const landing = landingOf(story);
  if (landing) story.commits.push(commitOf(landing));
  story.formerLanding = landing;
  setAside(story, story.commits.length > 0 ? { state: "reverting", by, landing } : { state: "reverted", by });
  delete story.work;
}

/** One of its commits is undone. */
export function undo(story: RunStory, commit: string, by: string): void {
  story.commits = story.commits.filter((each) => each.commit !== commit);
  const isGone = isIn(story, "reverting") ? story.commits.length === 0 : landingOf(story)?.commit === commit;
  if (isGone) story.progress = { state: "reverted", by };
}

/** Nothing more of it will be undone, so it stands as the branch has it. */
export function abandonRevert(story: RunStory): void {
  if (story.progress.state !== "reverting") return;
  const { landing, by } = story.progress;
  const others = story.commits.filter(({ commit }) => commit !== landing?.commit);
  if (!landing || others.length === story.commits.length) skip(story, by);
  else Object.assign(story, { progress: { state: "done", landing }, commits: others });
}

/** After someone's push, `was` is on the branch as `now`, or not at all. */
export function relocate(story: RunStory, was: string, now: BranchCommit | undefined): void {
  const { progress } = story;
  story.commits = story.commits.flatMap((each) => (each.commit === was ? (now ?? []) : each));
  const landing = "landing" in progress && progress.landing?.commit === was ? progress.landing : undefined;
  const moved = landing && now && { ...landing, isShared: undefined, ...now };
  if (progress.state === "reverting") {
    const { by } = progress;
    story.progress =
      story.commits.length > 0
        ? { ...progress, landing: landing ? moved : progress.landing }
        : { state: "reverted", by };
  } else if (moved) story.progress = { state: "done", landing: moved };
  else if (landing) Object.assign(story, { progress: { state: "removed" }, formerLanding: landing });
}

/** None of its commits is on the branch any longer. */
export function remove(story: RunStory): void {
  for (const { commit } of commitsOf(story)) relocate(story, commit, undefined);
}

/** Someone's push has brought back what had left the branch. */
export function restore(story: RunStory, now: BranchCommit): void {
  if (story.formerLanding) land(story, { ...story.formerLanding, isShared: undefined, ...now });
}

/** It was merged without its revert. */
export function keep(story: RunStory): void {
  if (isIn(story, "reverted") && story.formerLanding) land(story, story.formerLanding);
  else abandonRevert(story);
}

export function missMerge(change: Change): void {
  const landing = landingOf(change);
  if (landing) change.progress = { state: "unmerged", landing };
}
