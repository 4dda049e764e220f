import { setFailed, setOutput, summary } from "@actions/core";
import type { Hub } from "../github/client.ts";
import { replyOnce } from "../github/comments.ts";
import { linksOf, pullOf } from "../github/places.ts";
import { conclude, openRun } from "../github/runs.ts";
import { startRun } from "../github/start.ts";
import { refusalComment } from "../report/notices.ts";
import { stateTitle } from "../report/state.ts";
import { statusComment } from "../report/status-comment.ts";
import { logText } from "../report/text.ts";
import type { Run } from "../run/run.ts";
import { statusOf } from "../run/status.ts";
import { redact } from "../secrets/redact.ts";
import { appAccess, jobAccess } from "./access.ts";
import { NoToken } from "./exchange.ts";
import { input, type Job } from "./job.ts";
import { jobLog } from "./journal.ts";
import { namedIssue, readRequest } from "./request.ts";
import { serve } from "./serve.ts";

interface Fault {
  reason: string;
  /** Another job may fare better, so this counts as the job's death and holds nothing. */
  mayPass?: boolean;
}

/** A `workflow_dispatch` job: starts a run if a person asked for one, then works. Whatever goes wrong reaches the issue. */
export async function runDispatched(job: Job, signal: AbortSignal): Promise<void> {
  const own = jobAccess(job);
  let access = own;
  let id = input("run");

  async function giveUp(reason: string, mayPass?: boolean): Promise<void> {
    setFailed(logText(reason));
    const tell = (hub: Hub) => tellIssue(hub, job, id, { reason, mayPass });
    // The App may be what failed, and the job's own token can still say so.
    await tell(access.hub).catch((error) => (access === own ? Promise.reject(error) : tell(own.hub)));
  }

  try {
    if (job.appUrl) access = await appAccess(job, job.appUrl);
    if (!id) {
      const request = readRequest(job.actor);
      if ("error" in request) return await giveUp(request.error);
      const started = await startRun(access.hub, request);
      if ("error" in started) return setFailed(logText(started.error));
      id = started.id;
    }
    const served = await Promise.race([serve(job, access, id, signal), strayError()]);
    if ("error" in served) return await giveUp(served.error);
    await showOutcome(access.hub, served.run);
  } catch (error) {
    if (error instanceof NoToken) return giveUp(error.message, error.mayPass);
    const { message, stack = "" } = error instanceof Error ? error : new Error(String(error));
    jobLog.note(stack);
    const said = redact(message, [...own.secrets, ...access.secrets]);
    await giveUp(`The job failed: ${said}\n\nIts log has the details: ${job.url}`, true);
  }
}

/** Rejects with an error that nothing catches, which would otherwise end the job without a word on the issue. */
function strayError(): Promise<never> {
  return new Promise((_, reject) => process.once("uncaughtException", reject));
}

async function tellIssue(hub: Hub, job: Job, id: string | undefined, fault: Fault): Promise<void> {
  const run = id ? await reportFault(hub, job, id, fault) : undefined;
  if (run) return showOutcome(hub, run);
  const issue = namedIssue();
  if (issue) await replyOnce(hub, issue, `job-${job.id}`, refusalComment(fault.reason));
}

/** Holds the run and tells its issue why. It goes by REST, as git may be what failed. */
async function reportFault(hub: Hub, job: Job, id: string, { reason, mayPass }: Fault): Promise<Run | undefined> {
  const ledger = await openRun(hub, id);
  if (!ledger) return undefined;
  const { workers, dispatches } = ledger.run.leases;
  const isExpected = [...workers, ...dispatches].some((each) => each.job === job.id || each.id === input("dispatch"));
  if (!mayPass || !isExpected) ledger.apply({ type: "faulted", reason });
  // Otherwise a resumed run would wait for this job, by its id or by its dispatch's.
  for (const name of [job.id, input("dispatch")]) if (name) ledger.apply({ type: "jobLost", job: name, reason });
  await conclude(hub, ledger);
  return ledger.saved;
}

/** Gives the job its outputs and summary. Waiting for a person is no failure; being stuck is. */
async function showOutcome(hub: Hub, run: Run): Promise<void> {
  const status = statusOf(run);
  const outputs = { run: run.id, status, branch: run.branch, "pull-request": pullOf(run) };
  for (const [name, value] of Object.entries(outputs)) setOutput(name, value);
  await summary.addRaw(statusComment(run, linksOf(hub, run)), true).write();
  if (status === "blocked" || status === "failed") setFailed(`${stateTitle(run)}. The job's summary says why.`);
  else jobLog.note(`${stateTitle(run)}.`);
}
