import * as z from "zod/mini";
import type { Overrides } from "../config/config.ts";
import { attemptSchema, heldWorkSchema } from "./model/attempt.ts";
import { gitHubRecordSchema } from "./model/github.ts";
import { planHeadSchema, planSchema, stepSchema, texts } from "./model/plan.ts";
import { choreSchema, runStorySchema } from "./model/story.ts";
import { verdictSchema } from "./model/verdict.ts";
import type { Settings } from "./settings.ts";

export type * from "./model/attempt.ts";
export type * from "./model/github.ts";
export type * from "./model/story.ts";
export type * from "./model/verdict.ts";

export const RUN_VERSION = 2;

const time = z.number();

/** The config's own schema checked these when the run began. */
function fromConfig<Value>(): z.ZodMiniType<Value> {
  return z.custom<Value>((value) => typeof value === "object" && value !== null);
}

const learningSchema = z.object({
  id: z.string(),
  kind: z.enum(["pattern", "decision", "fix", "context"]),
  text: z.string(),
  tags: texts,
});
export type Learning = z.infer<typeof learningSchema>;

const saidSchema = z.object({ by: z.string(), text: z.string() });
export type Said = z.infer<typeof saidSchema>;

const questionSchema = z.object({
  id: z.string(),
  kind: z.enum([
    ...(["agent", "plan", "goal"] as const),
    ...(["base", "protect", "integrity", "credential", "push", "ticked", "removed", "review", "objections"] as const),
  ]),
  /** For `protect`: identifies the changes that it is about. */
  changes: z.optional(z.string()),
  story: z.optional(z.string()),
  /** The stories that wait for it. A `base` or `goal` question holds the whole run. */
  parks: texts,
  text: z.string(),
  /** Prose from the agent, or a gate's output for a `base` question. */
  context: z.optional(z.string()),
  options: texts,
  /** Counted from 1. */
  recommended: z.optional(z.number()),
  askedAt: time,
  deadline: z.optional(time),
  /** `by` is absent when the recommendation was taken without a person. */
  answer: z.optional(z.object({ text: z.string(), by: z.optional(z.string()), at: time })),
  withdrawn: z.optional(z.boolean()),
});
export type Question = z.infer<typeof questionSchema>;

/** Something that people should be told once. */
const noticeBodySchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("DECISION"), question: z.string() }),
  z.object({ kind: z.literal("PLAN"), hash: z.string() }),
  /** Without a story, it is about the run as a whole. */
  z.object({ kind: z.enum(["BLOCKED", "ERROR"]), story: z.optional(z.string()), text: z.string() }),
  z.object({ kind: z.literal("DONE") }),
  /** The pull request was merged without these stories. */
  z.object({ kind: z.literal("MERGED"), lacking: texts }),
  /** Finished Markdown for the issue or pull request numbered `on`, or a review thread there; emptied once posted. */
  z.object({ kind: z.literal("REPLY"), on: z.number(), thread: z.optional(z.number()), markdown: z.string() }),
]);
export type NoticeBody = z.infer<typeof noticeBodySchema>;
export type Notice = { id: string; at: number } & NoticeBody;

const reason = z.string();

/** Why no attempt starts. Each is set and lifted by itself. */
const holdsSchema = z.partial(
  z.object({
    /** Also ends running attempts, and the train. */
    stopped: z.object({ reason }),
    /** With `holdsBranch`, the feature branch cannot be pushed, so nothing lands. */
    fault: z.object({ reason, holdsBranch: z.optional(z.boolean()) }),
    budget: z.object({ reason }),
    paused: z.object({ reason }),
    /** A rate limit, which lifts itself. */
    limited: z.object({ reason, until: time }),
  }),
);
export type Holds = z.infer<typeof holdsSchema>;

const proposalSchema = z.object({
  plan: planSchema,
  hash: z.string(),
  why: z.enum(["written", "policy", "edited"]),
  /** The hash of the PRD that it was read from. */
  prd: z.string(),
});
export type Proposal = z.infer<typeof proposalSchema>;

/** What the next `plan` session is to do. */
const planningSchema = z.object({
  goal: z.string(),
  /** What the issue's reader noticed, and did not act on. */
  found: z.optional(texts),
  requests: texts,
  /** The plan to revise. */
  previous: z.optional(planSchema),
  /** What a session that set out to build the goal had changed when it ended early. */
  work: z.optional(heldWorkSchema),
  failures: z.number(),
  error: z.optional(z.string()),
});
export type Planning = z.infer<typeof planningSchema>;

/** The commit of a story or a chore, whose id is `change`. */
const carSchema = z.object({
  change: z.string(),
  commit: z.string(),
  red: z.optional(verdictSchema),
  /** A green car lands at once, unless pushes are spaced or wait for a person. */
  green: z.optional(verdictSchema),
});

const trainSchema = z.object({
  cars: z.array(carSchema),
  /** The commits whose gates are running. */
  checks: z.array(z.object({ commit: z.string(), worker: z.string() })),
  /** On `head`. Absent until the gates have run there. */
  verdict: z.optional(verdictSchema),
  landedAt: z.optional(time),
  /** Someone has pushed to the branch, and no worker has looked at it since. */
  isPushed: z.optional(z.boolean()),
  /** Moves of the branch that format 1 never asked git about, oldest first. Each came after the landings of `at`. */
  unexamined: z.optional(z.array(z.object({ start: z.string(), commit: z.string(), at: time }))),
});

const leaseSchema = z.object({
  /** A nonce: a job that is run again is another worker. */
  id: z.string(),
  /** An Actions run id, or a local process id. */
  job: z.string(),
  url: z.optional(z.string()),
  slots: z.number(),
  since: time,
  deadline: time,
});
export type Lease = z.infer<typeof leaseSchema>;

const leasesSchema = z.object({
  workers: z.array(leaseSchema),
  /** Jobs asked for that have not yet taken a lease. */
  dispatches: z.array(z.object({ id: z.string(), at: time, job: z.optional(z.string()), url: z.optional(z.string()) })),
  /** Jobs that died in a row with nothing to show. */
  deaths: z.number(),
});

const usageSchema = z.object({
  /** The time of workers that have left, and the minutes that it bills. */
  runner: z.object({ ms: z.number(), minutes: z.number() }),
  /**
   * When a person last let the run go past a cap. The caps on attempts, time and stories count from here. `day` is the
   * one whose cap had been reached by then, and is lifted.
   */
  grant: z.optional(z.object({ at: time, runnerMs: z.number(), day: z.optional(time) })),
  /** What the repository's other runs had spent that day, when a worker last looked. */
  elsewhere: z.optional(z.object({ usd: z.number(), at: time })),
  /** Rate limits met in a row, for backing off. */
  limitedTimes: z.number(),
  /** Agents that met a long rate limit, and when it lifts. */
  resting: z.array(z.object({ agent: z.string(), until: time })),
});

/** Something that must change. It becomes a story. */
const findingSchema = z.object({ title: z.string(), description: z.string(), criteria: z.optional(texts) });

/** From the run that this one replaced. It waits for the first plan. */
const inheritanceSchema = z.object({
  /** Stories that were merged, or that a person settled, by the hash of their text. */
  settled: z.array(z.object({ text: z.string(), isDone: z.boolean(), by: z.string() })),
  requests: z.array(findingSchema),
});
export type Inheritance = z.infer<typeof inheritanceSchema>;

const reviewSchema = z.object({
  rounds: z.number(),
  /** How many rounds in a row have had their findings built without a person's say. */
  roundsFixed: z.number(),
  failures: z.number(),
  /** Why the latest session gave no verdict. */
  error: z.optional(z.string()),
  summary: z.optional(z.string()),
  /** The commit that the latest round read. */
  commit: z.optional(z.string()),
  /** The latest round's, when they are not built. A person has `overruled` them, or is being asked. */
  findings: z.array(findingSchema),
  overruled: z.optional(z.string()),
});

const selectionSchema = z.object({ only: z.optional(texts), maxStories: z.optional(z.number()) });
export type Selection = z.infer<typeof selectionSchema>;

export const runSchema = z.object({
  version: z.literal(RUN_VERSION),
  id: z.string(),
  createdAt: time,
  startedBy: z.string(),
  issue: z.optional(z.number()),
  /** `prd` is the hash under which the approved text is stored; `files` hold the plan in the repository. */
  source: z.object({ prd: z.string(), path: z.optional(z.string()), files: texts }),
  /** The config at `config` applies, or else that at `commit`. `merged` is the last base commit merged in since. */
  base: z.object({
    branch: z.string(),
    commit: z.string(),
    merged: z.optional(z.string()),
    config: z.optional(z.string()),
  }),
  branch: z.string(),
  /** The feature branch's commit; the base commit until something lands. */
  head: z.string(),
  /** Its pull request was merged or closed, or it `ended` without one; nothing more happens. */
  closed: z.optional(z.enum(["merged", "closed", "ended"])),
  finishedAt: z.optional(time),

  settings: fromConfig<Settings>(),
  /** What was asked for at the start. */
  options: z.object({ overrides: fromConfig<Overrides>(), selection: selectionSchema, yolo: z.boolean() }),
  /** `configured` and `setup` hold no configured command, only names. */
  gates: z.object({
    configured: z.optional(texts),
    detected: z.array(stepSchema),
    setup: z.optional(z.union([z.literal("configured"), z.array(stepSchema)])),
    waived: texts,
    flaky: texts,
  }),
  repository: z.object({
    /** Workflows that a push would start with secrets or write permissions, until a person allows that. */
    riskyWorkflows: z.optional(texts),
    /** Subjects from the base's history, when it has a style that commits must follow. */
    subjectExamples: z.optional(texts),
    /** Those that the base commit's setup and gates contacted, and those that a seat was refused. */
    hosts: z.optional(z.object({ contacted: texts, refused: texts })),
  }),

  /** What was asked for, where that was no plan, and the changes that planning sessions have been asked for since. */
  goal: z.optional(z.object({ text: z.string(), requests: texts })),
  plan: planHeadSchema,
  revision: z.number(),
  proposal: z.optional(proposalSchema),
  /** Present while a `plan` session is owed. */
  planning: z.optional(planningSchema),
  /** What the `link` session found; empty when its answer was invalid. */
  linked: z.optional(z.record(z.string(), texts)),
  inheritance: z.optional(inheritanceSchema),

  stories: z.array(runStorySchema),
  chores: z.array(choreSchema),
  review: reviewSchema,
  /** Attempts that belong to no story. */
  attempts: z.array(attemptSchema),
  train: trainSchema,

  holds: holdsSchema,
  questions: z.array(questionSchema),
  notices: z.array(z.intersection(z.object({ id: z.string(), at: time }), noticeBodySchema)),
  /** What every agent is told. */
  guidance: z.object({
    steering: z.array(saidSchema),
    /** The issue's comments from before the label: those of people with write access, and a count of the others. */
    discussion: z.optional(
      z.object({ comments: z.array(saidSchema), leftOut: z.number(), isCut: z.optional(z.boolean()) }),
    ),
    learnings: z.array(learningSchema),
  }),

  usage: usageSchema,
  leases: leasesSchema,
  github: gitHubRecordSchema,
  ledger: z.object({
    updatedAt: time,
    /** The id of every event that had one. None is forgotten, since the sweeper meets old reviews again and again. */
    seen: texts,
    /** Recent saves, so that a writer whose reply was lost can tell that it won. */
    saves: texts,
    /** When the last few were made, so that all workers together keep to one pace. */
    savedAt: z.array(time),
  }),
});
export interface Run extends z.infer<typeof runSchema> {}
