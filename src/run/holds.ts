import { notify } from "./notices.ts";
import type { Holds, Run } from "./run.ts";

export interface Hold {
  kind: keyof Holds;
  reason: string;
  until?: number;
}

/** The one that says most about the run comes first. */
const KINDS: readonly Hold["kind"][] = ["stopped", "fault", "budget", "paused", "limited"];

export function holdsOf({ holds }: Run): Hold[] {
  return KINDS.flatMap((kind) => {
    const hold = holds[kind];
    return hold ? { kind, ...hold } : [];
  });
}

/** No attempt starts. */
export function isHeld({ holds }: Run): boolean {
  return KINDS.some((kind) => holds[kind]);
}

/** Nothing runs, not even the train. */
export function isHalted(run: Run): boolean {
  return run.closed !== undefined || run.holds.stopped !== undefined;
}

/** When the run goes on by itself, if a rate limit is all that holds it. */
export function resumesAt(run: Run): number | undefined {
  return holdsOf(run)[0]?.until;
}

/** Nothing can go on until a person has dealt with `reason`. */
export function fault(run: Run, reason: string, at: number, holdsBranch?: boolean): undefined {
  const before = run.holds.fault;
  if (before?.reason !== reason) notify(run, at, { kind: "ERROR", text: reason });
  run.holds.fault = { reason, holdsBranch: holdsBranch || before?.holdsBranch };
}

/** Gives what had given up another chance. */
export function liftFault(run: Run): void {
  delete run.holds.fault;
  if (run.planning) run.planning.failures = 0;
  run.leases.deaths = 0;
  run.usage.limitedTimes = 0;
  // The machine may have been at fault, so a red base is looked at again.
  if (run.train.verdict?.results.some(({ ok }) => !ok)) delete run.train.verdict;
}

/** Lifts the holds that a person's word is enough for. */
export function liftHolds(run: Run): void {
  delete run.holds.stopped;
  delete run.holds.paused;
  liftFault(run);
}
