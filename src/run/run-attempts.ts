import { checkLink } from "../plan/order.ts";
import { touchesIn } from "../plan/touches.ts";
import type { EventOf, Finding } from "./events.ts";
import { askAboutReview } from "./harness-questions.ts";
import { planOf } from "./plan-view.ts";
import { causeOf } from "./planning.ts";
import { goOnUnreviewed, takeVerdict } from "./review.ts";
import { relink } from "./revisions.ts";
import type { Attempt, Run } from "./run.ts";
import { addStory } from "./story.ts";

type Ended = EventOf<"attemptEnded">;

const REVIEW_TRIES = 2;

/** The end of a `link` or `review` session. */
export function runAttemptEnded(run: Run, attempt: Attempt, event: Ended): undefined {
  if (attempt.outcome === "interrupted") return;
  if (attempt.kind === "link") linkEnded(run, event);
  else if (attempt.kind === "review") reviewEnded(run, attempt, event);
}

function linkEnded(run: Run, { outcome }: Ended): void {
  const graph = outcome.as === "linked" ? checkLink(planOf(run).stories, outcome.graph) : undefined;
  run.linked = graph ?? {};
  if (outcome.as === "linked") noteFiles(run, outcome.files);
  if (graph) relink(run);
  else run.plan.warnings.push("The link session gave no valid graph, so the stories run in the plan's order.");
}

function noteFiles({ stories }: Run, answer: unknown): void {
  const lists = new Map(Object.entries(typeof answer === "object" ? (answer ?? {}) : {}));
  for (const story of stories) {
    const touches = touchesIn(lists.get(story.id), stories.length);
    if (touches) story.touches = touches;
  }
}

function reviewEnded(run: Run, attempt: Attempt, { outcome, summary, at }: Ended): void {
  const { review } = run;
  if (outcome.as === "unreviewed") goOnUnreviewed(run, "The reviewer gave no verdict.");
  else if (outcome.as === "reviewed") takeVerdict(run, attempt.start, outcome, summary);
  else {
    review.error = causeOf(outcome);
    if (++review.failures >= REVIEW_TRIES) askAboutReview(run, at);
  }
}

export function addFindings(run: Run, origin: "request" | "ci", findings: readonly Finding[]): undefined {
  for (const finding of findings) addStory(run, origin, finding);
}
