import { produce } from "immer";
import { eject } from "./blame.ts";
import {
  baseFix,
  boardOf,
  hasChanges,
  isAboard,
  isAllAboard,
  isTickedOnly,
  needsNoChange,
  openQuestions,
} from "./board.ts";
import { capReached } from "./budget.ts";
import { askAboutBase, askAboutObjections, askAboutPush, askAboutRemoved, askAboutTicks } from "./harness-questions.ts";
import { isHalted, isHeld } from "./holds.ts";
import { endedReverts } from "./landings.ts";
import { foldLearnings } from "./memory.ts";
import { notify } from "./notices.ts";
import { withdrawQuestions } from "./questions.ts";
import { objectionsOf, owesReview } from "./review.ts";
import type { Question, Run, RunStory } from "./run.ts";
import { dueTasks, isLandingDue } from "./schedule.ts";
import { changesOf, isIn, isSettled, workedOnSince } from "./stories.ts";
import { addChore, addStory } from "./story.ts";
import { landGreenCars } from "./train.ts";
import { lastGreen, redResults } from "./verdicts.ts";

/** Reads a plain Run and, if something follows from it, returns the change to make. */
type Rule = (run: Run, at: number) => ((draft: Run) => void) | undefined;

const RULES: readonly Rule[] = [
  blame,
  endedReverts,
  questionRemoved,
  questionBase,
  questionPush,
  questionTicks,
  dropMootQuestions,
  tidy,
  questionObjections,
  foldMemory,
  capSpending,
  recordProgress,
  finish,
];

/** Draws the consequences that follow from a Run, whichever event led to it. */
export function settle(run: Run, at: number): Run {
  return RULES.reduce((current, rule) => {
    const change = rule(current, at);
    return change ? produce(current, (draft) => void change(draft)) : current;
  }, run);
}

/** Only a worker's save moves the branch together with the state, so only a worker's event may land. */
export function settleAndLand(run: Run, at: number): Run {
  const settled = settle(run, at);
  if (!isLandingDue(settled, at)) return settled;
  const landed = produce(settled, (draft) => landGreenCars(draft, at));
  return settle(landed, at);
}

function isAsked(run: Run, kind: Question["kind"]): boolean {
  return openQuestions(run).some((question) => question.kind === kind);
}

function withdrawal(run: Run, kind: Question["kind"]): ReturnType<Rule> {
  return isAsked(run, kind) ? (draft) => withdrawQuestions(draft, (question) => question.kind === kind) : undefined;
}

function blame(run: Run, at: number): ReturnType<Rule> {
  const { cleared, verdict } = lastGreen(run);
  const first = run.train.cars[cleared];
  if (!first?.red || !verdict) return undefined;
  const isGuilty = redResults(run, verdict).length === 0 || first.change === baseFix(run)?.id;
  return isGuilty ? (draft) => eject(draft, at) : undefined;
}

function questionRemoved(run: Run, at: number): ReturnType<Rule> {
  const removed = run.stories.filter(({ progress }) => progress.state === "removed");
  const asked = openQuestions(run).filter(({ kind }) => kind === "removed");
  const isCurrent = asked.flatMap(({ parks }) => parks).join() === removed.map(({ id }) => id).join();
  if (isCurrent || run.closed) return undefined;
  return (draft) => {
    withdrawQuestions(draft, ({ kind }) => kind === "removed");
    if (removed.length > 0) askAboutRemoved(draft, removed, at);
  };
}

function questionBase(run: Run, at: number): ReturnType<Rule> {
  const { verdict } = lastGreen(run);
  const red = redResults(run, verdict);
  if (red.length === 0 || needsNoChange(run)) return verdict && withdrawal(run, "base");
  return isAsked(run, "base") || baseFix(run) || isHalted(run) ? undefined : (draft) => askAboutBase(draft, red, at);
}

function questionPush(run: Run, at: number): ReturnType<Rule> {
  const isRisky = run.repository.riskyWorkflows?.length && run.finishedAt === undefined;
  return !isRisky || isHalted(run) || isAsked(run, "push") ? undefined : (draft) => askAboutPush(draft, at);
}

function questionTicks(run: Run, at: number): ReturnType<Rule> {
  if (!isTickedOnly(run)) return withdrawal(run, "ticked");
  return isAsked(run, "ticked") || isHalted(run) ? undefined : (draft) => askAboutTicks(draft, at);
}

function questionObjections(run: Run, at: number): ReturnType<Rule> {
  const objections = changesOf(run).every(isSettled) && !owesReview(run) && !run.closed ? objectionsOf(run) : [];
  if (objections.length === 0) return withdrawal(run, "objections");
  return isAsked(run, "objections") || isHalted(run) ? undefined : (draft) => askAboutObjections(draft, objections, at);
}

function isReviewOver(run: Run): boolean {
  return !owesReview(run) && objectionsOf(run).length === 0;
}

function isBuilt(run: Run): boolean {
  return isAllAboard(run) && hasChanges(run);
}

function foldMemory(run: Run): ReturnType<Rule> {
  if (!run.settings.learn || run.guidance.learnings.length === 0 || !isBuilt(run) || !isReviewOver(run))
    return undefined;
  return run.stories.some(({ origin }) => origin === "learn") ? undefined : foldLearnings;
}

function dropMootQuestions(run: Run): ReturnType<Rule> {
  const parking = openQuestions(run).filter(({ parks }) => parks.length > 0);
  if (parking.length === 0) return undefined;
  const open = new Set(
    changesOf(run).flatMap((change) => (!isSettled(change) || isIn(change, "deferred") ? change.id : [])),
  );
  const moot = new Set(parking.filter(({ parks }) => !parks.some((id) => open.has(id))).map(({ id }) => id));
  return moot.size > 0 ? (draft) => withdrawQuestions(draft, ({ id }) => moot.has(id)) : undefined;
}

function capSpending(run: Run, at: number): ReturnType<Rule> {
  const { budget } = run.holds;
  if ((isHeld(run) && !budget) || run.closed) return undefined;
  const cap = capReached(run, at);
  const reason = `${cap} The budget command lets it go on.`;
  // The sessions that the cap ends may still add to the amount that it names.
  if (!cap || reason === budget?.reason) return undefined;
  return (draft) => {
    draft.holds.budget = { reason };
    if (!budget) notify(draft, at, { kind: "BLOCKED", text: reason });
  };
}

/** It comes before the review, which has to see the code that ships. */
function tidy(run: Run): ReturnType<Rule> {
  if (!run.settings.refactor || !isBuilt(run)) return undefined;
  if (run.stories.some((story) => story.origin === "refactor" || isIn(story, "deferred"))) return undefined;
  const description =
    "Read everything that this branch changes. Merge duplicated logic, remove dead code and simplify what is tangled, " +
    "without changing behaviour. If nothing is worth changing, say that the story is satisfied.";
  return (draft) => addStory(draft, "refactor", { title: "Tidy the finished work", description });
}

/**
 * Once no story can move, the plan's own file is brought up to date by one more commit. That comes before the first
 * review, to share the last story's gate run. A story that the last review rejects loses its mark again.
 */
function recordProgress(run: Run, at: number): ReturnType<Rule> {
  if (run.source.files.length === 0 || isHeld(run) || run.closed || redResults(run, lastGreen(run).verdict).length > 0)
    return undefined;
  const { running, runnable, stackable, parked } = boardOf(run);
  if (running.length + runnable.length + stackable.length + parked.size > 0) return undefined;
  const isReviewedAgain = run.review.rounds > 0 && owesReview(run);
  if (isAllAboard(run) ? isReviewedAgain : run.train.cars.length > 0 || dueTasks(run).length > 0) return undefined;
  const recorded = new Set(run.chores.findLast((chore) => chore.kind === "record")?.stories);
  const isDone = (story: RunStory) => (isAboard(story) && story.review?.as !== "rejected") || isIn(story, "marked");
  const stories = run.stories
    .filter((story) => story.origin === "plan" && isDone(story) && (!story.done || recorded.has(story.id)))
    .map(({ id }) => id);
  const isStale = run.stories.some((story) => recorded.has(story.id) && !isDone(story));
  if (!isStale && (stories.every((id) => recorded.has(id)) || !hasChanges(run))) return undefined;
  return (draft) =>
    addChore(draft, { kind: "record", title: `Record finished stories in ${run.source.path}`, stories }, at);
}

function finish(run: Run, at: number): ReturnType<Rule> {
  const { verdict } = run.train;
  const isAllSettled = changesOf(run).every(isSettled);
  // The last gate run did not know that it would be the last.
  if (verdict?.partial && isAllSettled) return (draft) => delete draft.train.verdict;
  const isProven = verdict
    ? redResults(run, verdict).length === 0 || needsNoChange(run)
    : run.settings.workflow.report ||
      (run.head === run.base.commit && run.stories.every(({ attempts }) => attempts.length === 0));
  const isOver =
    run.revision > 0 && !run.planning && isAllSettled && isProven && isReviewOver(run) && !isTickedOnly(run);
  if (isOver === (run.finishedAt !== undefined)) return undefined;
  return (draft) => {
    if (!isOver) {
      delete draft.finishedAt;
      return;
    }
    draft.finishedAt = at;
    draft.train.checks = [];
    draft.leases.deaths = 0;
    draft.holds = {};
    withdrawQuestions(draft, ({ kind }) => kind === "push" || kind === "review");
    // A merge of the base, or a person's push that passes the gates, is not worth a second notification.
    const last = run.notices.findLast(({ kind }) => kind !== "REPLY");
    const isNews = last?.kind !== "DONE" || workedOnSince(run, last.at).length > 0;
    if (isNews && last?.kind !== "MERGED") notify(draft, at, { kind: "DONE" });
  };
}
