// Without the App, what only an open run needs is in two workflows that cost nothing while they are disabled.
// Any job enables both before it writes. Only a sweep that found nothing to do disables them.
import { RESERVATION_MS } from "../run/github-record.ts";
import { nextExpiry } from "../run/leases.ts";
import type { Run } from "../run/run.ts";
import { unless } from "../store/http.ts";
import { gitHubStore } from "../store/open.ts";
import { type Hub, where } from "./client.ts";
import { replyOnce } from "./comments.ts";
import { despiteFailures } from "./failures.ts";
import { pullOf } from "./places.ts";
import { sweep } from "./sweep.ts";
import { defaultBranch, SWEEP_FILE, WATCH_FILE, WORKFLOW_FILE } from "./workflow.ts";

/** No event tells of another service's CI, or of a workflow that Ralph ran again. */
const CI_MS = 2 * 60 * 60_000;

/**
 * Does a job's task so that a sweep follows if it writes or fails, even when the job is killed halfway.
 * Gives whether one will. If that cannot be arranged, it says so on `thread`.
 */
export async function watched(hub: Hub, thread: number | undefined, task: (hub: Hub) => Promise<unknown>) {
  let first: Promise<void> | undefined;
  function askForSweep(): Promise<void> {
    first ??= enableBoth(hub).catch(() => {});
    return first;
  }
  async function beforeWrite({ method, url, query }: { method: string; url: string; query?: unknown }): Promise<void> {
    const isRead = url.endsWith("/graphql") ? !/^\s*mutation/.test(String(query)) : method === "GET";
    if (!isRead && !url.endsWith("/enable")) await askForSweep();
  }
  let hasFailed = true;
  hub.octokit.hook.before("request", beforeWrite);
  try {
    await task({ ...hub, askForSweep });
    hasFailed = false;
  } finally {
    hub.octokit.hook.remove("request", beforeWrite);
    // Again, since the first may have been lost, or undone by a sweep that was ending.
    if (first || hasFailed) await enableBoth(hub).catch((error) => tellUnwatched(hub, thread, error));
  }
  return first !== undefined;
}

/** The scheduled job `own`: sweeps, and then disables what no run needs. */
export async function sweepAndRest(hub: Hub, own: string): Promise<void> {
  const known = new Set((await jobsOf(hub, own)).filter(({ isOver }) => isOver).map(({ key }) => key));
  const hasCompany = async () => (await jobsOf(hub, own)).some(({ key }) => !known.has(key));
  if (await watched(hub, undefined, sweep)) return;
  const needs = await needsOf(hub);
  if (await hasCompany()) return;
  let isAlone = false;
  try {
    // The sweep goes last, so that it comes back after a failure.
    await setEnabled(hub, WATCH_FILE, needs.pushes);
    await setEnabled(hub, SWEEP_FILE, needs.sweeps);
    // A job may have begun, enabled them and ended since the last look.
    isAlone = !(await hasCompany());
  } finally {
    if (!isAlone) await enableBoth(hub);
  }
}

async function needsOf(hub: Hub): Promise<{ sweeps: boolean; pushes: boolean }> {
  const store = gitHubStore(hub);
  const runs: Run[] = [];
  for (const id of await store.list()) {
    const stored = await store.load(id);
    if (stored) runs.push(stored.run);
  }
  const branch = await defaultBranch(hub);
  const followsBase = (run: Run) => pullOf(run) !== undefined || run.source.files.length > 0;
  return {
    // Only the default branch's pushes start a job.
    sweeps: runs.some((run) => waitsForTime(run, hub.now()) || (followsBase(run) && run.base.branch !== branch)),
    pushes: runs.some(followsBase),
  };
}

/** Whether anything but a person can change the run: a job, a deadline, a rate limit, CI or an unkept reservation. */
function waitsForTime(run: Run, now: number): boolean {
  const quietMs = pullOf(run) === undefined ? RESERVATION_MS : CI_MS;
  return run.closed !== undefined || nextExpiry(run) !== undefined || now - run.ledger.updatedAt < quietMs;
}

/** The main workflow's recent runs that have done something. One that is queued will enable what it needs. */
async function jobsOf(hub: Hub, own: string): Promise<{ key: string; isOver: boolean }[]> {
  const query = { ...where(hub), workflow_id: WORKFLOW_FILE, per_page: 100 };
  const runs = (await unless([404], hub.octokit.actions.listWorkflowRuns(query)))?.data.workflow_runs ?? [];
  return runs
    .filter(({ id, conclusion }) => String(id) !== own && conclusion !== "skipped")
    .filter(({ status }) => status === "in_progress" || status === "completed")
    .map(({ id, run_attempt, status }) => ({ key: `${id}.${run_attempt}`, isOver: status === "completed" }));
}

/** A repository may lack both files: the workflow of 0.1.0 has their triggers itself. */
function enableBoth(hub: Hub): Promise<void> {
  return despiteFailures([SWEEP_FILE, WATCH_FILE], (workflow_id) =>
    unless([404], hub.octokit.actions.enableWorkflow({ ...where(hub), workflow_id })),
  );
}

async function setEnabled(hub: Hub, workflow_id: string, isWanted: boolean): Promise<void> {
  const { actions } = hub.octokit;
  const workflow = { ...where(hub), workflow_id };
  const state = (await unless([404], actions.getWorkflow(workflow)))?.data.state ?? "deleted";
  if (state === "deleted" || (state === "active") === isWanted) return;
  // GitHub refuses to disable twice, as after a lost reply.
  await (isWanted ? actions.enableWorkflow(workflow) : unless([403], actions.disableWorkflow(workflow)));
}

async function tellUnwatched(hub: Hub, thread: number | undefined, cause: Error): Promise<never> {
  const text = `Ralph could not enable \`${SWEEP_FILE}\` and \`${WATCH_FILE}\`, so it may miss a deadline, the end of a rate limit or a conflict. Enable them in the repository's Actions tab, or comment \`/ralph status\` to have it try again.`;
  if (thread) await replyOnce(hub, thread, `unwatched:${new Date(hub.now()).toISOString().slice(0, 10)}`, text);
  throw new Error(`${text} GitHub said: ${cause.message}`, { cause });
}
