import * as z from "zod";
import { reviewPrompt } from "../../prompts/review.ts";
import type { AttemptEnd, Outcome } from "../../run/events.ts";
import { awaitingRuling } from "../../run/review.ts";
import type { Run } from "../../run/run.ts";
import { findChange } from "../../run/stories.ts";
import type { Assignment } from "./assignment.ts";
import { clipped, describeIssues, foreignKeys, type Result } from "./result.ts";
import { openAtTip } from "./run.ts";
import { runSession } from "./session.ts";

const MOST_FINDINGS = 20;
const LONGEST_FINDING = 4000;
const LONGEST_TITLE = 120;

const findingSchema = z.preprocess(
  (value) => (typeof value === "string" ? { title: value } : value),
  z.looseObject({
    criteria: z.array(clipped(1000)).optional().catch(undefined),
    story: z.string().optional().catch(undefined),
  }),
);

const verdictSchema = z.object({
  findings: z.array(findingSchema),
  rulings: z
    .array(
      z.object({
        story: z.string(),
        ok: z.boolean(),
        why: clipped(2000).default(""),
        person: z.array(z.number()).optional().catch(undefined),
      }),
    )
    .default([]),
});

/** The closing review. Whatever it does to its checkout is thrown away. */
export async function attemptReview(assignment: Assignment): Promise<AttemptEnd> {
  const { run, place } = assignment;
  const start = await openAtTip(assignment, true);
  const since = run.review.commit && (await place.repository.has(run.review.commit)) ? run.review.commit : undefined;
  const session = await runSession(assignment, (setting) => reviewPrompt(setting, since), {
    start,
    objections: async (result) => objectionsTo(run, verdictIn(run, result)),
  });
  if (!("result" in session)) return { ...session.told, outcome: session.outcome };
  const verdict = verdictIn(run, session.result);
  const isSilent = verdict.as === "failed" && !session.isModel;
  return { ...session.told, outcome: isSilent ? { as: "unreviewed" } : verdict };
}

function verdictIn(run: Run, result: Result): Outcome {
  const { data, error } = verdictSchema.safeParse(result);
  if (!data) return { as: "failed", reason: `The review gave no verdict. ${describeIssues(error)}.` };
  // A refusal may be under any of them.
  const unread = foreignKeys(result).filter((key) => !(key in data) && JSON.stringify(result[key]).length > 2);
  if (unread.length > 0 && data.findings.length === 0)
    return {
      as: "failed",
      reason: `The review's verdict must be in "findings" and "rulings". Ralph does not read: ${unread.slice(0, 5).join(", ")}.`,
    };
  const idOf = (story: string | undefined) => (story === undefined ? undefined : findChange(run, story.trim())?.id);
  const findings = data.findings.slice(0, MOST_FINDINGS).map(({ title, criteria, story, ...rest }) => {
    const parts = Object.values(rest).filter((part) => typeof part === "string" || typeof part === "number");
    const heading = String(title ?? rest.summary ?? parts[0] ?? "Review finding");
    return {
      title: heading.slice(0, LONGEST_TITLE),
      description: [heading.length > LONGEST_TITLE ? heading : "", ...parts]
        .join("\n")
        .trim()
        .slice(0, LONGEST_FINDING),
      criteria: criteria?.filter(Boolean).slice(0, 10),
      story: idOf(story),
    };
  });
  const strays = data.rulings.filter(({ story, ok }) => !ok && !idOf(story));
  return {
    as: "reviewed",
    findings: [
      ...findings,
      ...strays.map(({ story, why }) => ({ title: `Finish ${story}`.slice(0, LONGEST_TITLE), description: why })),
    ],
    rulings: data.rulings.map((ruling) => ({ ...ruling, story: idOf(ruling.story) ?? ruling.story })),
  };
}

function objectionsTo(run: Run, verdict: Outcome): string[] {
  if (verdict.as !== "reviewed") return "reason" in verdict ? [verdict.reason] : [];
  const unruled = awaitingRuling(run).filter(({ id }) => !verdict.rulings?.some(({ story }) => story === id));
  return unruled.length > 0 ? [`"rulings" has no entry for ${unruled.map(({ id }) => id).join(", ")}.`] : [];
}
