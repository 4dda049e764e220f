import { draftStory } from "./draft.ts";
import type { EventOf, Outcome } from "./events.ts";
import { fault } from "./failures.ts";
import { textHash } from "./hash.ts";
import { remember } from "./memory.ts";
import { planEnded } from "./planning.ts";
import { moveOn } from "./progress.ts";
import type { Attempt, Run, RunStory } from "./run.ts";
import { runAttemptEnded } from "./run-attempts.ts";
import { addStory } from "./stories.ts";

type Ended = EventOf<"attemptEnded">;

const MOST_WARNINGS = 50;
const FIRST_REST_MS = 30_000;
const LONGEST_REST_MS = 60 * 60_000;
const MAX_RESTS = 12;

const RECORDED_AS: Record<Outcome["as"], Attempt["outcome"]> = {
  changed: "changed",
  satisfied: "satisfied",
  handed: "handed",
  reported: "reported",
  overflow: "failed",
  asked: "asked",
  blocked: "blocked",
  failed: "failed",
  interrupted: "interrupted",
  unneeded: "interrupted",
  unusable: "interrupted",
  limited: "interrupted",
  linked: "reported",
  planned: "reported",
  reviewed: "reported",
};

export function storiesClaimed(run: Run, { stories, worker }: EventOf<"storiesClaimed">): undefined {
  for (const id of stories) {
    const story = draftStory(run, id);
    if (story?.state === "pending") story.claim ??= worker;
  }
}

export function briefOf({ title, description, criteria }: RunStory): string {
  return textHash(JSON.stringify([title, description, criteria]));
}

/** A hold does not refuse this: the worker may have begun before it heard of the hold. */
export function attemptStarted(run: Run, event: EventOf<"attemptStarted">): string | undefined {
  const { attempt: id, kind, worker, slot, start, hat, agent, at } = event;
  const job = run.workers.find((lease) => lease.id === worker)?.job;
  const attempt = { id, kind, worker, job, slot, start, hat, agent, startedAt: at };
  if (event.story === undefined) {
    if (run.attempts.some((other) => other.kind === kind && other.endedAt === undefined))
      return `A ${kind} session is running already.`;
    run.attempts.push(attempt);
    return undefined;
  }
  const story = draftStory(run, event.story);
  const isFree =
    story && (story.state === "pending" || story.state === "finished") && (story.claim ?? worker) === worker;
  if (!isFree) return `${event.story} is not free to start.`;
  story.attempts.push(attempt);
  // Begun before the worker heard of an edit: like one that the edit interrupts, it can only leave work behind.
  if (event.brief !== undefined && event.brief !== briefOf(story)) return undefined;
  story.state = "running";
  story.claim = worker;
  return undefined;
}

function running(run: Run, ids: { story?: string; attempt: string }): { story?: RunStory; attempt?: Attempt } {
  const story = ids.story === undefined ? undefined : draftStory(run, ids.story);
  return {
    story,
    attempt: (story ?? run).attempts.find(({ id, endedAt }) => id === ids.attempt && endedAt === undefined),
  };
}

export function attemptSpent(run: Run, event: EventOf<"attemptSpent">): undefined {
  Object.assign(running(run, event).attempt ?? {}, event.spend);
}

export function attemptEnded(run: Run, event: Ended): string | undefined {
  const { story: own, attempt } = running(run, event);
  if (!attempt) return "That attempt is not running.";
  const { outcome, at } = event;
  const detail = "reason" in outcome ? outcome.reason : undefined;
  Object.assign(attempt, event.spend, {
    endedAt: at,
    outcome: RECORDED_AS[outcome.as],
    detail,
    commit: event.work?.commit,
  });
  remember(run, event.learnings ?? [], event.forgotten ?? []);
  if (outcome.as === "limited") rest(run, outcome, at);
  else if (outcome.as === "unusable") fault(run, outcome.reason, at);
  else if (outcome.as !== "interrupted") Object.assign(run, { deaths: 0, limitedTimes: 0 });
  const story = attempt.kind === "plan" ? planEnded(run, attempt, event) : own;
  // A plan holds the work that its session found.
  if (story || attempt.kind !== "plan") takeTasks(run, { ...event, story: story?.id });
  if (!story) return runAttemptEnded(run, attempt, event);
  if (outcome.as === "unneeded") story.attempts.pop();
  const isCurrent = story.state === "running";
  if (isCurrent || story.state === "pending" || story.state === "skipped") keepWork(story, event);
  if (isCurrent) moveOn(run, story, attempt, event);
  return undefined;
}

function rest(run: Run, { reason, resetAt, relieved }: Outcome & { as: "limited" }, at: number): void {
  if (relieved !== undefined) {
    run.resting.push({ agent: relieved, until: resetAt ?? at + LONGEST_REST_MS });
    return;
  }
  if (run.hold) return;
  const wait = Math.min(FIRST_REST_MS * 2 ** run.limitedTimes++, LONGEST_REST_MS);
  if (run.limitedTimes > MAX_RESTS)
    fault(run, `The agent is still rate limited after ${MAX_RESTS} waits. ${reason}`, at);
  else {
    // An agent that was relieved earlier may be back first.
    const returns = run.resting.map(({ until }) => until).filter((until) => until > at);
    const until = Math.min(resetAt !== undefined && resetAt > at ? resetAt : at + wait, ...returns);
    run.hold = { kind: "limited", reason, until };
  }
}

/** A task can wait only for stories that exist already, so tasks cannot form a cycle. */
function takeTasks(run: Run, { tasks = [], closedTasks = [], story: finder }: Ended): void {
  for (const { blockedBy, id, title, description = "", priority } of tasks) {
    if (draftStory(run, id)) continue;
    if (run.stories.filter(({ origin }) => origin === "task").length >= run.settings.limits.tasks) {
      if (run.plan.warnings.length < MOST_WARNINGS)
        run.plan.warnings.push(`A task was not added, since limits.tasks is reached: ${title}`);
      continue;
    }
    const needs = [...new Set([finder, ...blockedBy])].flatMap((need) => draftStory(run, need)?.id ?? []);
    addStory(run, "task", { id, title, description, priority, needs, dependsOn: needs });
  }
  for (const id of closedTasks) {
    const task = draftStory(run, id);
    if (task?.origin === "task" && task.state === "pending")
      Object.assign(task, { state: "skipped", settledBy: "an agent" });
  }
}

/** No checkout holds an earlier attempt's patch, so a later one replaces it only for the files that both change. */
function withPatch(earlier: string, later: string): string {
  const files = [earlier, later].flatMap((patch) => patch.split(/^(?=diff --git )/m));
  return [...new Map(files.map((file) => [file.split("\n", 1)[0], file])).values()].join("");
}

function keepWork(story: RunStory, { work, patch, evidence = [], screenshots, subject, pullTitle }: Ended): void {
  // Evidence can be replaced but not withdrawn, or a failing criterion could be dodged.
  const kept =
    story.evidence?.filter(({ criterion }) => !evidence.some((given) => given.criterion === criterion)) ?? [];
  if (evidence.length > 0) story.evidence = [...kept, ...evidence];
  if (screenshots) story.screenshots = screenshots;
  if (subject) story.subject = subject;
  if (pullTitle) story.pullTitle = pullTitle;
  if (patch) story.patch = withPatch(story.patch ?? "", patch);
  if (!work) return;
  story.work = { start: work.start, commit: work.commit };
  story.files = work.files;
  story.unclaimed = true;
}
