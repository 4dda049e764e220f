import type { Question, Run, RunStory } from "./run.ts";
import { isChore, isSettled } from "./stories.ts";

/** What could happen next to a Run's stories, whoever does it. */
export interface Board {
  /** Pending, with nothing in the way but a hold on the whole run. */
  runnable: RunStory[];
  /** Finished and free to join the train, in order. */
  stackable: RunStory[];
  running: RunStory[];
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
  const byId = new Map(run.stories.map((story) => [story.id, story]));
  const parked = new Set(openQuestions(run).flatMap((question) => question.parks));
  const fix = baseFix(run);
  const supplied = suppliedTest(byId);
  const free = run.stories.filter(
    (story) =>
      (story.state === "pending" || story.state === "finished") &&
      !isInSession(story) &&
      (!fix || story === fix) &&
      !parked.has(story.id) &&
      supplied(story),
  );
  const running = run.stories.filter(isInSession);
  const runnable = free.filter((story) => story.state === "pending");
  // A story waits only for one that is itself moving, so waits cannot form a ring.
  const moving = new Set([...running, ...free.filter((story) => story.state === "pending" || !story.behind)]);
  const finished = free.filter((story) => {
    const ahead = story.behind === undefined ? undefined : byId.get(story.behind);
    return story.state === "finished" && !(ahead && moving.has(ahead));
  });
  const [reserver] = byFinish([...running, ...(run.hold ? [] : runnable), ...finished].filter(reservesTip));
  const stackable = byFinish(reserver ? finished.filter((story) => story === reserver) : finished);
  return { runnable, stackable, running, parked };
}

/** Also true of a story that was skipped or edited while its agent is still being ended. */
function isInSession({ attempts }: RunStory): boolean {
  return attempts.length > 0 && attempts.at(-1)?.endedAt === undefined;
}

/** Without this, a story on a busy file could lose the race for the tip for ever. */
export function reservesTip(story: RunStory): boolean {
  return story.conflicts >= 2;
}

function byFinish(stories: RunStory[]): RunStory[] {
  return stories.sort((a, b) => (a.finishedAt ?? 0) - (b.finishedAt ?? 0));
}

/** Tells whether the train's tip holds everything that a story builds on. */
function suppliedTest(byId: ReadonlyMap<string, RunStory>): (story: RunStory) => boolean {
  const known = new Map<RunStory, boolean>();
  function supplied(story: RunStory): boolean {
    const answer = known.get(story) ?? story.needs.every((id) => supplies(byId.get(id), story));
    known.set(story, answer);
    return answer;
  }
  function supplies(need: RunStory | undefined, story: RunStory): boolean {
    if (!need || need.state === "queued" || (need.state === "done" && need.landed)) return true;
    if (!isSettled(need)) return false;
    // A story that brought no commit passes its own place in an assumed order on.
    return (need.state !== "satisfied" && story.dependsOn.includes(need.id)) || supplied(need);
  }
  return supplied;
}

/** Every story is on the train or settled, so the closing steps may begin. */
export function isAllAboard(run: Run): boolean {
  return run.revision > 0 && run.stories.every((story) => story.state === "queued" || isSettled(story));
}

/** An issue's plan leaves nothing open, and neither an agent nor a person has looked at that. */
export function isTickedOnly(run: Run): boolean {
  if (run.issue === undefined || run.revision === 0 || run.planning || run.finishedAt !== undefined) return false;
  return (
    run.attempts.length === 0 &&
    run.stories.every((story) => story.settledBy === "the plan" && story.attempts.length === 0)
  );
}

export function hasChanges(run: Run): boolean {
  return run.stories.some(
    (story) => !isChore(story) && (story.state === "queued" || story.state === "done") && story.attempts.length > 0,
  );
}

/** A review of part of a plan would only find the rest missing. */
export function owesReview(run: Run): boolean {
  return run.review.owed && hasChanges(run) && run.stories.every((story) => story.state !== "deferred");
}
