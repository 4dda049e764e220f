import { setTimeout as sleep } from "node:timers/promises";
import { SaveRefused } from "./store.ts";

/**
 * Starts the name of every ref that holds state. No run's id starts with an underscore, so these stay apart from
 * `refs/ralph/<run>/`, which is cleared as a run's commits fall out of use.
 */
export const STORAGE_PREFIX = "refs/ralph/_";
export const STATE_PREFIX = `${STORAGE_PREFIX}state/`;
export const ARCHIVE_REF = `${STORAGE_PREFIX}archive`;

/** A ref that a racing writer has locked is declined too, so one refusal proves nothing. */
export const DECLINES_TOLERATED = 3;

export function stateRef(id: string): string {
  return STATE_PREFIX + id;
}

/** The commits of the refs that start with `prefix`, by the rest of their names. */
export function under(prefix: string, refs: ReadonlyMap<string, string>): Map<string, string> {
  return new Map(
    [...refs].flatMap(([ref, commit]) => (ref.startsWith(prefix) ? [[ref.slice(prefix.length), commit]] : [])),
  );
}

/** Without `before` the ref must not exist, and without `after` it is deleted. */
export interface RefChange {
  ref: string;
  before?: string;
  after?: string;
}

/**
 * Whether the changes were made; they were not when another writer came first. `attempt` makes all of them or none, and
 * gives the words of a refusal. Those do not tell a lost race from a rule, so the refs are read again.
 */
export async function swap(
  changes: readonly RefChange[],
  attempt: () => Promise<string | undefined>,
  tipOf: (ref: string) => Promise<string | undefined>,
): Promise<boolean> {
  for (let declines = 1; ; declines++) {
    const refusal = await attempt().catch((error: Error) => error);
    if (refusal === undefined) return true;
    const tips = await Promise.all(changes.map(({ ref }) => tipOf(ref)));
    if (changes.every(({ after }, index) => tips[index] === after)) return true;
    if (changes.some(({ before }, index) => tips[index] !== before)) return false;
    if (refusal instanceof Error) throw refusal;
    if (declines === DECLINES_TOLERATED)
      throw new SaveRefused(
        `Ralph may not write ${changes.map(({ ref }) => `\`${ref}\``).join(" and ")}.\n\n${refusal}`,
      );
    await sleep(100 * declines);
  }
}
