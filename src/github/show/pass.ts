import type { EventBody, GitHubEvent } from "../../run/events.ts";
import type { Post, Run } from "../../run/run.ts";
import type { Hub } from "../client.ts";

/** One pass of making GitHub match a Run. */
export interface Pass {
  hub: Hub;
  /** The saved Run, with all that this writer has created since. `posted` and `note` add to it. */
  run: Run;
  /** Whether this writer holds the reservation on a creation that is still owed. */
  owes(post: Post): boolean;
  /** Without a `ref`, it is gone. */
  posted(post: Post, ref?: number): void;
  note(event: GitHubEvent): void;
  report(event: EventBody & { id?: string }): void;
  /**
   * Compares a part with GitHub unless this writer has done so for the same `wanted` value.
   * `compare` says whether it wrote anything.
   */
  whenChanged(part: string, wanted: unknown, compare: () => Promise<boolean>): Promise<void>;
}

/** One thing that GitHub shows of a Run. */
export interface View {
  /** The creations that the Run calls for, made or not. */
  posts?(run: Run, hub: Hub): Post[];
  show(pass: Pass): Promise<void>;
}
