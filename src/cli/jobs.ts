import type { Run } from "../run/run.ts";
import type { Ledger } from "../store/ledger.ts";
import { BadInput } from "./output.ts";

/** Whether another process works as this job. A local worker's job is its process id. */
export function isRunning(job: string): boolean {
  try {
    return Number(job) !== process.pid && process.kill(Number(job), 0);
  } catch {
    return false;
  }
}

export function runningJob(run: Run): string | undefined {
  return run.leases.workers.find(({ job }) => isRunning(job))?.job;
}

export function forgetDeadJobs(ledger: Pick<Ledger, "run" | "apply">): void {
  for (const { job } of ledger.run.leases.workers) if (!isRunning(job)) ledger.apply({ type: "jobLost", job });
}

export function refuseIfGoing(run: Run): void {
  const job = runningJob(run);
  if (job) throw new BadInput(`This run is already going, in process ${job}. Follow it with "ralph status".`);
}
