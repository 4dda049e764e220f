import * as z from "zod";
import { runPrompt } from "../prompts/run.ts";
import type { AttemptEnd, Outcome } from "../run/events.ts";
import { tipOf } from "../run/stories.ts";
import type { Job } from "./job.ts";
import type { Result } from "./result.ts";
import { runSession } from "./session.ts";

const MOST_FINDINGS = 20;
const LONGEST_FINDING = 4000;

const findingSchema = z.union([
  z.string().transform((title): Record<string, unknown> => ({ title })),
  z.record(z.string(), z.unknown()),
]);

/** A session that only reads: whatever it does to its checkout is thrown away. */
export async function attemptForRun(job: Job, kind: "link" | "review"): Promise<AttemptEnd> {
  // Only a reviewer needs to run anything.
  await openAtTip(job, kind === "review");
  const session = await runSession(job, (setting) => runPrompt(setting, kind));
  return { ...session.told, outcome: "claim" in session ? ANSWERS[kind](session.claim) : session.outcome };
}

export async function openAtTip({ place, station, run, task, signal }: Job, needsSetup: boolean): Promise<void> {
  const contents = { head: tipOf(run), tree: await place.repository.treeOf(tipOf(run)) };
  await (needsSetup
    ? station.prepare(contents, signal, task.kind)
    : Promise.all([station.workspace.fill(contents), station.seat.refresh()]));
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
