import type { Overrides } from "../config/config.ts";
import type { Step } from "../config/detect/detect.ts";
import type { Plan } from "../plan/plan.ts";
import type { Settings } from "./settings.ts";
import type { Attempt, Work } from "./state/attempt.ts";
import type { RunStory } from "./state/story.ts";
import type { Verdict } from "./state/verdict.ts";

export type * from "./state/attempt.ts";
export type * from "./state/story.ts";
export type * from "./state/verdict.ts";

export const RUN_VERSION = 2;

export interface Learning {
  id: string;
  kind: "pattern" | "decision" | "fix" | "context";
  text: string;
  tags: string[];
}

export interface Car {
  story: string;
  commit: string;
  red?: Verdict;
  /** A green car lands at once, unless pushes are spaced or wait for a person. */
  green?: Verdict;
}

export interface Question {
  id: string;
  kind: "agent" | "plan" | "goal" | "base" | "protect" | "integrity" | "push" | "ticked";
  /** For `protect`: identifies the changes that it is about. */
  subject?: string;
  story?: string;
  /** The stories that wait for it. A `base` or `goal` question holds the whole run. */
  parks: string[];
  text: string;
  /** Prose from the agent, or a gate's output for a `base` question. */
  context?: string;
  options: string[];
  /** Counted from 1. */
  recommended?: number;
  askedAt: number;
  deadline?: number;
  /** `by` is absent when the recommendation was taken without a person. */
  answer?: { text: string; by?: string; at: number };
  withdrawn?: boolean;
}

/** Something that people should be told once. */
export type Notice = { id: string; at: number } & NoticeBody;
export type NoticeBody =
  | { kind: "DECISION"; question: string }
  | { kind: "PLAN"; hash: string }
  /** Without a story, the run as a whole needs a person. */
  | { kind: "BLOCKED"; story?: string; text: string }
  | { kind: "ERROR"; story?: string; text: string }
  | { kind: "DONE" }
  /** Finished Markdown for the issue or pull request numbered `on`, or a review thread there; emptied once posted. */
  | { kind: "REPLY"; on: number; thread?: number; markdown: string };

export interface Hold {
  /** `stopped` also ends running attempts. `limited` lifts itself at `until`. */
  kind: "paused" | "stopped" | "budget" | "fault" | "limited";
  reason: string;
  until?: number;
  /** The feature branch cannot be pushed, so nothing lands. */
  holdsBranch?: boolean;
}

export interface Proposal {
  plan: Plan;
  hash: string;
  why: "written" | "policy" | "edited";
  /** The hash of the PRD that it was read from. */
  prd: string;
}

export interface Said {
  by: string;
  text: string;
}

/** What the next `plan` session is to do. */
export interface Planning {
  goal: string;
  /** What the issue's reader noticed, and did not act on. */
  found?: string[];
  requests: string[];
  /** The plan to revise. */
  previous?: Plan;
  /** What a session that set out to build the goal had changed when it ended early. */
  work?: Work;
  failures: number;
  error?: string;
}

export interface Lease {
  /** A nonce: a job that is run again is another worker. */
  id: string;
  /** An Actions run id, or a local process id. */
  job: string;
  url?: string;
  slots: number;
  since: number;
  deadline: number;
}

export interface Selection {
  only?: string[];
  maxStories?: number;
}

export interface Run {
  version: typeof RUN_VERSION;
  id: string;
  createdAt: number;
  updatedAt: number;
  startedBy: string;
  issue?: number;
  /** `prd` is the hash under which the approved text is stored; `files` hold the plan in the repository. */
  source: { prd: string; path?: string; files: string[] };
  /** The config at `commit` applies. `merged` is the last base commit merged in since. */
  base: { branch: string; commit: string; merged?: string };
  branch: string;
  settings: Settings;
  overrides: Overrides;
  selection: Selection;
  yolo: boolean;

  plan: Omit<Plan, "stories">;
  revision: number;
  stories: RunStory[];
  proposal?: Proposal;
  /** Present while a `plan` session is owed. */
  planning?: Planning;
  /** What the `link` session found; empty when its answer was invalid. */
  linked?: Record<string, string[]>;
  review: { owed: boolean; rounds: number; failures: number; summary?: string };
  /** Attempts that belong to no story. */
  attempts: Attempt[];

  /** The feature branch's commit; the base commit until something lands. */
  head: string;
  /** Absent until the gates have run on `head`. */
  verdict?: Verdict;
  train: Car[];
  checks: { commit: string; worker: string }[];
  /** `configured` and `setup` hold no configured command, only names. */
  gates: { configured?: string[]; detected: Step[]; setup?: "configured" | Step[]; waived: string[]; flaky: string[] };
  landedAt?: number;
  /** Workflows that a push would start with secrets or write permissions, until a person allows that. */
  riskyWorkflows?: string[];

  questions: Question[];
  steering: Said[];
  /** The issue's comments from before the label: those of people with write access, and a count of the others. */
  discussion?: { comments: Said[]; leftOut: number; isCut?: boolean };
  learnings: Learning[];
  notices: Notice[];
  hold?: Hold;
  /** Rate limits met in a row, for backing off. */
  limitedTimes: number;
  /** Subjects from the base's history, when it has a style that commits must follow. */
  subjectExamples?: string[];
  /** Agents that met a long rate limit, and when it lifts. */
  resting: { agent: string; until: number }[];
  /** The time of workers that have left, and the minutes that it bills. */
  runner: { ms: number; minutes: number };
  /** When a person last let the run go past a cap. The caps on attempts, time and stories count from here. */
  grant?: {
    at: number;
    runnerMs: number;
    /** The day whose cap had been reached by then, and is lifted. */
    day?: number;
  };
  /** What the repository's other runs had spent that day, when a worker last looked. */
  elsewhere?: { usd: number; at: number };
  /** Its pull request was merged or closed, or it `ended` without one; nothing more happens. */
  closed?: "merged" | "closed" | "ended";
  finishedAt?: number;

  workers: Lease[];
  /** Jobs asked for that have not yet taken a lease. */
  dispatches: { id: string; at: number; job?: string; url?: string }[];
  /** Jobs that died in a row with nothing to show. */
  deaths: number;
  /** Creations on GitHub by key: claimed first, then given their id or number. */
  outbox: Record<string, { by: string; at: number; ref?: number }>;
  /** Recent event ids. */
  seen: string[];
  /** Recent saves, so that a writer whose reply was lost can tell that it won. */
  saves: string[];
  /** When the last few were made, so that all workers together keep to one pace. */
  savedAt?: number[];
}
