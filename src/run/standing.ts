import { isManual } from "../plan/wording.ts";
import type { RunStory } from "./run.ts";
import { isIn } from "./stories.ts";
import { isProof, type ProofOf } from "./verdicts.ts";

/** How far a criterion is shown to be met. */
export type Standing = "proven" | "holds" | "reviewed" | "unchecked" | "failed";

/** Whether the story's last trip to the gates ended on this proof. */
export function failedOn({ tries }: RunStory, { kind, number }: Omit<ProofOf, "story">): boolean {
  return (
    tries.failure?.verdict?.results.some(
      (result) => isProof(result) && result.kind === kind && result.number === number,
    ) ?? false
  );
}

/** The plan, the builder or the reviewer says that no program can settle it. Their word can only withhold proof. */
export function needsPerson({ criteria, result, review }: RunStory, number: number): boolean {
  return (
    isManual(criteria[number - 1] ?? "") ||
    (result.evidence ?? []).some(({ criterion, person }) => criterion === number && person !== undefined) ||
    (review?.as === "accepted" && (review.person ?? []).includes(number))
  );
}

/** What the runs have shown of a criterion, counted from 1. */
export function shownByRuns(story: RunStory, number: number): "proven" | "holds" | "unchecked" {
  const { proven, holds, lapsed } = story.inspection;
  if (lapsed?.includes(number) || needsPerson(story, number)) return "unchecked";
  return proven?.includes(number) ? "proven" : holds?.includes(number) ? "holds" : "unchecked";
}

export function openCriteria(story: RunStory): number[] {
  return story.criteria.flatMap((_, index) => (shownByRuns(story, index + 1) === "proven" ? [] : index + 1));
}

export function standingOf(story: RunStory, number: number): Standing {
  if (!isIn(story, "done", "satisfied")) return failedOn(story, { kind: "criterion", number }) ? "failed" : "unchecked";
  const shown = shownByRuns(story, number);
  if (shown !== "proven" && story.review?.as === "rejected") return "failed";
  return shown === "unchecked" && story.review?.as === "accepted" && !needsPerson(story, number) ? "reviewed" : shown;
}
