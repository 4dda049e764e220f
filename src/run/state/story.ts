import type { Step } from "../../config/detect/detect.ts";
import type { Story } from "../../plan/plan.ts";
import type { Attempt, Work } from "./attempt.ts";
import type { Verdict } from "./verdict.ts";

export interface Failure {
  summary: string;
  output?: string;
  /** The failing gates, when the train was red. */
  verdict?: Verdict;
  /** How many times in a row it was this same failure. */
  repeats: number;
}

/** What shows that a criterion, counted from 1, is met: a test (`path` or `path::name`) or a command. */
export interface Evidence {
  criterion: number;
  test?: string;
  command?: string;
}

export interface Signal {
  topic: string;
  payload: string;
}

/** What the harness saw in a story's commit. */
export interface Inspection {
  /** Gates first detected on its work. It must pass them even if it later removes their cause. */
  newGates?: Step[];
  newDependencies?: string[];
  lines?: number;
  /** The criteria whose evidence the harness could run. */
  checked?: number[];
  newTests?: NewTests;
}

/** How a story's new tests fare without its other changes. `unknown` ones could not be run apart from them. */
export type NewTests = "none" | "untried" | "fail" | "pass" | "unknown";

export type Phase =
  | "pending"
  | "running"
  /** Its work waits to be stacked on the train. */
  | "finished"
  /** On the train, waiting for the gates. */
  | "queued"
  | "done"
  /** The agent found nothing to change. Never shown as verified work. */
  | "satisfied"
  /** It ended in a report, as its workflow asks. */
  | "reported"
  | "blocked"
  | "skipped"
  | "manual"
  | "reverted"
  /** Left out by `--only` or `--max-stories`. */
  | "deferred";

/** `revert`, `merge` and `record` are chores: the harness makes their change, and they ride the train unlisted. */
export type Origin =
  "plan" | "base-fix" | "review" | "refactor" | "request" | "task" | "learn" | "ci" | "revert" | "merge" | "record";

export interface RunStory extends Story, Inspection {
  origin: Origin;
  state: Phase;
  /** Declared and assumed prerequisites. */
  needs: string[];
  attempts: Attempt[];
  /** Counted against `limits.attempts`. */
  failures: number;
  failure?: Failure;
  /** What a person must do, while it is blocked. */
  blocker?: string;
  /** The worker that may start it, when there are several. */
  claim?: string;
  work?: Work;
  /** Its work holds changes from an attempt that was cut short, so a claim need add nothing more. */
  unclaimed?: boolean;
  finishedAt?: number;
  /** The paths that its work changes; the first few hundred. */
  files?: string[];
  /** Set while its work does not apply to the train's tip. */
  conflict?: { paths: string[]; failures: number };
  conflicts: number;
  /** It builds on this ejected story's lines, so it waits for that one to come back. */
  behind?: string;
  /** The event that wakes its next hat; the workflow's start when absent. */
  signal?: Signal;
  /** The hats that have had a turn since it began or was retried, in order. */
  turns?: string[];
  /** The tests that the harness saw fail before it was built, which its commit must still add. */
  redTests?: string[];
  evidence?: Evidence[];
  /** Its title and criteria are its builder's own reading of a goal. A bug's fix needs a test that fails without it. */
  stated?: { bug: boolean };
  /** The weakenings of the checks that a person has allowed, as they were shown. */
  mayWeaken?: string;
  /** Identifies the changes to protected files that a person has allowed. */
  allowed?: string;
  report?: string;
  screenshots?: { commit: string; paths: string[] };
  /** Its commit's first line, in the repository's own style. */
  subject?: string;
  /** The pull request's title in that style, on the first story that had one checked. */
  pullTitle?: string;
  summary?: string;
  /** Changes to files that the worker's token may not push, for a person to apply. */
  patch?: string;
  /** Its commit on the feature branch. */
  landed?: Work & {
    at: number;
    gates: string[];
    /** Those of `gates` whose earlier pass still stood. */
    skipped?: string[];
    /** The later commit on which it was checked, when several stories were checked at once. */
    checkedAt?: string;
  };
  /** Who settled it, when Ralph did not: "the plan", or a login. */
  settledBy?: string;
  /** The review comment that asked for it. */
  thread?: number;
  /** For chores: the stories that it reverts or records, or the base commit that it merges. */
  subjects?: string[];
  /** For a revert or a merge that has not landed: its change before any agent touched it. */
  mechanical?: Work;
}
