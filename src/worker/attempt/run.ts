import * as z from "zod";
import { runPrompt } from "../../prompts/run.ts";
import type { AttemptEnd, Outcome } from "../../run/events.ts";
import { tipOf } from "../../run/stories.ts";
import type { Assignment } from "./assignment.ts";
import type { Result } from "./result.ts";
import { runSession } from "./session.ts";

const MOST_FINDINGS = 20;
const LONGEST_FINDING = 4000;

const findingSchema = z.union([
  z.string().transform((title): Record<string, unknown> => ({ title })),
  z.record(z.string(), z.unknown()),
]);

/** A session that only reads: whatever it does to its checkout is thrown away. */
export async function attemptForRun(assignment: Assignment, kind: "link" | "review"): Promise<AttemptEnd> {
  // Only a reviewer needs to run anything.
  await openAtTip(assignment, kind === "review");
  const session = await runSession(assignment, (setting) => runPrompt(setting, kind));
  return { ...session.told, outcome: "result" in session ? ANSWERS[kind](session.result) : session.outcome };
}

export async function openAtTip(
  { place, checkout, run, task, signal }: Assignment,
  needsSetup: boolean,
): Promise<void> {
  const contents = { head: tipOf(run), tree: await place.repository.treeOf(tipOf(run)) };
  await (needsSetup
    ? checkout.prepare(contents, signal, task.kind)
    : Promise.all([checkout.workspace.fill(contents), checkout.seat.refresh()]));
}

const ANSWERS: Record<"link" | "review", (result: Result) => Outcome> = {
  link: (result) => ({ as: "linked", graph: result.dependsOn ?? result.graph ?? result.stories }),
  review(result) {
    const { data } = z.array(findingSchema).safeParse(result.findings ?? []);
    if (!data) return { as: "failed", reason: "The review's findings are not a list." };
    const findings = data.slice(0, MOST_FINDINGS).map(({ title, ...rest }) => {
      const parts = Object.values(rest).filter((part) => typeof part === "string" || typeof part === "number");
      const heading = String(title ?? rest.summary ?? parts[0] ?? "Review finding");
      return {
        title: heading.slice(0, 120),
        description: [heading.length > 120 ? heading : "", ...parts].join("\n").trim().slice(0, LONGEST_FINDING),
      };
    });
    return { as: "reviewed", findings };
  },
};
