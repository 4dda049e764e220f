import type { CommandResult } from "../run/run.ts";

/** A test that a runner ran. A skipped one did not run. */
export interface RanTest {
  /** From the repository's root, where the runner tells. */
  file?: string;
  /** After the suites around it. It holds neither the file nor a line, so it is the same when the test moves. */
  name: string;
  ok: boolean;
}

/** `ran` is absent when the command started no runner that Ralph knows, and empty when a runner ran no test. */
export type Observed = CommandResult & { ran?: RanTest[] };
