import { fallBackOnCheckpoint } from "./checkpoints.ts";
import type { EventOf, Outcome } from "./events.ts";
import { textHash } from "./hash.ts";
import { fault } from "./holds.ts";
import { remember } from "./memory.ts";
import { moveOn } from "./outcomes.ts";
import { planEnded } from "./planning.ts";
import type { Attempt, Change, Run, Spend } from "./run.ts";
import { runAttemptEnded } from "./run-attempts.ts";
import { asStory, changeById, isIn, workerOf } from "./stories.ts";
import { addStory, claim, mergedWith, skip, start } from "./story.ts";
import { noteRivals } from "./train.ts";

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
  unreviewed: "reported",
};

export function storiesClaimed(run: Run, { stories, worker }: EventOf<"storiesClaimed">): undefined {
  for (const change of stories.flatMap((id) => changeById(run, id) ?? [])) claim(change, worker);
}

export function briefOf(change: Change): string {
  return textHash(JSON.stringify([change.title, change.description, asStory(change)?.criteria]));
}

/** A hold does not refuse this: the worker may have begun before it heard of the hold. */
export function attemptStarted(run: Run, event: EventOf<"attemptStarted">): string | undefined {
  const { attempt: id, kind, worker, slot, hat, agent, at } = event;
  const job = run.leases.workers.find((lease) => lease.id === worker)?.job;
  const attempt = { id, kind, worker, job, slot, start: event.start, hat, agent, startedAt: at };
  if (event.story === undefined) {
    if (run.attempts.some((other) => other.kind === kind && other.endedAt === undefined))
      return `A ${kind} session is running already.`;
    run.attempts.push(attempt);
    return undefined;
  }
  const change = changeById(run, event.story);
  if (!change || !isIn(change, "pending", "finished") || (workerOf(change) ?? worker) !== worker)
    return `${event.story} is not free to start.`;
  change.attempts.push(attempt);
  // Begun before the worker heard of an edit: like one that the edit interrupts, it can only leave work behind.
  if (event.brief !== undefined && event.brief !== briefOf(change)) return undefined;
  if (kind === "resolve") noteRivals(run, change);
  start(change, worker);
  return undefined;
}

function running(run: Run, ids: { story?: string; attempt: string }): { change?: Change; attempt?: Attempt } {
  const change = ids.story === undefined ? undefined : changeById(run, ids.story);
  return {
    change,
    attempt: (change ?? run).attempts.find(({ id, endedAt }) => id === ids.attempt && endedAt === undefined),
  };
}

export function attemptSpent(run: Run, event: EventOf<"attemptSpent">): undefined {
  const { attempt } = running(run, event);
  if (attempt) takeSpend(attempt, event.spend);
}

/** A later figure takes the place of an estimate. */
function takeSpend(attempt: Attempt, spend: Spend): void {
  if (spend.usd !== undefined) delete attempt.estimated;
  Object.assign(attempt, spend);
}

export function attemptEnded(run: Run, event: Ended): string | undefined {
  const { change: own, attempt } = running(run, event);
  if (!attempt) return "That attempt is not running.";
  const { outcome, at } = event;
  const detail = "reason" in outcome ? outcome.reason : undefined;
  takeSpend(attempt, event.spend);
  Object.assign(attempt, {
    endedAt: at,
    outcome: RECORDED_AS[outcome.as],
    detail,
    commit: event.work?.commit,
  });
  // A fault of the machine's may have kept its files from being collected.
  if (outcome.as === "unusable" && !event.work) fallBackOnCheckpoint(run, own, attempt);
  delete attempt.checkpoint;
  remember(run, event.learnings ?? [], event.forgotten ?? []);
  if (outcome.as === "limited") rest(run, outcome, at);
  else if (outcome.as === "unusable") fault(run, outcome.reason, at);
  else if (outcome.as !== "interrupted") {
    run.leases.deaths = 0;
    run.usage.limitedTimes = 0;
  }
  const change = attempt.kind === "plan" ? planEnded(run, attempt, event) : own;
  // A plan holds the work that its session found.
  if (change || attempt.kind !== "plan") takeTasks(run, { ...event, story: change?.id });
  if (!change) return runAttemptEnded(run, attempt, event);
  if (outcome.as === "unneeded") change.attempts.pop();
  if (isIn(change, "running", "pending", "skipped", "marked")) keepWork(change, event);
  if (isIn(change, "running")) moveOn(run, change, attempt, event);
  return undefined;
}

function rest(run: Run, { reason, resetAt, relieved }: Outcome & { as: "limited" }, at: number): void {
  const { usage, holds } = run;
  if (relieved !== undefined) {
    usage.resting.push({ agent: relieved, until: resetAt ?? at + LONGEST_REST_MS });
    return;
  }
  if (holds.limited || holds.fault) return;
  const wait = Math.min(FIRST_REST_MS * 2 ** usage.limitedTimes++, LONGEST_REST_MS);
  if (usage.limitedTimes > MAX_RESTS)
    fault(run, `The agent is still rate limited, or its API still down, after ${MAX_RESTS} waits. ${reason}`, at);
  else {
    // An agent that was relieved earlier may be back first.
    const returns = usage.resting.map(({ until }) => until).filter((until) => until > at);
    holds.limited = {
      reason,
      until: Math.min(resetAt !== undefined && resetAt > at ? resetAt : at + wait, ...returns),
    };
  }
}

/** A task can wait only for stories that exist already, so tasks cannot form a cycle. */
function takeTasks(run: Run, { tasks = [], closedTasks = [], story: finder }: Ended): void {
  for (const { blockedBy, id, title, description = "", priority } of tasks) {
    if (changeById(run, id)) continue;
    if (run.stories.filter(({ origin }) => origin === "task").length >= run.settings.limits.tasks) {
      if (run.plan.warnings.length < MOST_WARNINGS)
        run.plan.warnings.push(`A task was not added, since limits.tasks is reached: ${title}`);
      continue;
    }
    const needs = [...new Set([finder, ...blockedBy])].flatMap((need) => changeById(run, need)?.id ?? []);
    addStory(run, "task", { id, title, description, priority, needs, dependsOn: needs });
  }
  for (const id of closedTasks) {
    const task = asStory(changeById(run, id));
    if (task?.origin === "task" && isIn(task, "pending")) skip(task, "an agent");
  }
}

/** No checkout holds an earlier attempt's patch, so a later one replaces it only for the files that both change. */
function withPatch(earlier: string, later: string): string {
  const files = [earlier, later].flatMap((patch) => patch.split(/^(?=diff --git )/m));
  return [...new Map(files.map((file) => [file.split("\n", 1)[0], file])).values()].join("");
}

/** What a story has handed in, with a further session's. */
export function withHandedIn(
  { evidence: known = [], changedChecks: declared = [] }: Change["result"],
  { evidence = [], changedChecks = [] }: Pick<Ended, "evidence" | "changedChecks">,
): Change["result"] {
  // Evidence can be replaced but not withdrawn, or a failing criterion could be dodged.
  const kept = known.filter(({ criterion }) => !evidence.some((given) => given.criterion === criterion));
  const byPath = new Map([...declared, ...changedChecks].map((each) => [each.path, each]));
  return {
    ...(evidence.length > 0 && { evidence: [...kept, ...evidence] }),
    ...(changedChecks.length > 0 && { changedChecks: [...byPath.values()] }),
  };
}

function keepWork(change: Change, ended: Ended): void {
  const { work, patch, screenshots, subject, pullTitle } = ended;
  const result = Object.assign(change.result, withHandedIn(change.result, ended));
  if (screenshots) result.screenshots = screenshots;
  if (subject) result.subject = subject;
  if (pullTitle) result.pullTitle = pullTitle;
  if (patch) result.patch = withPatch(result.patch ?? "", patch);
  if (!work) return;
  const merged = ended.merged && mergedWith(change, ended.merged);
  change.work = { start: work.start, commit: work.commit, isUnfinished: true, ...(merged && { merged }) };
  change.files = work.files;
}
