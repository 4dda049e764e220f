import { RESERVATION_MS } from "../../run/github-record.ts";
import { unless } from "../../store/http.ts";
import type { Ledger } from "../../store/ledger.ts";
import { type Hub, where } from "../client.ts";
import { findJob } from "../workflow.ts";

/** Notices the jobs that ended without giving their lease back, and those that were asked for and never began. */
export async function followJobs(hub: Hub, ledger: Ledger): Promise<void> {
  for (const { id, at, job } of ledger.run.leases.dispatches) {
    if (job) continue;
    const found = await findJob(hub, id);
    if (found) ledger.apply({ type: "dispatched", dispatch: id, ...found });
    else if (hub.now() - at >= RESERVATION_MS) ledger.apply({ type: "jobLost", job: id });
  }
  const { workers, dispatches } = ledger.run.leases;
  for (const job of new Set([...workers, ...dispatches].flatMap((each) => each.job ?? []))) {
    const reply = await unless([404], hub.octokit.actions.getWorkflowRun({ ...where(hub), run_id: Number(job) }));
    // A run that was dispatched a moment ago may not be readable yet.
    const isYoung = dispatches.some((each) => each.job === job && hub.now() - each.at < RESERVATION_MS);
    if (reply ? reply.data.status === "completed" : !isYoung) ledger.apply({ type: "jobLost", job });
  }
}
