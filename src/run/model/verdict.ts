import * as z from "zod/mini";

const commandResultSchema = z.object({
  /** For people. What was checked is in a result's `kind`. */
  name: z.string(),
  ok: z.boolean(),
  ms: z.number(),
  /** It failed, then passed on the same commit. */
  flaky: z.optional(z.boolean()),
  /** Not run: nothing under its paths has changed since it passed. */
  skipped: z.optional(z.boolean()),
  /** Identifies the contents of its `paths`. */
  fingerprint: z.optional(z.string()),
  /** How many tests it ran, where it started a runner that Ralph knows or has JUnit reports. */
  tests: z.optional(z.number()),
  output: z.string(),
  /** The name of a failure's whole output, which only the machine that ran it has. */
  log: z.optional(z.string()),
  annotations: z.optional(z.array(z.object({ path: z.string(), line: z.number(), message: z.string() }))),
});
export type CommandResult = z.infer<typeof commandResultSchema>;

/** Of one of a story's criteria, or of a command that its plan gives. Each is counted from 1. */
const proofResultSchema = z.extend(commandResultSchema, {
  kind: z.enum(["criterion", "plan check"]),
  story: z.string(),
  number: z.number(),
});
export type ProofResult = z.infer<typeof proofResultSchema>;

/** A commit changes checks without leave. `checks` are what a person would allow: files, or gates that lost tests. */
const integrityResultSchema = z.extend(commandResultSchema, {
  kind: z.literal("integrity"),
  checks: z.array(z.string()),
  /** Its agent said so, and no review will rule on it. */
  isDeclared: z.optional(z.boolean()),
});
export type IntegrityResult = z.infer<typeof integrityResultSchema>;

const checkResultSchema = z.discriminatedUnion("kind", [
  z.extend(commandResultSchema, { kind: z.enum(["setup", "gate"]) }),
  integrityResultSchema,
  proofResultSchema,
]);
export type CheckResult = z.infer<typeof checkResultSchema>;

export const verdictSchema = z.object({
  commit: z.string(),
  results: z.array(checkResultSchema),
  /** It left out what is owed at the end: `final` gates, or a setup of its own. */
  partial: z.optional(z.boolean()),
});
export type Verdict = z.infer<typeof verdictSchema>;
