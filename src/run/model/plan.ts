import * as z from "zod/mini";
import type { Step } from "../../config/detect/detect.ts";
import type { Plan, Story } from "../../plan/plan.ts";

// What the Run stores of the readers' and the config's own types.

export const texts = z.array(z.string());

export const storySchema = z.object({
  id: z.string(),
  title: z.string(),
  description: z.string(),
  criteria: texts,
  dependsOn: texts,
  done: z.boolean(),
  declared: z.optional(z.boolean()),
  group: z.optional(z.string()),
  priority: z.optional(z.number()),
  phase: z.optional(z.string()),
  slices: z.optional(z.array(z.object({ id: z.string(), text: z.string(), done: z.boolean() }))),
  checks: z.optional(texts),
  proofs: z.optional(z.array(z.object({ criterion: z.string(), command: z.string() }))),
  aside: z.optional(z.object({ as: z.enum(["skipped", "blocked", "manual"]), reason: z.optional(z.string()) })),
  members: z.optional(texts),
  issue: z.optional(z.number()),
  touches: z.optional(texts),
} satisfies Record<keyof Story, unknown>);

export const planHeadSchema = z.object({
  title: z.string(),
  format: z.string(),
  overview: z.string(),
  branchName: z.optional(z.string()),
  openQuestions: z.array(z.object({ text: z.string(), options: texts, stories: texts })),
  attachments: z.array(z.object({ kind: z.enum(["url", "path"]), target: z.string() })),
  warnings: texts,
});

export const planSchema: z.ZodMiniType<Plan> = z.extend(planHeadSchema, { stories: z.array(storySchema) });

export const stepSchema: z.ZodMiniType<Step> = z.object({ name: z.string(), recipe: z.string(), dir: z.string() });
