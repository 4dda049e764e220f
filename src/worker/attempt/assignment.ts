import type { Library } from "../../prompts/library.ts";
import type { Run, Spend, Work } from "../../run/run.ts";
import type { Task } from "../../run/schedule.ts";
import type { Checkout } from "../checkout.ts";
import type { Workplace } from "../workplace.ts";

/** The tests with which work turned a gate red, or why it did not. */
export type Redness = { tests: string[] } | { refusal: string };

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
  /** Runs the gates on work that is not on the train, which has to make one fail. */
  seeRed: (work: Work) => Promise<Redness>;
}

export type StoryAssignment = Assignment<Task & { change: object }>;
