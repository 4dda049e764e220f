import { boardOf } from "./board.ts";
import { fallBackOnCheckpoint } from "./checkpoints.ts";
import type { EventOf } from "./events.ts";
import { forgetReservations } from "./github-record.ts";
import { isHalted, isHeld } from "./holds.ts";
import { notify } from "./notices.ts";
import type { Lease, Run } from "./run.ts";
import { hasDueWork, startableTasks } from "./schedule.ts";
import { changesOf, workerOf } from "./stories.ts";
import { unclaim } from "./story.ts";

/** A worker that has not been heard from for this long is taken for dead. */
export const LEASE_MS = 10 * 60_000;
export const RENEWAL_MS = 3 * 60_000;
/** A rate limit that lifts sooner is waited out; after a longer one, a new job is cheaper. */
export const WORTH_WAITING_MS = 10 * 60_000;
/** A job may queue for a runner; one that GitHub says is over is noticed sooner. */
const DISPATCH_MS = 60 * 60_000;
const MAX_DEATHS = 3;
/** A dispatch whose writer died before sending it says little about the job, but must not repeat for ever. */
const UNSENT_SHARE = 0.25;
const USUAL_SLOTS = 4;

/** A job that found only stories that others have claimed would leave at once, and be asked for again. */
export function hasWorkForNewcomer(run: Run): boolean {
  if (run.leases.workers.length === 0) return hasDueWork(run);
  return (
    run.leases.workers.length < run.settings.workers &&
    startableTasks(run).some(({ change }) => !change || !workerOf(change))
  );
}

/** How many more jobs the run could keep busy. */
export function missingWorkers(run: Run): number {
  if (run.holds.fault || (isHeld(run) && run.leases.deaths >= MAX_DEATHS) || !hasWorkForNewcomer(run)) return 0;
  const slots = run.leases.workers[0]?.slots ?? run.settings.parallel ?? USUAL_SLOTS;
  const load = startableTasks(run).length + boardOf(run).running.length;
  const wanted = Math.min(run.settings.workers, Math.max(1, Math.ceil(load / slots)));
  return Math.max(0, wanted - run.leases.workers.length - run.leases.dispatches.length);
}

export function dispatched(
  run: Run,
  before: Run,
  { dispatch: id, job, url, at }: EventOf<"dispatched">,
): string | undefined {
  const known = run.leases.dispatches.find((dispatch) => dispatch.id === id);
  if (job !== undefined) {
    if (known) Object.assign(known, { job, url });
    return undefined;
  }
  if (known || missingWorkers(before) === 0) return "No more workers are wanted.";
  run.leases.dispatches.push({ id, at });
  return undefined;
}

export function workerJoined(run: Run, { lease, dispatch, at }: EventOf<"workerJoined">): string | undefined {
  expireWorkers(run, at);
  // A worker looks at the branch whenever it loads the run.
  delete run.train.isPushed;
  const asked = run.leases.dispatches.length;
  run.leases.dispatches = run.leases.dispatches.filter(({ id, job }) => id !== dispatch && job !== lease.job);
  if (run.leases.workers.length < run.settings.workers)
    run.leases.workers.push({ ...lease, since: at, deadline: at + LEASE_MS });
  // A surplus job still strikes out its dispatch, so that nobody waits for it.
  else if (run.leases.dispatches.length === asked) return "The run has all the workers that it may have.";
  return undefined;
}

export function leaseRenewed(run: Run, { worker, at }: EventOf<"leaseRenewed">): undefined {
  for (const lease of run.leases.workers) if (lease.id === worker) lease.deadline = at + LEASE_MS;
}

/** `before` is the Run as it stands, undrafted. */
export function workerLeft(run: Run, before: Run, event: EventOf<"workerLeft">): string | undefined {
  const { worker, forced, cutShort, at } = event;
  if (!forced && before.leases.workers.length === 1 && hasDueWork(before)) return "There is still work to do.";
  release(run, worker, at);
  if (cutShort !== undefined) countDeath(run, at, 1, cutShort);
  return undefined;
}

export function jobLost(run: Run, { job, reason, at }: EventOf<"jobLost">): undefined {
  const leases = run.leases.workers.filter((lease) => lease.job === job);
  const waiting = run.leases.dispatches.filter((dispatch) => dispatch.job !== job && dispatch.id !== job);
  const wasNeverSent = reason === undefined && run.leases.dispatches.some(({ id, job: named }) => id === job && !named);
  forgetReservations(run, job);
  if (leases.length === 0 && waiting.length === run.leases.dispatches.length) return;
  run.leases.dispatches = waiting;
  for (const lease of leases) release(run, lease.id, lastSignOfLife(run, lease, at));
  countDeath(run, at, wasNeverSent ? UNSENT_SHARE : 1, reason);
}

/** A death may be noticed days later. The worker cannot have lived long past the renewal that it missed. */
function lastSignOfLife(run: Run, { id, deadline }: Lease, noticedAt: number): number {
  const attempts = [run, ...changesOf(run)].flatMap((owner) => owner.attempts).filter(({ worker }) => worker === id);
  const times = attempts.map(({ startedAt, endedAt = startedAt }) => endedAt);
  return Math.min(
    noticedAt,
    times.reduce((latest, time) => Math.max(latest, time), deadline - LEASE_MS + RENEWAL_MS),
  );
}

export function expireWorkers(run: Run, at: number): void {
  // By lease, not by job: a job that is run again keeps its id.
  for (const lease of run.leases.workers.filter(({ deadline }) => deadline <= at)) {
    release(run, lease.id, lastSignOfLife(run, lease, at));
    if (!run.leases.workers.some(({ job }) => job === lease.job)) forgetReservations(run, lease.job);
    countDeath(run, at, 1);
  }
  for (const { id } of run.leases.dispatches.filter((each) => each.at + DISPATCH_MS <= at))
    jobLost(run, { type: "jobLost", job: id, at });
}

function countDeath(run: Run, at: number, share: number, cause = "Its log gives the cause."): void {
  if (run.finishedAt !== undefined) return;
  run.leases.deaths += share;
  if (run.leases.deaths < MAX_DEATHS) return;
  // The gates go on during a pause, so a job can keep dying then too.
  if (isHalted(run) || run.holds.fault) return;
  const reason = `The job ended ${MAX_DEATHS} times in a row without finishing any work. ${cause}`;
  run.holds.fault = { reason };
  notify(run, at, { kind: "BLOCKED", text: reason });
}

function release(run: Run, worker: string, at: number): void {
  const ms = Math.max(0, at - (run.leases.workers.find(({ id }) => id === worker)?.since ?? at));
  run.usage.runner = { ms: run.usage.runner.ms + ms, minutes: run.usage.runner.minutes + Math.ceil(ms / 60_000) };
  run.leases.workers = run.leases.workers.filter(({ id }) => id !== worker);
  run.train.checks = run.train.checks.filter((check) => check.worker !== worker);
  for (const change of [undefined, ...changesOf(run)]) {
    for (const attempt of (change ?? run).attempts) {
      if (attempt.worker !== worker || attempt.endedAt !== undefined) continue;
      Object.assign(attempt, { endedAt: at, outcome: "interrupted" });
      fallBackOnCheckpoint(run, change, attempt);
    }
  }
  changesOf(run)
    .filter((change) => workerOf(change) === worker)
    .forEach(unclaim);
}

/** The next time at which a `timePassed` event would change something. */
export function nextExpiry(run: Run): number | undefined {
  const times = [
    run.holds.limited?.until,
    ...run.usage.resting.map(({ until }) => until),
    ...run.questions.map((question) => (question.answer || question.withdrawn ? undefined : question.deadline)),
    ...run.leases.workers.map(({ deadline }) => deadline),
    ...run.leases.dispatches.map(({ at }) => at + DISPATCH_MS),
  ].filter((time) => time !== undefined);
  return times.length > 0 ? Math.min(...times) : undefined;
}
