import { needsLink } from "../plan/order.ts";
import { boardOf, isAllAboard, isTickedOnly, openQuestions } from "./board.ts";
import { isHalted, isHeld } from "./holds.ts";
import { isReadyForReview, owesReview } from "./review.ts";
import type { Change, Run, RunKind, StoryKind } from "./run.ts";
import { asStory, choreKind, isIn } from "./stories.ts";
import { lastGreen, redResults } from "./verdicts.ts";

export type Task = { kind: StoryKind; change: Change } | { kind: RunKind; change?: undefined };

/** The attempts that could start now if the run were not on hold, in no order. */
export function dueTasks(run: Run): Task[] {
  if (openQuestions(run).some(({ kind }) => kind === "base" || kind === "goal")) return [];
  const tasks: Task[] = boardOf(run).runnable.map((change) => ({ kind: kindFor(change), change }));
  const kind = dueRunKind(run);
  const isRunning = run.attempts.some((attempt) => attempt.kind === kind && attempt.endedAt === undefined);
  return kind && !isRunning ? [...tasks, { kind }] : tasks;
}

export function startableTasks(run: Run): Task[] {
  return isHeld(run) || run.closed ? [] : dueTasks(run);
}

export function kindFor(change: Change): StoryKind {
  if (change.tries.conflict) return "resolve";
  return change.tries.failure?.verdict && change.work && !asStory(change)?.hats.signal ? "repair" : "implement";
}

function dueRunKind(run: Run): RunKind | undefined {
  if (run.planning) return "plan";
  if (isAllAboard(run)) {
    const isAsking = openQuestions(run).some(({ kind }) => kind === "review" || kind === "objections");
    return owesReview(run) && isReadyForReview(run) && !isAsking ? "review" : undefined;
  }
  // Between two stories of a chain, the slot that has just come free is about to be needed.
  const { running, stackable, runnable } = boardOf(run);
  const isBetween = running.length === 0 && runnable.length === 0 && stackable.length > 0;
  return wantsLink(run) && !isBetween ? "link" : undefined;
}

/** Some story waits only because its order is assumed. */
export function wantsLink(run: Run): boolean {
  if (run.linked) return false;
  const ready = new Set(boardOf(run).runnable);
  const waits = run.stories.some(
    (story) => isIn(story, "pending") && !story.declared && !story.work && !ready.has(story),
  );
  return waits && needsLink(run.stories.filter((story) => story.origin === "plan"));
}

export function stackable(run: Run): Change[] {
  return isHalted(run) ? [] : boardOf(run).stackable;
}

/** Commits whose gates should start now, most useful first. */
export function dueChecks(run: Run): string[] {
  if (isHalted(run) || run.finishedAt !== undefined || run.revision === 0 || run.settings.workflow.report) return [];
  if (isTickedOnly(run)) return [];
  const checking = new Set(run.train.checks.map(({ commit }) => commit));
  const due = [lastGreen(run).verdict ? undefined : run.head, nextCar(run, checking)];
  return due.filter((commit): commit is string => commit !== undefined && !checking.has(commit));
}

function nextCar(run: Run, checking: ReadonlySet<string>): string | undefined {
  const { cleared, verdict } = lastGreen(run);
  const cars = run.train.cars.slice(cleared);
  const firstRed = cars.findIndex((car) => car.red);
  // On a red base a red car says nothing, while a later one may have mended the base.
  if (firstRed < 0 || redResults(run, verdict).length > 0) {
    const tip = cars.at(-1);
    // The plan file's marks are about to join, and one gate run serves both.
    const isRecording = boardOf(run).stackable.some((change) => choreKind(change) === "record");
    return tip?.red || isRecording ? undefined : tip?.commit;
  }
  const suspects = cars.slice(0, firstRed);
  if (suspects.some((car) => checking.has(car.commit))) return undefined;
  return suspects[Math.floor((suspects.length - 1) / 2)]?.commit;
}

/** A worker would have something to do. A worker that is there already lands whatever can be landed. */
export function hasDueWork(run: Run): boolean {
  return (
    hasStartableWork(run) ||
    (run.leases.workers.length === 0 && (mayLand(run) || (run.train.isPushed === true && !run.closed)))
  );
}

function mayLand(run: Run): boolean {
  return (
    lastGreen(run).cleared > 0 && !run.repository.riskyWorkflows?.length && !run.holds.fault?.holdsBranch && !run.closed
  );
}

/** Spaced pushes wait only while there is more to come. */
export function isLandingDue(run: Run, at: number): boolean {
  if (!mayLand(run)) return false;
  const { landEvery = 0 } = run.settings;
  return at - (run.train.landedAt ?? 0) >= landEvery || landEvery === 0 || !(isUnderWay(run) || hasStartableWork(run));
}

function hasStartableWork(run: Run): boolean {
  return startableTasks(run).length > 0 || stackable(run).length > 0 || dueChecks(run).length > 0;
}

export function isUnderWay(run: Run): boolean {
  return (
    run.train.checks.length > 0 ||
    boardOf(run).running.length > 0 ||
    run.attempts.some(({ endedAt }) => endedAt === undefined)
  );
}
