import { gitHubStore } from "../store/open.ts";
import type { Hub } from "./client.ts";
import { despiteFailures } from "./failures.ts";
import { followJobs } from "./follow/jobs.ts";
import { handleEvent } from "./handle.ts";
import type { Payload } from "./payloads.ts";
import { conclude, openRun } from "./runs.ts";
import { sweepAndRest, watched } from "./watch.ts";

/** Without the App, a job does what the App would: it records the event and asks for a worker. `id` is its workflow run. */
export async function runEventJob(hub: Hub, id: string, event: { name: string; payload: unknown }): Promise<void> {
  if (event.name === "schedule") return sweepAndRest(hub, id);
  const { issue, pull_request } = event.payload as Payload;
  await watched(hub, (issue ?? pull_request)?.number, (watching) =>
    event.name === "workflow_dispatch" ? replaceWorker(watching, id) : handleEvent(watching, event),
  );
}

/** The worker of this same workflow run has died. GitHub sends no `workflow_run` for one that a job's token started. */
async function replaceWorker(hub: Hub, job: string): Promise<void> {
  await despiteFailures(await gitHubStore(hub).list(), async (id) => {
    const ledger = await openRun(hub, id);
    if (!ledger) return;
    await followJobs(hub, ledger);
    ledger.apply({ type: "jobLost", job });
    if (ledger.dirty) await conclude(hub, ledger);
  });
}
