import { needsLink } from "../plan/order.ts";
import { boardOf, isAllAboard, isTickedOnly, openQuestions, owesReview } from "./board.ts";
import type { Run, RunKind, RunStory, StoryKind } from "./run.ts";
import { footing, redGates } from "./verdicts.ts";

export type Task = { kind: StoryKind; story: RunStory } | { kind: RunKind; story?: undefined };

/** Nothing runs, not even the train. */
export function isHalted(run: Run): boolean {
  return run.closed !== undefined || run.hold?.kind === "stopped";
}

/** The attempts that could start now if the run were not on hold, in no order. */
export function dueTasks(run: Run): Task[] {
  if (openQuestions(run).some(({ kind }) => kind === "base" || kind === "goal")) return [];
  const tasks: Task[] = boardOf(run).runnable.map((story) => ({ kind: kindFor(story), story }));
  const kind = dueRunKind(run);
  const isRunning = run.attempts.some((attempt) => attempt.kind === kind && attempt.endedAt === undefined);
  return kind && !isRunning ? [...tasks, { kind }] : tasks;
}

export function startableTasks(run: Run): Task[] {
  return run.hold || run.closed ? [] : dueTasks(run);
}

export function kindFor(story: RunStory): StoryKind {
  if (story.conflict) return "resolve";
  return story.failure?.verdict && story.work && !story.signal ? "repair" : "implement";
}

function dueRunKind(run: Run): RunKind | undefined {
  if (run.planning) return "plan";
  if (isAllAboard(run)) return owesReview(run) ? "review" : undefined;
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
    (story) => story.state === "pending" && !story.declared && !story.work && !ready.has(story),
  );
  return waits && needsLink(run.stories.filter((story) => story.origin === "plan"));
}

export function stackable(run: Run): RunStory[] {
  return isHalted(run) ? [] : boardOf(run).stackable;
}

/** Commits whose gates should start now, most useful first. */
export function dueChecks(run: Run): string[] {
  if (isHalted(run) || run.finishedAt !== undefined || run.revision === 0 || run.settings.workflow.report) return [];
  if (isTickedOnly(run)) return [];
  const claimed = new Set(run.checks.map(({ commit }) => commit));
  const due = [footing(run).verdict ? undefined : run.head, nextCar(run, claimed)];
  return due.filter((commit): commit is string => commit !== undefined && !claimed.has(commit));
}

function nextCar(run: Run, claimed: ReadonlySet<string>): string | undefined {
  const { cleared, verdict } = footing(run);
  const cars = run.train.slice(cleared);
  const firstRed = cars.findIndex((car) => car.red);
  // On a red base a red car says nothing, while a later one may have mended the base.
  if (firstRed < 0 || redGates(run, verdict).length > 0) {
    const tip = cars.at(-1);
    return tip?.red ? undefined : tip?.commit;
  }
  const suspects = cars.slice(0, firstRed);
  if (suspects.some((car) => claimed.has(car.commit))) return undefined;
  return suspects[Math.floor((suspects.length - 1) / 2)]?.commit;
}

/** A worker would have something to do. A worker that is there already lands whatever can be landed. */
export function hasDueWork(run: Run): boolean {
  return hasStartableWork(run) || (run.workers.length === 0 && mayLand(run));
}

function mayLand(run: Run): boolean {
  return footing(run).cleared > 0 && !run.riskyWorkflows?.length && !run.hold?.holdsBranch && !run.closed;
}

/** Spaced pushes wait only while there is more to come. */
export function isLandingDue(run: Run, at: number): boolean {
  if (!mayLand(run)) return false;
  const { landEvery = 0 } = run.settings;
  return at - (run.landedAt ?? 0) >= landEvery || landEvery === 0 || !(isUnderWay(run) || hasStartableWork(run));
}

function hasStartableWork(run: Run): boolean {
  return startableTasks(run).length > 0 || stackable(run).length > 0 || dueChecks(run).length > 0;
}

export function isUnderWay(run: Run): boolean {
  return (
    run.checks.length > 0 ||
    boardOf(run).running.length > 0 ||
    run.attempts.some(({ endedAt }) => endedAt === undefined)
  );
}
