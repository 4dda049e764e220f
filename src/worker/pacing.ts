import type { Run } from "../run/run.ts";
import { SAVES_TIMED } from "../store/ledger.ts";

/**
 * The earliest time for a worker's next save, given every writer's latest ones. A run makes at most six saves in five
 * times `saveMs`. Saves that nobody waits for use a worker's share of that only, and leave room for those that are urgent.
 */
export function nextSaveAt(
  { ledger: { savedAt }, leases: { workers } }: Run,
  ownAt: number,
  saveMs: number,
  isUrgent: boolean,
): number {
  const roomAt = (savedAt.at(-SAVES_TIMED) ?? 0) + (SAVES_TIMED - 1) * saveMs;
  if (isUrgent) return roomAt;
  return Math.max(roomAt, ownAt + (2 * Math.max(1, workers.length) - 1) * saveMs);
}
