import type { Config } from "../config/config.ts";
import type { Step } from "../config/detect/detect.ts";
import { type Hat, STORY_DONE } from "../config/workflow.ts";
import { hatFor } from "../run/agent-choice.ts";
import { boardOf, isAboard } from "../run/board.ts";
import { gatesInForce } from "../run/gates.ts";
import { hasRefusedChecks } from "../run/review.ts";
import type { Change, HeldWork, Run, StoryKind } from "../run/run.ts";
import { asStory } from "../run/stories.ts";
import { isIntegrity } from "../run/verdicts.ts";
import { failureOutputs, HOW_TO_DECLARE } from "./failures.ts";
import { overviewFor } from "./overview.ts";
import {
  block,
  bullets,
  document,
  gates,
  guidance,
  lastError,
  originalGoal,
  type Setting,
  section,
  standingOrders,
  storyText,
} from "./sections.ts";

/** What only the worker knows, at the moment that the attempt starts. */
export interface Circumstances {
  /** Each of the plan's attachments: where it is, or that it could not be had. */
  attachments?: readonly string[];
  /** Where the whole logs of the last failure are, by their names. */
  logs?: ReadonlyMap<string, string>;
  /** The output of a setup that failed in this checkout. */
  setupFailure?: string;
  /** Examples of the repository's way with commit subjects, when it has one. */
  subjects?: readonly string[];
  /** The detected gates, with those that this checkout brings and no verdict has recorded yet. */
  detected?: readonly Step[];
  conflicts?: readonly { path: string; hunks: string }[];
}

const NO_CRITERIA = 'It has no numbered criteria, so leave "evidence" out of the result.';
const RELATED_STORIES = 8;
const SHOWS_SOMETHING = /\b(browser|screenshots?|UI|page|screen|button|modal|dialog|layout|dashboard|CSS|frontend)\b/i;

export function showsSomething(change: Change): boolean {
  return [change.title, change.description, ...(asStory(change)?.criteria ?? [])].some((text) =>
    SHOWS_SOMETHING.test(text),
  );
}

/** How the prompt of every story begins. It holds nothing of a story, a seat or what has happened in the run. */
export function sharedPrompt(setting: Setting, story: Change, kind: StoryKind): string {
  const { templates, guide } = setting.library;
  const isResolve = kind === "resolve";
  return document(
    templates.story,
    standingOrders(setting, { kind, change: story }),
    !isResolve &&
      guide &&
      section("The contribution guide", `Follow what ${guide.path} says of code, tests and documentation.`),
    !isResolve && overviewFor(setting.run, "").shared,
  ).trim();
}

export function storyPrompt(setting: Setting, story: Change, kind: StoryKind, now: Circumstances = {}): string {
  const { run, config } = setting;
  const isResolve = kind === "resolve";
  const text = storyText(story) || story.title;
  const topic = `${story.title} ${text}`;
  const overview = overviewFor(run, topic);
  return document(
    sharedPrompt(setting, story, kind),
    !config.workflow.report && gates(gatesInForce(run, config, now.detected)),
    guidance(setting, topic, story.id),
    !isResolve && overview.relevant,
    !isResolve && asStory(story)?.origin === "review" && originalGoal(run),
    !isResolve && section("Attachments", bullets(now.attachments ?? [])),
    !isResolve && section("Already built", bullets(foundations(run, story))),
    !isResolve && section("Being built beside yours", bullets(neighbours(run, story, config.parallel))),
    section(
      `Your story: ${story.id} ${story.title}`,
      text,
      !isResolve && !asStory(story)?.criteria.length && NO_CRITERIA,
    ),
    role(hatFor(config, { kind, change: story }), story, config.workflow.report),
    isResolve
      ? conflictBrief(run, story, now.conflicts ?? [])
      : progress(run, story, kind, config.workflow.report, now),
    ...(isResolve ? [lastError(resolveError(story))] : houseRules(story, now)),
  );
}

/** What an agent that builds something must know of this repository and this checkout. */
export function houseRules(story: Change, now: Circumstances): (string | false | undefined)[] {
  return [
    now.subjects &&
      section(
        "Commit subject",
        `Give the first line of this story's commit as "subject" in the result, in this repository's style${now.subjects.length > 0 ? ":" : ", which commitlint checks."}`,
        bullets(now.subjects),
      ),
    showsSomething(story) &&
      section(
        "Screenshots",
        `If the story changes a page, look at it in a headless browser, such as \`"$CHROME_BIN" --headless --no-sandbox --screenshot=<file> <url>\`. Up to six PNG files that you leave in \`"$(dirname "$RALPH_RESULT")/screenshots"\` are linked from the pull request.`,
      ),
    now.setupFailure &&
      section(
        "Setup failed here",
        "So dependencies may be missing after all. That is not your doing and no blocker: Ralph takes it up with a person. Build your story without them, or mend this if your story is about it.",
        block(now.setupFailure),
      ),
  ];
}

function role(hat: Hat | undefined, story: Change, isReport: boolean): string {
  const signal = asStory(story)?.hats.signal;
  if (!hat || (!hat.instructions && !signal && hat.publishes.every((topic) => topic === STORY_DONE))) return "";
  const ending = isReport ? "its note is the report that people will read" : "the harness then runs the checks";
  return section(
    `Your role: ${hat.id}`,
    hat.instructions,
    (hat.readOnly || isReport) && "Change no files: nothing but your note is kept.",
    hat.expect === "red" && "The harness will run the checks on your work, and one of them must fail.",
    `End your turn with \`ralph emit <event> "<note for the next role>"\`, or with "event" and "payload" in the result. Your events: ${hat.publishes.join(", ")}.`,
    hat.publishes.length > 1 && hat.default && `If you name none, ${hat.default} is published.`,
    hat.publishes.includes(STORY_DONE) && `${STORY_DONE} ends the story; ${ending}.`,
    signal &&
      `You were woken by ${signal.topic}${signal.payload ? `, with this note:\n${block(signal.payload)}` : "."}`,
  );
}

function describe({ id, title, result: { summary } }: Change): string {
  return `${id} ${title}${summary ? `: ${summary.slice(0, 300)}` : ""}`;
}

function foundations(run: Run, story: Change): string[] {
  const needs = new Set(story.needs);
  return run.stories
    .filter((each) => needs.has(each.id) && isAboard(each))
    .slice(-RELATED_STORIES)
    .map(describe);
}

/** Those that run or may start now. Their work is not in the checkout, and is not this story's to do. */
function neighbours(run: Run, story: Change, slots: Config["parallel"]): string[] {
  const { running, runnable } = boardOf(run);
  return (slots === 1 ? [] : [...running, ...runnable])
    .filter(({ id }) => id !== story.id)
    .slice(0, RELATED_STORIES)
    .map(({ id, title }) => `${id} ${title.slice(0, 80)}`);
}

function progress(run: Run, story: Change, kind: StoryKind, isReport: boolean, now: Circumstances): string {
  const slice = asStory(story)?.slices?.find(({ done }) => !done);
  const { failure } = story.tries;
  const { summary } = story.result;
  const red = failure?.verdict?.results.filter(({ ok }) => !ok) ?? [];
  return [
    slice &&
      section(`This session: step ${slice.id}`, "The story is built one step at a time. Do only this one:", slice.text),
    story.work &&
      !isReport &&
      section(
        "Work so far",
        "The uncommitted changes in this checkout are this story's earlier work (`git diff HEAD`). Carry on from them.",
        ...cutOffNotes(story.work),
      ),
    failure &&
      section(
        kind === "repair" ? "Repair it" : "What went wrong before",
        failure.summary,
        failure.output && block(failure.output),
        ...failureOutputs(red, now.logs),
        red.some(isIntegrity) && !hasRefusedChecks(run, story) && HOW_TO_DECLARE,
        red.length > 0 && "Reproduce the failure, find its cause and fix that.",
        red.length > 0 && hasMoved(story) && "It may come from how this story meets others that landed meanwhile.",
        kind === "repair" &&
          summary &&
          `A "summary" replaces this one in the commit, so describe the whole story and not only the repair:\n${block(summary)}`,
        failure.repeats > 1 && "The last two tries failed in the same way, so take a different approach.",
      ),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function cutOffNotes({ cutOff }: HeldWork): string[] {
  if (!cutOff) return [];
  const { missing } = cutOff;
  return [
    "The session that made them was cut off, so they are unfinished and unchecked, and a file may be half written.",
    ...(missing.length > 0
      ? [`Its changes to these files were left out, or had a secret masked:\n${bullets(missing)}`]
      : []),
  ];
}

/** It was checked on another commit than the one that its agent built on. */
function hasMoved({ work, attempts }: Change): boolean {
  const built = attempts.findLast(({ kind, commit }) => commit && kind !== "resolve");
  return work !== undefined && built !== undefined && built.start !== work.start;
}

function resolveError({ tries, attempts }: Change): string | undefined {
  return tries.conflict?.failures ? attempts.findLast(({ outcome }) => outcome === "failed")?.detail : undefined;
}

type Conflicts = NonNullable<Circumstances["conflicts"]>;

/** The next message of the session that wrote the story. */
export function resumedResolvePrompt(run: Run, story: Change, conflicts: Conflicts, resultPath: string): string {
  return document(
    "Your work is in this checkout as uncommitted changes, on top of what has landed since. Files may have changed since you read them.",
    conflictBrief(run, story, conflicts),
    `Write a new result to \`${resultPath}\`.`,
  );
}

function conflictBrief(run: Run, story: Change, conflicts: Conflicts): string {
  const red = story.tries.conflict?.red?.results ?? [];
  const paths = new Set(conflicts.map(({ path }) => path));
  const rivals = run.stories
    .filter((other) => other !== story && isAboard(other) && other.files?.some((path) => paths.has(path)))
    .sort((a, b) => (a.finishedAt ?? 0) - (b.finishedAt ?? 0))
    .slice(-RELATED_STORIES);
  return section(
    "Resolve its conflicts",
    "The story is written already, but conflicts with work that reached the branch first. In each conflict the first side is the branch " +
      "and the second is this story. Keep the intent of both, remove every marker, and change nothing else. " +
      'The story keeps its summary and evidence, so {"status":"done"} is enough. If the files are right as they stand, report "satisfied".',
    rivals.length > 0 &&
      `The other side:\n${bullets(rivals.map((rival) => `${describe(rival)}\n${rival.description.slice(0, 400)}`.trim()))}`,
    ...conflicts.map(({ path, hunks }) => (hunks ? `${path}:\n${block(hunks)}` : `${path}: see \`git status\`.`)),
    red.length > 0 &&
      "Ralph tried keeping both sides as they are, and the checks below failed. Mend their cause too, even if it lies outside the conflicts.",
    ...failureOutputs(red),
  );
}
