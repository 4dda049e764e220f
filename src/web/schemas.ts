import * as z from "zod";

const time = z.number().describe("Milliseconds since 1970");
const texts = z.array(z.string());
const tokens = z.object({ input: z.number(), cached: z.number(), output: z.number() }).meta({ id: "Tokens" });

export const status = z.enum([
  "planning",
  "running",
  "waiting",
  "paused",
  "stopped",
  "blocked",
  "failed",
  "partial",
  "done",
  "unreadable",
]);

export const problem = z.object({ error: z.string() }).meta({ id: "Problem" });

export const me = z.object({
  login: z.string(),
  host: z.enum(["github", "local"]),
  repositories: z.array(z.object({ name: z.string(), canWrite: z.boolean() })),
});

const links = z.object({ repository: z.string(), issue: z.string(), pull: z.string() }).partial();

export const runRow = z
  .object({
    id: z.string(),
    repository: z.string(),
    title: z.string(),
    status,
    needs: z.string().optional().describe("What the run needs from a person"),
    done: z.number(),
    total: z.number(),
    usd: z.number().nullable().describe("Null when no attempt reported a cost"),
    estimatedUsd: z.number().optional().describe("The part of `usd` that is an estimate"),
    updatedAt: time,
  })
  .meta({ id: "RunRow" });

const story = z
  .object({
    id: z.string(),
    title: z.string(),
    status: z.string(),
    description: z.string(),
    criteria: texts,
    needs: texts,
    phase: z.string().optional(),
    attempts: z.number(),
    commit: z.string().optional(),
    verified: z.boolean().describe("Its commit passed at least one gate"),
    reason: z.string().optional(),
  })
  .meta({ id: "Story" });

export const attempt = z
  .object({
    id: z.string(),
    story: z.string().optional(),
    kind: z.string(),
    hat: z.string().optional(),
    worker: z.string(),
    slot: z.number(),
    startedAt: time,
    endedAt: time.optional(),
    outcome: z.string(),
    detail: z.string().optional(),
    usd: z.number().optional(),
    tokens: tokens.optional(),
    cpuMs: z.number().optional(),
    peakBytes: z.number().optional(),
  })
  .meta({ id: "Attempt" });

export const transcript = z.object({
  prompt: z.string().optional(),
  log: z.string().optional(),
  note: z.string().optional().describe("Why something is missing"),
  url: z.string().optional().describe("The job's page"),
});

export const diff = z.object({ diff: z.string(), note: z.string().optional().describe("Why something is missing") });

export const notice = z
  .object({ id: z.string(), at: time, kind: z.string(), story: z.string().optional(), text: z.string() })
  .meta({ id: "Notice" });

export const statistics = z
  .object({
    activeMs: z.number().describe("The time during which any agent was at work"),
    storiesPerHour: z.number().optional(),
    projection: z.object({ finishAt: time.optional(), usd: z.number().optional() }),
    burnDown: z.array(z.object({ at: time, stories: z.number() })),
    cost: z.array(z.object({ at: time, usd: z.number() })),
    outcomes: z.array(z.object({ outcome: z.string(), attempts: z.number() })),
    phases: z.array(z.object({ phase: z.string(), tokens })),
  })
  .meta({ id: "Statistics" });

const question = z.object({
  id: z.string(),
  story: z.string().optional(),
  text: z.string(),
  context: z.string().optional(),
  options: texts,
  recommended: z.number().optional().describe("Counted from 1"),
});

export const runDetail = z
  .object({
    ...runRow.shape,
    createdAt: time,
    startedBy: z.string(),
    branch: z.string(),
    base: z.string(),
    agent: z.string(),
    budget: z.number(),
    attemptsOfUnknownCost: z.number(),
    links,
    canWrite: z.boolean(),
    closed: z.boolean().describe("Its pull request was merged or closed"),
    stalled: z.boolean().describe("It has work and no worker; `resume` starts one"),
    hold: z.object({ kind: z.string(), reason: z.string() }).optional(),
    stories: z.array(story),
    questions: z.array(question),
    proposal: z.object({ hash: z.string(), overview: z.string(), stories: z.array(story) }).optional(),
    gates: z.array(z.object({ name: z.string(), waived: z.boolean(), flaky: z.boolean() })),
    steering: z.array(z.object({ text: z.string(), by: z.string() })),
    statistics,
  })
  .meta({ id: "Run" });

const fileRole = z.enum(["plan", "spec", "config", "notes"]);
export const fileEntry = z.object({ path: z.string(), role: fileRole, branch: z.string() }).meta({ id: "File" });
export const document = z.object({
  text: z.string().nullable().describe("Null for a file that does not exist"),
  version: z.string().describe("Send it back with an edit, so that nobody else's is overwritten"),
});
export const plan = z.object({
  ...document.shape,
  files: texts.describe("The repository files that hold the plan. If there are any, edit those."),
});

export type Me = z.infer<typeof me>;
export type Links = z.infer<typeof links>;
export type RunRow = z.infer<typeof runRow>;
export type RunDetail = z.infer<typeof runDetail>;
export type StoryView = z.infer<typeof story>;
export type AttemptView = z.infer<typeof attempt>;
export type Transcript = z.infer<typeof transcript>;
export type Diff = z.infer<typeof diff>;
export type NoticeView = z.infer<typeof notice>;
export type Statistics = z.infer<typeof statistics>;
export type FileRole = z.infer<typeof fileRole>;
export type FileEntry = z.infer<typeof fileEntry>;
export type Document = z.infer<typeof document>;
export type PlanDocument = z.infer<typeof plan>;
export type Page<Item> = { items: Item[]; total: number };
