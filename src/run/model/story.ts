import * as z from "zod/mini";
import { attemptSchema, heldWorkSchema, workSchema } from "./attempt.ts";
import { stepSchema, storySchema, texts } from "./plan.ts";
import { verdictSchema } from "./verdict.ts";

/** A commit on the feature branch. */
const commitSchema = z.extend(workSchema, {
  /** Someone squashed it with other changes, so it cannot be undone alone. */
  isShared: z.optional(z.boolean()),
});
export type BranchCommit = z.infer<typeof commitSchema>;

const landingSchema = z.extend(commitSchema, {
  at: z.number(),
  gates: texts,
  /** Those of `gates` whose earlier pass still stood. */
  skipped: z.optional(texts),
  /** The later commit on which it was checked, when several stories were checked at once. */
  checkedAt: z.optional(z.string()),
  /** The files that were merged by syntax. */
  merged: z.optional(texts),
});
export type Landing = z.infer<typeof landingSchema>;

function state<Name extends string, Data extends z.core.$ZodShape>(name: Name, data: Data) {
  return z.object({ state: z.literal(name), ...data });
}

/** The worker that has it, when there are several. */
const worker = z.optional(z.string());
/** A login, "the plan" or "an agent". */
const by = z.string();

const progressSchema = z.discriminatedUnion("state", [
  state("pending", { worker }),
  state("running", { worker }),
  /** Its work waits to join the train: `behind` an ejected story, if it builds on that one's lines. */
  state("finished", { worker, behind: z.optional(z.string()) }),
  /** On the train, waiting for the gates. */
  state("queued", { worker }),
  /** Verified, and on the branch. */
  state("done", { landing: landingSchema }),
  /** Done on someone's word alone. */
  state("marked", { by }),
  /** The agent found nothing to change. */
  state("satisfied", {}),
  /** It ended in a report, as its workflow asks. */
  state("reported", { report: z.string() }),
  state("blocked", { reason: z.string() }),
  /** Without `by`, Ralph gave up on work that nobody had asked for. */
  state("skipped", { by: z.optional(by) }),
  state("manual", {}),
  /** Left out by `--only` or `--max-stories`. */
  state("deferred", {}),
  /** Still on the branch, until the commits that undo it land. */
  state("reverting", { by, landing: z.optional(landingSchema) }),
  state("reverted", { by }),
  /** Someone's push took it off the branch. */
  state("removed", {}),
  /** On the branch, but the pull request was merged without it. */
  state("unmerged", { landing: landingSchema }),
]);
export type Progress = z.infer<typeof progressSchema>;
export type State = Progress["state"];

const failureSchema = z.object({
  summary: z.string(),
  output: z.optional(z.string()),
  /** What failed, when the train was red. */
  verdict: z.optional(verdictSchema),
  /** How many times in a row it was this same failure. */
  repeats: z.number(),
});
export type Failure = z.infer<typeof failureSchema>;

/** What shows that a criterion, counted from 1, is met: a test (`path` or `path::name`), a command, or only a `person`. */
const evidenceSchema = z.object({
  criterion: z.number(),
  test: z.optional(z.string()),
  command: z.optional(z.string()),
  person: z.optional(z.string()),
});
export type Evidence = z.infer<typeof evidenceSchema>;

const signalSchema = z.object({ topic: z.string(), payload: z.string() });
export type Signal = z.infer<typeof signalSchema>;

/** How a story's new tests fare without its other changes. `unknown` ones could not be run apart from them. */
const newTestsSchema = z.enum(["none", "fail", "pass", "unknown"]);
export type NewTests = z.infer<typeof newTestsSchema>;

/** An agent's word that it changed an existing check on purpose. */
const declarationSchema = z.object({ path: z.string(), why: z.string() });
export type Declaration = z.infer<typeof declarationSchema>;

/** The existing tests, helpers, fixtures, settings and gate scripts that a commit changes. */
const changedChecksSchema = z.object({
  files: z.array(z.object({ path: z.string(), why: z.optional(z.string()), diff: z.string() })),
  /** What the runs showed. Absent when the commit passes the checks as they were too, so that nobody need rule on it. */
  effect: z.optional(z.string()),
});
export type ChangedChecks = z.infer<typeof changedChecksSchema>;

const numbers = z.array(z.number());

/** What the harness saw in a commit. */
const inspectionSchema = z.partial(
  z.object({
    /** Gates first detected on this work. It must pass them even if it later removes their cause. */
    newGates: z.array(stepSchema),
    newDependencies: texts,
    lines: z.number(),
    /** The criteria whose evidence fails without the commit, and passes with it. */
    proven: numbers,
    /** Those whose evidence passes, and was not seen to fail without it. */
    holds: numbers,
    /** Those of either kind whose evidence fails on the finished branch. */
    lapsed: numbers,
    changedChecks: changedChecksSchema,
    newTests: newTestsSchema,
  }),
);
export type Inspection = z.infer<typeof inspectionSchema>;

/** What its agents have handed in besides code. */
const resultSchema = z.partial(
  z.object({
    summary: z.string(),
    evidence: z.array(evidenceSchema),
    changedChecks: z.array(declarationSchema),
    /** Its commit's first line, in the repository's own style. */
    subject: z.string(),
    /** The pull request's title in that style, on the first story that had one checked. */
    pullTitle: z.string(),
    screenshots: z.object({ commit: z.string(), paths: texts }),
    /** Changes to files that the worker's token may not push, for a person to apply. */
    patch: z.string(),
  }),
);

/** What stories and chores share: each becomes a commit, by way of the train. */
const changeSchema = z.object({
  id: z.string(),
  title: z.string(),
  description: z.string(),
  /** Declared and assumed prerequisites. */
  needs: texts,
  progress: progressSchema,
  attempts: z.array(attemptSchema),
  /** What has not landed yet. `isUnfinished` work is from an attempt that was cut short. */
  work: z.optional(
    z.extend(heldWorkSchema, {
      isUnfinished: z.optional(z.boolean()),
      /** The files in it that were merged by syntax, and the work `before` that. */
      merged: z.optional(z.object({ paths: texts, before: workSchema })),
    }),
  ),
  /** The paths that its work changes; the first few hundred. */
  files: z.optional(texts),
  /** When its work was first ready for the train, which orders the queue for it. */
  finishedAt: z.optional(z.number()),
  tries: z.object({
    /** Counted against `limits.attempts`. */
    failures: z.number(),
    failure: z.optional(failureSchema),
    /** Conflicts since it was last on the train. */
    conflicts: z.number(),
    /** Set while its work does not apply to the train's tip. `red` is what failed when it was merged by syntax. */
    conflict: z.optional(z.object({ paths: texts, failures: z.number(), red: z.optional(verdictSchema) })),
    /** Files whose merge by syntax was red. They are not merged that way again, so that no story goes round for ever. */
    mismerged: z.optional(texts),
    /** Its work `before` it took in lines of `rivals` that had not landed. It is void once one of those is ejected. */
    resolution: z.optional(z.object({ before: workSchema, rivals: texts, isVoid: z.optional(z.boolean()) })),
  }),
  result: resultSchema,
  inspection: inspectionSchema,
  /** What a person has allowed: changes to these checks, credentials in these files, and a key for changes to protected files. */
  allowed: z.object({ checks: z.optional(texts), credentials: z.optional(texts), protected: z.optional(z.string()) }),
});

/** What became of a story's work at the closing review. */
const storyReviewSchema = z.discriminatedUnion("as", [
  /** `read` had no ruling. The run went on without a review of what is `unread`. */
  z.object({ as: z.enum(["read", "unread"]) }),
  /** `person` are the criteria that only a person can meet. */
  z.object({ as: z.literal("accepted"), why: z.string(), person: z.optional(numbers) }),
  z.object({ as: z.literal("rejected"), why: z.string() }),
  z.object({ as: z.literal("overruled"), why: z.string(), by }),
]);

export const runStorySchema = z.object({
  ...storySchema.shape,
  ...changeSchema.shape,
  origin: z.enum(["plan", "base-fix", "review", "refactor", "request", "task", "learn", "ci"]),
  /** Its commits that the branch holds besides a landing: from before its text was edited, or waiting to be undone. */
  commits: z.array(commitSchema),
  /** Its last landing that was reverted or removed, in case a push brings that back. */
  formerLanding: z.optional(landingSchema),
  hats: z.object({
    /** The event that wakes its next hat; the workflow's start when absent. */
    signal: z.optional(signalSchema),
    /** The hats that have had a turn since it began or was retried, in order. */
    turns: z.optional(texts),
    /** The work whose tests the harness saw fail. Its commit must pass those as they were written. */
    red: z.optional(workSchema),
  }),
  /** Absent until a review has seen its present work. */
  review: z.optional(storyReviewSchema),
  /** An edit took it out of the plan. It is kept for its attempts. */
  isDropped: z.optional(z.boolean()),
  /** The review comment that asked for it. */
  thread: z.optional(z.number()),
  /** Its title and criteria are its builder's own reading of a goal. A bug's fix needs a test that fails without it. */
  stated: z.optional(z.object({ bug: z.boolean() })),
});
export interface RunStory extends z.infer<typeof runStorySchema> {}
export type Origin = RunStory["origin"];

/** A commit that the harness makes itself. `mechanical` is its change before any agent touched it. */
export const choreSchema = z.discriminatedUnion("kind", [
  z.extend(changeSchema, { kind: z.literal("revert"), mechanical: workSchema, story: z.string(), by }),
  /** `drops` are the stories whose work its commit takes away. */
  z.extend(changeSchema, { kind: z.literal("merge"), mechanical: workSchema, drops: z.optional(texts) }),
  /** Marks `stories` as done in the plan's own file, and takes back Ralph's marks on any others. */
  z.extend(changeSchema, { kind: z.literal("record"), stories: texts }),
]);
export type Chore = z.infer<typeof choreSchema>;

export type Change = RunStory | Chore;
