import { isHeld } from "./holds.ts";
import type { Change, Question, Run, RunStory } from "./run.ts";
import { asStory, changesOf, isIn, isSettled, settlerOf, THE_PLAN } from "./stories.ts";

/** What could happen next to a Run's stories and chores, whoever does it. */
export interface Board {
  /** Pending, with nothing in the way but a hold on the whole run. */
  runnable: Change[];
  /** Finished and free to join the train, in order. */
  stackable: Change[];
  running: Change[];
  /** Ids that wait for an open question. */
  parked: ReadonlySet<string>;
}

const boards = new WeakMap<Run, Board>();

export function openQuestions(run: Run): Question[] {
  return run.questions.filter((question) => !question.answer && !question.withdrawn);
}

/** The story that must mend a red base before anything else moves. */
export function baseFix(run: Run): RunStory | undefined {
  return run.stories.find((story) => story.origin === "base-fix" && !isSettled(story));
}

export function boardOf(run: Run): Board {
  const board = boards.get(run) ?? layOut(run);
  boards.set(run, board);
  return board;
}

function layOut(run: Run): Board {
  const changes = changesOf(run);
  const byId = new Map(changes.map((change) => [change.id, change]));
  const parked = new Set(openQuestions(run).flatMap((question) => question.parks));
  const fix = baseFix(run);
  const supplied = suppliedTest(byId);
  const free = changes.filter(
    (change) =>
      (change.progress.state === "pending" || change.progress.state === "finished") &&
      !isInSession(change) &&
      (!fix || change === fix) &&
      !parked.has(change.id) &&
      supplied(change),
  );
  const running = changes.filter(isInSession);
  const runnable = free.filter(({ progress }) => progress.state === "pending");
  // A story waits only for one that is itself moving, so waits cannot form a ring.
  const moving = new Set([...running, ...free.filter((change) => behindOf(change) === undefined)].map(({ id }) => id));
  const finished = free.filter((change) => change.progress.state === "finished" && !moving.has(behindOf(change) ?? ""));
  const [reserver] = byFinish([...running, ...(isHeld(run) ? [] : runnable), ...finished].filter(reservesTip));
  const stackable = byFinish(reserver ? finished.filter((change) => change === reserver) : finished);
  return { runnable, stackable, running, parked };
}

/** The ejected story that it waits for. */
export function behindOf({ progress }: Change): string | undefined {
  return progress.state === "finished" ? progress.behind : undefined;
}

/** Also true of a story that was skipped or edited while its agent is still being ended. */
function isInSession({ attempts }: Change): boolean {
  return attempts.length > 0 && attempts.at(-1)?.endedAt === undefined;
}

/** Without this, a story on a busy file could lose the race for the tip for ever. */
export function reservesTip({ tries }: Change): boolean {
  return tries.conflicts >= 2;
}

function byFinish(changes: Change[]): Change[] {
  return changes.sort((a, b) => (a.finishedAt ?? 0) - (b.finishedAt ?? 0));
}

/** Tells whether the train's tip holds everything that a change builds on. */
function suppliedTest(byId: ReadonlyMap<string, Change>): (change: Change) => boolean {
  const known = new Map<Change, boolean>();
  function supplied(change: Change): boolean {
    const answer = known.get(change) ?? change.needs.every((id) => supplies(byId.get(id), change));
    known.set(change, answer);
    return answer;
  }
  function supplies(need: Change | undefined, change: Change): boolean {
    if (!need || isAboard(need)) return true;
    if (!isSettled(need)) return false;
    // A story that brought no commit passes its own place in an assumed order on.
    return (need.progress.state !== "satisfied" && asStory(change)?.dependsOn.includes(need.id)) || supplied(need);
  }
  return supplied;
}

/** The train's tip holds its commit. */
export function isAboard({ progress: { state } }: Change): boolean {
  return state === "queued" || state === "done";
}

/** Everything is on the train or settled, so the closing steps may begin. */
export function isAllAboard(run: Run): boolean {
  return run.revision > 0 && changesOf(run).every((change) => change.progress.state === "queued" || isSettled(change));
}

/** An issue's plan leaves nothing open, and neither an agent nor a person has looked at that. */
export function isTickedOnly(run: Run): boolean {
  if (run.issue === undefined || run.revision === 0 || run.planning || run.finishedAt !== undefined) return false;
  return (
    run.attempts.length === 0 &&
    run.stories.every((story) => settlerOf(story) === THE_PLAN && story.attempts.length === 0)
  );
}

export function hasChanges(run: Run): boolean {
  return run.stories.some(isAboard);
}

/** An agent found nothing to change, and nobody has asked for the base to be mended. */
export function needsNoChange(run: Run): boolean {
  const { stories } = run;
  return (
    run.head === run.base.commit &&
    !run.planning &&
    stories.some((story) => isIn(story, "satisfied")) &&
    stories.every((story) => isSettled(story) && story.origin !== "base-fix")
  );
}
