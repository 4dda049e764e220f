import { produce } from "immer";
import { eject } from "./blame.ts";
import { baseFix, boardOf, hasChanges, isAllAboard, isTickedOnly, openQuestions, owesReview } from "./board.ts";
import { capReached } from "./budget.ts";
import { askAboutBase, askAboutPush, askAboutTicks } from "./harness-questions.ts";
import { foldLearnings } from "./memory.ts";
import { notify } from "./outbox.ts";
import { withdrawQuestions } from "./questions.ts";
import type { Run } from "./run.ts";
import { dueTasks, isHalted, isLandingDue } from "./schedule.ts";
import { addStory, isSettled, workedOnSince } from "./stories.ts";
import { land } from "./train.ts";
import { footing, redGates } from "./verdicts.ts";

/** Reads a plain Run and, if something follows from it, returns the change to make. */
type Rule = (run: Run, at: number) => ((draft: Run) => void) | undefined;

const RULES: readonly Rule[] = [
  blame,
  questionBase,
  questionPush,
  questionTicks,
  dropMootQuestions,
  tidy,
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
  return isLandingDue(settled, at)
    ? settle(
        produce(settled, (draft) => land(draft, at)),
        at,
      )
    : settled;
}

function blame(run: Run, at: number): ReturnType<Rule> {
  const { cleared, verdict } = footing(run);
  const first = run.train[cleared];
  if (!first?.red || !verdict) return undefined;
  const isGuilty = redGates(run, verdict).length === 0 || first.story === baseFix(run)?.id;
  return isGuilty ? (draft) => eject(draft, at) : undefined;
}

function questionBase(run: Run, at: number): ReturnType<Rule> {
  const { verdict } = footing(run);
  const red = redGates(run, verdict);
  const isAsked = openQuestions(run).some(({ kind }) => kind === "base");
  if (red.length === 0)
    return isAsked && verdict ? (draft) => withdrawQuestions(draft, ({ kind }) => kind === "base") : undefined;
  return isAsked || baseFix(run) || isHalted(run) ? undefined : (draft) => askAboutBase(draft, red, at);
}

function questionPush(run: Run, at: number): ReturnType<Rule> {
  if (
    !run.riskyWorkflows?.length ||
    isHalted(run) ||
    run.finishedAt !== undefined ||
    openQuestions(run).some(({ kind }) => kind === "push")
  )
    return undefined;
  return (draft) => askAboutPush(draft, at);
}

function questionTicks(run: Run, at: number): ReturnType<Rule> {
  const isAsked = openQuestions(run).some(({ kind }) => kind === "ticked");
  if (!isTickedOnly(run))
    return isAsked ? (draft) => withdrawQuestions(draft, ({ kind }) => kind === "ticked") : undefined;
  return isAsked || isHalted(run) ? undefined : (draft) => askAboutTicks(draft, at);
}

function foldMemory(run: Run): ReturnType<Rule> {
  if (!run.settings.learn || run.learnings.length === 0 || !isAllAboard(run) || owesReview(run) || !hasChanges(run))
    return undefined;
  return run.stories.some(({ origin }) => origin === "learn") ? undefined : foldLearnings;
}

function dropMootQuestions(run: Run): ReturnType<Rule> {
  const parking = openQuestions(run).filter(({ parks }) => parks.length > 0);
  if (parking.length === 0) return undefined;
  const open = new Set(
    run.stories.filter((story) => !isSettled(story) || story.state === "deferred").map(({ id }) => id),
  );
  const moot = new Set(parking.filter(({ parks }) => !parks.some((id) => open.has(id))).map(({ id }) => id));
  return moot.size > 0 ? (draft) => withdrawQuestions(draft, ({ id }) => moot.has(id)) : undefined;
}

function capSpending(run: Run, at: number): ReturnType<Rule> {
  if (run.hold || run.closed) return undefined;
  const cap = capReached(run, at);
  if (!cap) return undefined;
  const reason = `${cap} The budget command lets it go on.`;
  return (draft) => {
    draft.hold = { kind: "budget", reason };
    notify(draft, at, { kind: "BLOCKED", text: reason });
  };
}

function tidy(run: Run): ReturnType<Rule> {
  if (!run.settings.refactor || !isAllAboard(run) || owesReview(run) || !hasChanges(run)) return undefined;
  if (run.stories.some(({ origin, state }) => origin === "refactor" || state === "deferred")) return undefined;
  const description =
    "Read everything that this branch changes. Merge duplicated logic, remove dead code and simplify what is tangled, " +
    "without changing behaviour. If nothing is worth changing, say that the story is satisfied.";
  return (draft) => addStory(draft, "refactor", { title: "Tidy the finished work", description });
}

/** Once no story can move, the plan's own file is brought up to date by one last commit. */
function recordProgress(run: Run, at: number): ReturnType<Rule> {
  if (run.source.files.length === 0 || run.hold || run.closed || redGates(run, footing(run).verdict).length > 0)
    return undefined;
  const { running, runnable, stackable } = boardOf(run);
  if (running.length + runnable.length + stackable.length > 0 || boardOf(run).parked.size > 0) return undefined;
  if (isAllAboard(run) ? owesReview(run) : run.train.length > 0 || dueTasks(run).length > 0) return undefined;
  const recorded = new Set(run.stories.flatMap((story) => (story.origin === "record" ? (story.subjects ?? []) : [])));
  const subjects = run.stories
    .filter(({ origin, state, done }) => origin === "plan" && !done && (state === "done" || state === "queued"))
    .map(({ id }) => id);
  if (subjects.every((id) => recorded.has(id)) || !hasChanges(run)) return undefined;
  const title = `Record finished stories in ${run.source.path}`;
  return (draft) => addStory(draft, "record", { title, state: "finished", finishedAt: at, subjects });
}

function finish(run: Run, at: number): ReturnType<Rule> {
  // The last gate run did not know that it would be the last.
  if (run.verdict?.partial && run.stories.every(isSettled) && !owesReview(run)) return (draft) => delete draft.verdict;
  const isProven = run.verdict
    ? redGates(run, run.verdict).length === 0
    : run.settings.workflow.report || run.stories.every(({ attempts }) => attempts.length === 0);
  const isOver = run.revision > 0 && !run.planning && run.stories.every(isSettled) && !owesReview(run) && isProven;
  if (isTickedOnly(run) || isOver === (run.finishedAt !== undefined)) return undefined;
  return (draft) => {
    if (!isOver) {
      delete draft.finishedAt;
      return;
    }
    draft.finishedAt = at;
    draft.checks = [];
    draft.deaths = 0;
    withdrawQuestions(draft, ({ kind }) => kind === "push");
    delete draft.hold;
    // A merge of the base, or a person's push that passes the gates, is not worth a second notification.
    const last = run.notices.findLast(({ kind }) => kind !== "REPLY");
    if (last?.kind !== "DONE" || workedOnSince(run, last.at).length > 0) notify(draft, at, { kind: "DONE" });
  };
}
