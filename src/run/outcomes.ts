import { exhausted, route, STORY_DONE } from "../config/workflow.ts";
import type { EventOf } from "./events.ts";
import { askAboutCredentials, askAboutProtected } from "./harness-questions.ts";
import { ask } from "./notices.ts";
import type { Attempt, Change, Run, RunStory, Signal } from "./run.ts";
import { asStory } from "./stories.ts";
import { block, fail, finish, isOptional, reopen, report, unclaim } from "./story.ts";

type Ended = EventOf<"attemptEnded">;

/** With a deadline nobody need answer, so questions could otherwise spend without end. */
const MAX_QUESTIONS = 8;
const MOST_SLICES = 8;
const IDLE_TURNS = 3;
const LONGEST_SUMMARY = 2000;
const LONGEST_NOTE = 500;

/** Takes a story or a chore on from the outcome of its attempt. */
export function moveOn(run: Run, change: Change, attempt: Attempt, event: Ended): void {
  const { outcome, summary, at } = event;
  const story = asStory(change);
  reopen(change);
  switch (outcome.as) {
    case "changed":
    case "satisfied":
    case "unneeded":
      handIn(run, change, attempt, event);
      return;
    case "handed":
      if (summary && attempt.commit) change.result.summary = summaryAfter(change, summary, true);
      if (story) handOver(run, story, attempt, outcome, at);
      return;
    case "reported":
      attempt.published = STORY_DONE;
      change.result.summary = summary;
      delete story?.hats.signal;
      report(change, outcome.report);
      return;
    case "overflow":
      if (change.tries.conflict) failResolve(run, change, outcome.reason, at);
      else if (attempt.kind !== "implement" || !story || !split(story))
        fail(run, change, { summary: outcome.reason }, at);
      return;
    case "asked":
      unclaim(change);
      if (change.attempts.filter((each) => each.outcome === "asked").length % (MAX_QUESTIONS + 1) === 0) {
        block(run, change, `It has asked ${MAX_QUESTIONS} questions and still asks: ${outcome.questions[0]?.text}`, at);
        return;
      }
      for (const question of outcome.questions)
        ask(run, { kind: "agent", story: change.id, parks: [change.id], ...question, context: summary }, at);
      return;
    case "blocked":
      block(run, change, outcome.blocker, at);
      return;
    case "failed":
      if (change.tries.conflict) failResolve(run, change, outcome.reason, at);
      else if (outcome.credentials && hasInsisted(run, change, outcome)) askAboutCredentials(run, change, outcome, at);
      else fail(run, change, { summary: outcome.reason, output: outcome.output }, at);
  }
}

/** It has been given this advice before, or has no try left in which to follow it. */
function hasInsisted({ settings }: Run, change: Change, { output }: { output?: string }): boolean {
  const { failure, failures } = change.tries;
  return !isOptional(change) && (failure?.output === output || failures + 1 >= settings.limits.attempts);
}

function handIn(run: Run, change: Change, attempt: Attempt, { outcome, summary, guarded, at }: Ended): void {
  const { result, tries } = change;
  const story = asStory(change);
  delete change.work?.isUnfinished;
  if (summary && (attempt.kind !== "resolve" || !result.summary))
    result.summary = summaryAfter(change, summary, attempt.commit !== undefined);
  if (attempt.hat) attempt.published = STORY_DONE;
  delete story?.hats.signal;
  delete story?.hats.turns;
  if (story && attempt.kind === "implement" && finishSlice(story)) return;
  if (!tries.conflict) change.finishedAt = at;
  if (!tries.failure?.verdict) delete tries.failure;
  delete tries.conflict;
  finish(change);
  if (outcome.as === "satisfied" && !change.work) change.inspection = { holds: outcome.holds };
  if (change.work && guarded && guarded.key !== change.allowed.protected) askAboutProtected(run, change, guarded, at);
}

/** Each hat that changes files adds to the story's summary. A reviewer's verdict does not replace it. */
export function summaryAfter(change: Change, told: string | undefined, hasChanged: boolean): string | undefined {
  const { summary } = change.result;
  if (!told || !summary || !asStory(change)?.hats.turns) return told ?? summary;
  const both = `${summary}\n\n${told}`;
  return hasChanged && !summary.includes(told) && both.length <= LONGEST_SUMMARY ? both : summary;
}

function handOver(
  run: Run,
  story: RunStory,
  attempt: Attempt,
  { signal, isRed }: { signal: Signal; isRed?: boolean },
  at: number,
): void {
  const { workflow, limits } = run.settings;
  const turns = [...(story.hats.turns ?? []), attempt.hat ?? ""];
  attempt.published = signal.topic;
  const { work } = story;
  story.hats = { turns, signal, red: isRed && work ? { start: work.start, commit: work.commit } : story.hats.red };
  forgetFailures(story);
  const hasTurnLeft = ({ id, max }: { id: string; max?: number }) =>
    turns.filter((turn) => turn === id).length < (max ?? limits.activations);
  const next = route(workflow.hats, signal.topic);
  const stop = (why: string) =>
    block(run, story, signal.payload ? `${why} The last note: ${signal.payload.slice(0, LONGEST_NOTE)}` : why, at);
  if (!next) stop(`No hat listens for ${signal.topic}.`);
  else if (turns.length >= limits.activations)
    stop(`Its hats took ${limits.activations} turns (limits.activations) without finishing.`);
  else if (!hasTurnLeft(next)) {
    const topic = exhausted(next.id);
    const heir = route(workflow.hats, topic);
    if (heir && hasTurnLeft(heir)) story.hats.signal = { ...signal, topic };
    else stop(`The hat ${next.id} has had its ${next.max} turns.`);
  } else if (!workflow.report && turns.length >= IDLE_TURNS && isIdling(story, next.id))
    stop(`The hat ${next.id} took ${IDLE_TURNS} turns in a row without changing a file.`);
}

function isIdling({ attempts }: RunStory, hat: string): boolean {
  return attempts.slice(-IDLE_TURNS).every((each) => each.hat === hat && each.published && !each.commit);
}

function forgetFailures({ tries }: RunStory): void {
  tries.failures = 0;
  delete tries.failure;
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
  if (next) forgetFailures(story);
  return next !== undefined;
}

function failResolve(run: Run, change: Change, reason: string, at: number): void {
  const { conflict, failures } = change.tries;
  if (!conflict || ++conflict.failures < run.settings.limits.resolves) return;
  const summary = `Its conflict in ${conflict.paths.slice(0, 5).join(", ")} could not be resolved. ${reason}`;
  const story = asStory(change);
  change.tries.conflicts = 0;
  if (!story || failures + 1 >= run.settings.limits.attempts) {
    block(run, change, summary, at);
    return;
  }
  // The last resort: do the story again from the tip.
  story.tries = { failures, conflicts: 0 };
  delete story.work;
  delete story.files;
  delete story.result.evidence;
  delete story.result.changedChecks;
  delete story.hats.red;
  for (const slice of story.slices ?? []) slice.done = false;
  fail(run, story, { summary }, at);
}
