import { RunArchived, SaveRefused } from "../store/store.ts";

/** Does `task` for every item, and only then throws the first failure. */
export async function despiteFailures<Item>(
  items: readonly Item[],
  task: (item: Item) => Promise<unknown>,
): Promise<void> {
  const failures: unknown[] = [];
  for (const item of items) {
    await task(item)
      .catch(unlessRefused)
      .catch((error) => failures.push(error));
  }
  if (failures.length > 0) throw failures[0];
}

/** A refused save is no crash: either people have been told why, or another event has just archived the run. */
export function unlessRefused(error: unknown): void {
  if (!(error instanceof SaveRefused)) throw error;
}

/** A refusal that a person must lift. */
export function isBarred(error: unknown): error is SaveRefused {
  return error instanceof SaveRefused && !(error instanceof RunArchived);
}
