import type { Hub } from "../github/client.ts";
import { conclude, openRun } from "../github/runs.ts";
import type { Run } from "../run/run.ts";
import { input, type Job } from "./job.ts";

export interface Fault {
  reason: string;
  /** Another job may fare better, so this counts as the job's death and holds nothing. */
  mayPass?: boolean;
}

/** Holds the run and tells its issue why. It goes by REST, as git may be what failed. */
export async function reportFault(
  hub: Hub,
  job: Job,
  id: string,
  { reason, mayPass }: Fault,
): Promise<Run | undefined> {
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
