import type { Story } from "../plan/plan.ts";
import { criteriaOf, type Requirement } from "../proof/criteria.ts";
import { holdsOf } from "../run/holds.ts";
import { pick } from "../run/pick.ts";
import type { NewTests, Run, RunStory } from "../run/run.ts";
import {
  allAttempts,
  attemptCount,
  gateNames,
  listedChanges,
  openQuestions,
  spendOf,
  statusOf,
  storyStatuses,
} from "../run/status.ts";
import { asStory, blockerOf, isChore, landingOf, reportOf, settlerOf } from "../run/stories.ts";
import { checksToShow } from "./review.ts";

export interface Summary {
  id: string;
  status: ReturnType<typeof statusOf>;
  title: string;
  branch: string;
  base: string;
  /** Why the run is on hold. */
  reason?: string;
  stories: {
    id: string;
    title: string;
    status: string;
    attempts: number;
    commit?: string;
    /** Who skipped, reverted or marked it. A `done` story that has this was not verified. */
    by?: string;
    reason?: string;
    report?: string;
    /** What its agent said: what it changed, or why nothing had to change. */
    summary?: string;
    criteria?: Requirement[];
    newTests?: NewTests;
    /** The existing checks that it changes, with the reasons that its agent gave. */
    changedChecks?: { path: string; why?: string }[];
    /** What became of it at the closing review. */
    review?: RunStory["review"];
  }[];
  questions: {
    id: string;
    story: string | null;
    text: string;
    context?: string;
    options: string[];
    recommended?: number;
  }[];
  /** The plan that waits for approval. */
  proposal?: {
    hash: string;
    why: string;
    overview: string;
    stories: Pick<Story, "id" | "title" | "description" | "criteria" | "dependsOn">[];
  };
  gates: { name: string; waived: boolean; flaky: boolean }[];
  /** `usd` is null when no attempt reported a cost. `estimatedUsd` is the part of it that is an estimate, if any. */
  cost: {
    usd: number | null;
    estimatedUsd?: number;
    attemptsOfUnknownCost: number;
    tokens: ReturnType<typeof spendOf>["tokens"];
  };
  warnings: string[];
}

/** A run as scripts read it. */
export function summaryOf(run: Run): Summary {
  const statuses = storyStatuses(run);
  const { usd, estimated, unknown, tokens } = spendOf(allAttempts(run));
  const proposed =
    run.proposal?.plan.stories.map((story) => pick(story, ["id", "title", "description", "criteria", "dependsOn"])) ??
    [];
  const stories = listedChanges(run).map((story) => ({
    id: story.id,
    title: story.title,
    status: statuses.get(story.id) ?? story.progress.state,
    attempts: attemptCount(story.attempts),
    commit: landingOf(story)?.commit,
    by: settlerOf(story),
    reason: blockerOf(story),
    report: reportOf(story),
    summary: story.result.summary,
    criteria: isChore(story) ? [] : criteriaOf(story),
    newTests: landingOf(story) && story.inspection.newTests,
    changedChecks: checksToShow(story)?.files.map((file) => pick(file, ["path", "why"])),
    review: asStory(story)?.review,
  }));
  return {
    id: run.id,
    status: statusOf(run),
    title: run.proposal?.plan.title || run.plan.title,
    branch: run.branch,
    base: run.base.branch,
    reason: holdsOf(run)[0]?.reason,
    stories:
      run.revision > 0 ? stories : proposed.map(({ id, title }) => ({ id, title, status: "proposed", attempts: 0 })),
    questions: openQuestions(run).map(({ id, story = null, text, context, options, recommended }) => ({
      id,
      story,
      text,
      context,
      options,
      recommended,
    })),
    proposal: run.proposal && {
      hash: run.proposal.hash,
      why: run.proposal.why,
      overview: run.proposal.plan.overview,
      stories: proposed,
    },
    gates: gateNames(run).map((name) => ({
      name,
      waived: run.gates.waived.includes(name),
      flaky: run.gates.flaky.includes(name),
    })),
    cost: {
      usd: unknown > 0 && usd === 0 ? null : usd,
      ...(estimated > 0 && { estimatedUsd: estimated }),
      attemptsOfUnknownCost: unknown,
      tokens,
    },
    warnings: run.plan.warnings,
  };
}
