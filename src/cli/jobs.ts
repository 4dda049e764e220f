import type { Run } from "../run/run.ts";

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
