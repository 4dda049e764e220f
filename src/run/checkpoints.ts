import type { EventOf } from "./events.ts";
import type { Attempt, Change, Checkpoint, Run } from "./run.ts";
import { changeById, isIn } from "./stories.ts";

/** In the exchange folder: what a seat is to describe, and its description. */
export const ORDER_FILE = "checkpoint-order.json";
export const DESCRIPTION_FILE = "checkpoint.json";

export interface Order {
  /** The tree that the session began with. */
  base: string;
  /** Files and folders that the agent's adapter has moved away or put in. */
  setAside: string[];
  /** Files from setup that no ignore rule covers. They count only when written after `since`. */
  strays: readonly string[];
  since: number;
  largestFile: number;
}

/** `patch` is in base64. */
export type Description = { patch: string; tooLarge: string[] } | { error: string };

/** For an attempt whose worker is lost already, it comes from the checkout that was left. */
export function checkpointed(
  run: Run,
  { story, attempt: id, checkpoint }: EventOf<"checkpointed">,
): string | undefined {
  const change = story === undefined ? undefined : changeById(run, story);
  const attempt = (change ?? run).attempts.find((each) => each.id === id);
  if (!attempt) return "There is no such attempt.";
  if (attempt.endedAt !== undefined && !mayCarryOn(run, change, attempt)) return "That attempt has been overtaken.";
  attempt.checkpoint = checkpoint;
  if (attempt.endedAt !== undefined) fallBackOnCheckpoint(run, change, attempt);
  return undefined;
}

/** Whether the next session would begin where this attempt was cut off. */
export function mayCarryOn(run: Run, change: Change | undefined, attempt: Attempt): boolean {
  if (attempt.outcome !== "interrupted") return false;
  if (change)
    return change.attempts.at(-1)?.id === attempt.id && isIn(change, "running", "pending", "skipped", "marked");
  return run.planning !== undefined && run.attempts.findLast(({ kind }) => kind === "plan")?.id === attempt.id;
}

/** For an attempt that has ended without handing its files in. Only a further session can finish them. */
export function fallBackOnCheckpoint(run: Run, change: Change | undefined, attempt: Attempt): void {
  const { checkpoint } = attempt;
  if (!checkpoint) return;
  delete attempt.checkpoint;
  if (!mayCarryOn(run, change, attempt)) return;
  const { start, commit, files, missing }: Checkpoint = checkpoint;
  const work = { start, commit, cutOff: { missing: [...missing] } };
  attempt.commit = commit;
  if (change) Object.assign(change, { work: { ...work, isUnfinished: true }, files: [...files] });
  else if (run.planning) run.planning.work = work;
}
