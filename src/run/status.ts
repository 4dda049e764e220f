import { boardOf, openQuestions } from "./board.ts";
import { isHalted, isHeld } from "./holds.ts";
import type { Attempt, Change, Question, Run, RunStory, State } from "./run.ts";
import { hasDueWork, isUnderWay } from "./schedule.ts";
import { changesOf, isIn } from "./stories.ts";

export { openQuestions };

export type Status =
  "planning" | "running" | "waiting" | "paused" | "stopped" | "blocked" | "failed" | "partial" | "done";
export type StoryStatus = Exclude<State, "pending" | "marked"> | "runnable" | "waiting" | "asking" | "held";

/** Everything asked for has landed or been set aside, so the pull request may be ready. */
export function isFinished(run: Run): boolean {
  return run.finishedAt !== undefined;
}

export function isComplete(run: Run): boolean {
  return isFinished(run) && !run.stories.some((story) => isIn(story, "deferred", "unmerged"));
}

/**
 * Whether the pull request gives an account of the stories, and keeps it current. Short of a finish, it must once
 * something has happened that belies what it said.
 */
export function isSummarised(run: Run): boolean {
  const wasAsked = (kind: Question["kind"]) => run.questions.some((question) => question.kind === kind);
  if (isFinished(run) || wasAsked("removed")) return true;
  const isUndone = ({ commits, review }: RunStory) => commits.length > 0 || review?.as === "rejected";
  const hasReverted = run.chores.some(({ kind }) => kind === "revert");
  return run.github.readyFor.length > 0 && (wasAsked("base") || hasReverted || run.stories.some(isUndone));
}

export function statusOf(run: Run): Status {
  if (isFinished(run) && !(run.proposal && !run.closed)) return isComplete(run) ? "done" : "partial";
  if (isHalted(run)) return "stopped";
  if (isHeld(run)) return run.holds.fault ? "failed" : "paused";
  if (isUnderWay(run) || hasDueWork(run)) return run.planning ? "planning" : "running";
  if (changesOf(run).some((change) => isIn(change, "blocked"))) return "blocked";
  return run.proposal || openQuestions(run).length > 0 ? "waiting" : "blocked";
}

export function whyOver({ closed }: Run): string {
  return closed === "ended" ? "This run is over." : `This run's pull request is ${closed}.`;
}

/** Whether starting afresh would lose work. */
export function hasBuilt(run: Run): boolean {
  // Stories start beside the base's own gate run, and what they build can never land through a mistyped gate.
  const isBaseRed = run.questions.some(({ kind }) => kind === "base");
  const hasWork = (story: RunStory) => isIn(story, "reported") || (story.work !== undefined && !isBaseRed);
  return run.head !== run.base.commit || run.planning?.work !== undefined || run.stories.some(hasWork);
}

/** It is stuck with nothing to lose, so a mended config may simply start it again. */
export function isFalseStart(run: Run): boolean {
  const isStuck =
    ["failed", "blocked", "stopped"].includes(statusOf(run)) || openQuestions(run).some(({ kind }) => kind === "base");
  return isStuck && !hasBuilt(run);
}

/** Chores are listed only when they need a person. */
export function listedChanges(run: Run): Change[] {
  return [...run.stories, ...run.chores.filter((chore) => isIn(chore, "blocked"))];
}

/** A story that is done on someone's word has the status `done` too; `settlerOf` tells them apart. */
export function storyStatuses(run: Run): Map<string, StoryStatus> {
  const board = boardOf(run);
  const free = new Set([...board.runnable, ...board.stackable]);
  function status(change: Change): StoryStatus {
    const { state } = change.progress;
    if (state === "finished") return free.has(change) ? "finished" : "held";
    if (state !== "pending") return state === "marked" ? "done" : state;
    if (board.parked.has(change.id)) return "asking";
    return free.has(change) ? "runnable" : "waiting";
  }
  return new Map(changesOf(run).map((change) => [change.id, status(change)]));
}

/** Every gate in force, waived ones too. */
export function gateNames(run: Run): string[] {
  return run.gates.configured ?? run.gates.detected.map(({ name }) => name);
}

export function allAttempts(run: Run): Attempt[] {
  return [...run.attempts, ...changesOf(run).flatMap((change) => change.attempts)];
}

/** Without those that met a rate limit or an unusable agent: only they are interrupted with a reason. */
export function attemptCount(attempts: readonly Attempt[]): number {
  return attempts.filter(({ outcome, detail }) => outcome !== "interrupted" || detail === undefined).length;
}

export interface Total {
  usd: number;
  /** The part of `usd` that is from attempts whose cost is an estimate. */
  estimated: number;
  /** Ended attempts whose cost is not known. */
  unknown: number;
  tokens: { input: number; cached: number; output: number };
}

export function spendOf(attempts: readonly Attempt[]): Total {
  const total: Total = { usd: 0, estimated: 0, unknown: 0, tokens: { input: 0, cached: 0, output: 0 } };
  for (const { usd, estimated, tokens, endedAt } of attempts) {
    if (estimated) total.estimated += usd ?? 0;
    total.usd += usd ?? 0;
    if (usd === undefined && endedAt !== undefined) total.unknown++;
    total.tokens.input += tokens?.input ?? 0;
    total.tokens.cached += tokens?.cached ?? 0;
    total.tokens.output += tokens?.output ?? 0;
  }
  return total;
}
