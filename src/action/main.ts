import { readFile } from "node:fs/promises";
import { setFailed } from "@actions/core";
import { runEventJob } from "../github/event-job.ts";
import { watched } from "../github/watch.ts";
import { logText } from "../report/text.ts";
import { jobAccess } from "./access.ts";
import { runDispatched } from "./dispatched.ts";
import { input, type Job, readJob } from "./job.ts";
import { jobLog } from "./journal.ts";
import { namedIssue } from "./request.ts";

async function record(job: Job): Promise<void> {
  if (job.appUrl) return jobLog.note("The Ralph App handles this event.");
  const { hub } = jobAccess(job);
  const { name, path } = job.event;
  await runEventJob(hub, job.id, { name, payload: JSON.parse(await readFile(path, "utf8")) });
}

async function work(job: Job, signal: AbortSignal): Promise<void> {
  if (job.appUrl) return runDispatched(job, signal);
  await watched(jobAccess(job).hub, namedIssue(), async (hub) => {
    await hub.askForSweep?.();
    await runDispatched(job, signal);
  });
}

/** A cancel sends SIGINT, then SIGTERM, and kills after ten seconds: time enough to save the work. */
function cancellation(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => controller.abort());
  return controller.signal;
}

try {
  const job = readJob(process.env);
  const isWorker = job.event.name === "workflow_dispatch" && !input("worker-result");
  await (isWorker ? work(job, cancellation()) : record(job));
} catch (error) {
  setFailed(logText(String(error)));
}
// After a crash, whatever is still running must not keep the job alive.
process.exit();
