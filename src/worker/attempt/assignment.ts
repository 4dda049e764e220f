import type { LRUCache } from "lru-cache";
import type { Conversation } from "../../agents/agent.ts";
import type { Library } from "../../prompts/library.ts";
import type { Change, Checkpoint, Run, Spend } from "../../run/run.ts";
import type { Task } from "../../run/schedule.ts";
import type { Checker } from "../check/checker.ts";
import type { Checkout } from "../checkout.ts";
import type { Workplace } from "../workplace.ts";

/** A story's latest session, for as long as it may be resumed. */
export interface Resumable {
  conversation: Conversation;
  /** The agent's label. */
  madeBy: string;
}

/** One attempt, and all that it has to work with. */
export interface Assignment<Kind extends Task = Task> {
  place: Workplace;
  checkout: Checkout;
  library: Library;
  /** As it was when the attempt started. */
  run: Run;
  task: Kind;
  attempt: string;
  signal: AbortSignal;
  onSpend: (spend: Spend) => void;
  onCheckpoint: (checkpoint: Checkpoint | undefined) => void;
  /** Lends a checkout that no agent has touched. */
  borrow: <Result>(use: (checkout: Checkout) => Promise<Result>) => Promise<Result>;
  checker: Checker;
  /** By story. */
  resumable: LRUCache<string, Resumable>;
}

export type StoryAssignment = Assignment<Task & { change: object }>;

/** Whose files these are, which decides what they may hold. */
export type Author = Pick<Assignment, "place" | "run"> & { task: { change: Change } };
