import { exhausted, route, STORY_DONE } from "../config/workflow.ts";
import type { EventOf } from "./events.ts";
import { block, fail } from "./failures.ts";
import { askAboutProtected } from "./harness-questions.ts";
import { ask } from "./outbox.ts";
import type { Attempt, Run, RunStory, Signal } from "./run.ts";
import { isChore } from "./stories.ts";

type Ended = EventOf<"attemptEnded">;

/** With a deadline nobody need answer, so questions could otherwise spend without end. */
const MAX_QUESTIONS = 8;
const MOST_SLICES = 8;
const IDLE_TURNS = 3;
const LONGEST_SUMMARY = 2000;
const LONGEST_NOTE = 500;

/** Takes a story on from the outcome of its attempt. */
export function moveOn(run: Run, story: RunStory, attempt: Attempt, { outcome, summary, guarded, at }: Ended): void {
  story.state = "pending";
  switch (outcome.as) {
    case "changed":
    case "satisfied":
    case "unneeded":
      delete story.unclaimed;
      if (summary && (attempt.kind === "implement" || !story.summary))
        story.summary = summaryAfter(story, summary, attempt.commit !== undefined);
      if (attempt.hat) attempt.published = STORY_DONE;
      delete story.signal;
      delete story.turns;
      if (attempt.kind === "implement" && finishSlice(story)) return;
      finish(story, at);
      if (story.work && guarded && guarded.key !== story.allowed) askAboutProtected(run, story, guarded, at);
      return;
    case "handed":
      if (summary && attempt.commit) story.summary = summaryAfter(story, summary, true);
      if (outcome.redTests) story.redTests = outcome.redTests;
      handOver(run, story, attempt, outcome.signal, at);
      return;
    case "reported":
      attempt.published = STORY_DONE;
      Object.assign(story, { state: "reported", report: outcome.report, summary, signal: undefined });
      return;
    case "overflow":
      if (story.conflict) failResolve(run, story, story.conflict, outcome.reason, at);
      else if (attempt.kind !== "implement" || !split(story)) fail(run, story, { summary: outcome.reason }, at);
      return;
    case "asked": {
      delete story.claim;
      if (story.attempts.filter((each) => each.outcome === "asked").length % (MAX_QUESTIONS + 1) === 0) {
        block(run, story, `It has asked ${MAX_QUESTIONS} questions and still asks: ${outcome.questions[0]?.text}`, at);
        return;
      }
      for (const question of outcome.questions)
        ask(run, { kind: "agent", story: story.id, parks: [story.id], ...question, context: summary }, at);
      return;
    }
    case "blocked":
      block(run, story, outcome.blocker, at);
      return;
    case "failed":
      if (story.conflict) failResolve(run, story, story.conflict, outcome.reason, at);
      else fail(run, story, { summary: outcome.reason, output: outcome.output }, at);
  }
}

/** Each hat that changes files adds to the story's summary. A reviewer's verdict does not replace it. */
export function summaryAfter(
  { summary, turns }: RunStory,
  told: string | undefined,
  hasChanged: boolean,
): string | undefined {
  if (!told || !summary || !turns) return told ?? summary;
  const both = `${summary}\n\n${told}`;
  return hasChanged && !summary.includes(told) && both.length <= LONGEST_SUMMARY ? both : summary;
}

function handOver(run: Run, story: RunStory, attempt: Attempt, signal: Signal, at: number): void {
  const { workflow, limits } = run.settings;
  attempt.published = signal.topic;
  story.turns = [...(story.turns ?? []), attempt.hat ?? ""];
  story.signal = signal;
  story.failures = 0;
  delete story.failure;
  const hasTurnLeft = ({ id, max }: { id: string; max?: number }) =>
    (story.turns?.filter((turn) => turn === id).length ?? 0) < (max ?? limits.activations);
  const next = route(workflow.hats, signal.topic);
  const stop = (why: string) =>
    block(run, story, signal.payload ? `${why} The last note: ${signal.payload.slice(0, LONGEST_NOTE)}` : why, at);
  if (!next) stop(`No hat listens for ${signal.topic}.`);
  else if (story.turns.length >= limits.activations)
    stop(`Its hats took ${limits.activations} turns (limits.activations) without finishing.`);
  else if (!hasTurnLeft(next)) {
    const topic = exhausted(next.id);
    const heir = route(workflow.hats, topic);
    if (heir && hasTurnLeft(heir)) story.signal = { ...signal, topic };
    else stop(`The hat ${next.id} has had its ${next.max} turns.`);
  } else if (!workflow.report && isIdling(story, next.id))
    stop(`The hat ${next.id} took ${IDLE_TURNS} turns in a row without changing a file.`);
}

function isIdling({ attempts, turns = [] }: RunStory, hat: string): boolean {
  const last = attempts.slice(-IDLE_TURNS);
  return turns.length >= IDLE_TURNS && last.every((each) => each.hat === hat && each.published && !each.commit);
}

/** Cuts the story, or the slice in hand, in two. False when it is down to one line. */
function split(story: RunStory): boolean {
  const index = story.slices?.findIndex(({ done }) => !done) ?? -1;
  const slice = story.slices?.[index];
  const whole =
    slice?.text ??
    (story.criteria.length > 1 ? story.criteria.map((criterion) => `- ${criterion}`).join("\n") : story.description);
  const lines = whole.split("\n").filter((line) => line.trim());
  if (lines.length < 2 || (story.slices?.length ?? 0) >= MOST_SLICES) return false;
  const middle = Math.ceil(lines.length / 2);
  const halves = [lines.slice(0, middle), lines.slice(middle)];
  const parts = halves.map((half, number) => ({
    id: `${slice ? `${slice.id}.` : ""}${number + 1}`,
    text: half.join("\n"),
    done: false,
  }));
  story.slices = slice ? story.slices?.toSpliced(index, 1, ...parts) : parts;
  return true;
}

/** Marks the current slice done, and tells whether another follows. */
function finishSlice(story: RunStory): boolean {
  const [slice, next] = story.slices?.filter(({ done }) => !done) ?? [];
  if (slice) slice.done = true;
  if (!next) return false;
  story.failures = 0;
  delete story.failure;
  return true;
}

function finish(story: RunStory, at: number): void {
  story.state = story.work ? "finished" : "satisfied";
  if (!story.conflict) story.finishedAt = at;
  if (!story.failure?.verdict) delete story.failure;
  delete story.conflict;
  delete story.behind;
}

function failResolve(
  run: Run,
  story: RunStory,
  conflict: NonNullable<RunStory["conflict"]>,
  reason: string,
  at: number,
): void {
  if (++conflict.failures < run.settings.limits.resolves) return;
  const summary = `Its conflict in ${conflict.paths.slice(0, 5).join(", ")} could not be resolved. ${reason}`;
  story.conflicts = 0;
  if (isChore(story) || story.failures + 1 >= run.settings.limits.attempts) {
    block(run, story, summary, at);
    return;
  }
  // The last resort: do the story again from the tip.
  for (const key of ["work", "conflict", "failure", "files", "unclaimed", "evidence", "redTests"] as const)
    delete story[key];
  for (const slice of story.slices ?? []) slice.done = false;
  fail(run, story, { summary }, at);
}
