import * as z from "zod/mini";

/** The change from `start` to `commit`. Only this difference is ever replayed. */
export const workSchema = z.object({ start: z.string(), commit: z.string() });
export type Work = z.infer<typeof workSchema>;

/** The files that could not be saved as the agent had them. */
const missing = z.array(z.string());

/** Work that has not landed. It is `cutOff` when its session was lost with its worker. */
export const heldWorkSchema = z.extend(workSchema, { cutOff: z.optional(z.object({ missing })) });
export type HeldWork = z.infer<typeof heldWorkSchema>;

const checkpointSchema = z.extend(workSchema, { files: z.array(z.string()), missing });
export type Checkpoint = z.infer<typeof checkpointSchema>;

const STORY_KINDS = ["implement", "repair", "resolve"] as const;
const RUN_KINDS = ["link", "plan", "review"] as const;
export type StoryKind = (typeof STORY_KINDS)[number];
export type RunKind = (typeof RUN_KINDS)[number];

const spendSchema = z.object({
  /** Absent when unknown. */
  usd: z.optional(z.number()),
  tokens: z.optional(z.object({ input: z.number(), cached: z.number(), output: z.number() })),
  /** Some of `usd` is for a model without a price, or for a call without a count. */
  estimated: z.optional(z.boolean()),
  /** A subscription paid for it, so `usd` counts against no cap. */
  notional: z.optional(z.boolean()),
  cpuMs: z.optional(z.number()),
  peakBytes: z.optional(z.number()),
});
export type Spend = z.infer<typeof spendSchema>;

export const attemptSchema = z.extend(spendSchema, {
  id: z.string(),
  kind: z.enum([...STORY_KINDS, ...RUN_KINDS]),
  worker: z.string(),
  slot: z.number(),
  start: z.string(),
  /** What it left, when that differs from what it was given. */
  commit: z.optional(z.string()),
  /** While it runs: its files as last saved, in case its worker is lost. */
  checkpoint: z.optional(checkpointSchema),
  hat: z.optional(z.string()),
  /** The event that its hat published. */
  published: z.optional(z.string()),
  /** The agent's name, and its model if one was set. */
  agent: z.optional(z.string()),
  job: z.optional(z.string()),
  startedAt: z.number(),
  endedAt: z.optional(z.number()),
  /** `changed` is the agent's side only: the gates may still turn it into `red`. */
  outcome: z.optional(
    z.enum(["changed", "satisfied", "asked", "blocked", "failed", "red", "interrupted", "reported", "handed"]),
  ),
  /** One line on why it failed. */
  detail: z.optional(z.string()),
});
export type Attempt = z.infer<typeof attemptSchema>;
