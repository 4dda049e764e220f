import { boardOf } from "./board.ts";
import { ranked } from "./ranking.ts";
import type { Change, Run } from "./run.ts";
import { startableTasks } from "./schedule.ts";
import { changesOf, dependantsOf, isIn, isSettled, workerOf } from "./stories.ts";

/**
 * What one of several workers should claim: enough to fill its free slots, and one successor
 * for each story that it is running, so that the next start need not wait for a push.
 */
export function storiesToClaim(run: Run, worker: string, freeSlots: number): string[] {
  const ready = ranked(run, startableTasks(run)).flatMap(({ change }) => change ?? []);
  const isFree = (change: Change) => workerOf(change) === undefined;
  const isMine = (change: Change) => workerOf(change) === worker;
  const now = ready.filter(isFree).slice(0, Math.max(0, freeSlots - ready.filter(isMine).length));
  if (now.length === 0) return [];
  const mine = new Set([...now, ...boardOf(run).running.filter(isMine)]);
  const open = changesOf(run).filter((change) => !isSettled(change) && !isIn(change, "queued"));
  const others = new Set(open.filter((change) => !mine.has(change)).map(({ id }) => id));
  const dependants = dependantsOf(open);
  const isNext = (change: Change) => isIn(change, "pending") && !change.needs.some((id) => others.has(id));
  const ahead = [...mine].flatMap(({ id }) => dependants.get(id)?.find(isNext) ?? []);
  return [...new Set([...now, ...ahead])].filter(isFree).map(({ id }) => id);
}
