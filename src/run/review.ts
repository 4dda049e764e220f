import { isAboard, isAllAboard, needsNoChange } from "./board.ts";
import type { Finding, Outcome } from "./events.ts";
import type { Change, Run, RunStory } from "./run.ts";
import type { Settings } from "./settings.ts";
import { openCriteria } from "./standing.ts";
import { isIn } from "./stories.ts";
import { addStory, isOptional } from "./story.ts";
import { lastGreen, redResults } from "./verdicts.ts";

// The closing review: when it is owed, what it has to rule on, and what follows from its verdict.

export function isReviewed({ review, limits }: Settings): boolean {
  return review && limits.reviews > 0;
}

/** The stories whose work, or whose word that none was needed, goes to the review. Notes for later runs are no code. */
export function reviewable({ stories }: Run): RunStory[] {
  return stories.filter((story) =>
    isAboard(story) ? story.origin !== "learn" : isIn(story, "satisfied") && !isOptional(story),
  );
}

export function unreviewed(run: Run): RunStory[] {
  return reviewable(run).filter(({ review }) => !review);
}

/** A review of part of a plan would only find the rest missing. */
export function expectsReview(run: Run): boolean {
  return isReviewed(run.settings) && !run.stories.some((story) => isIn(story, "deferred"));
}

export function owesReview(run: Run): boolean {
  return expectsReview(run) && unreviewed(run).length > 0;
}

/** The tip is what will ship, and has passed. */
export function isReadyForReview(run: Run): boolean {
  const { cleared, verdict } = lastGreen(run);
  if (!isAllAboard(run) || cleared < run.train.cars.length) return false;
  return verdict ? redResults(run, verdict).length === 0 || needsNoChange(run) : Boolean(run.settings.workflow.report);
}

/** It changes what the checks ask, and no person has allowed that. */
export function changesChecks({ inspection, allowed }: RunStory): boolean {
  const { files = [], effect } = inspection.changedChecks ?? {};
  return effect !== undefined && !(allowed.checks && files.every(({ path }) => allowed.checks?.includes(path)));
}

/** A person was asked about its changed checks and did not allow them, so no review may do so in their place. */
export function hasRefusedChecks({ questions }: Run, { id, allowed }: Change): boolean {
  return !allowed.checks && questions.some(({ kind, story }) => kind === "integrity" && story === id);
}

/** The stories of which running has left something open. */
export function awaitingRuling(run: Run): RunStory[] {
  return reviewable(run).filter((story) =>
    story.review
      ? story.review.as === "rejected"
      : isIn(story, "satisfied") || changesChecks(story) || openCriteria(story).length > 0,
  );
}

export function takeVerdict(
  run: Run,
  commit: string,
  { findings, rulings = [] }: Outcome & { as: "reviewed" },
  summary: string | undefined,
): void {
  const { review, settings } = run;
  for (const story of reviewable(run)) {
    const ruling = rulings.findLast((each) => each.story === story.id);
    if (ruling?.ok) story.review = { as: "accepted", why: ruling.why, person: ruling.person };
    else story.review = ruling ? { as: "rejected", why: ruling.why } : (story.review ?? { as: "read" });
  }
  // A finding that names no story may be about any of them.
  const unexplained = rejected(run).filter(({ id }) => findings.every(({ story = id }) => story !== id));
  const all = [...findings.map(({ story: _, ...finding }) => finding), ...unexplained.map(asFinding)];
  Object.assign(review, { rounds: review.rounds + 1, failures: 0, error: undefined, summary, commit });
  Object.assign(review, { findings: all, overruled: undefined });
  if (all.length === 0) review.roundsFixed = 0;
  else if (review.roundsFixed++ < settings.limits.reviews) build(run, all);
}

export function goOnUnreviewed(run: Run, why: string): void {
  for (const story of unreviewed(run)) story.review = { as: "unread" };
  Object.assign(run.review, { summary: why, failures: 0 });
}

/** What keeps built work from being ready, once no review is owed. */
export function objectionsOf(run: Run): Finding[] {
  const { findings, overruled } = run.review;
  const standing = findings.length > 0 && overruled === undefined ? findings : rejected(run).map(asFinding);
  return [...standing, ...unruled(run).map(asFinding)];
}

export function fixObjections(run: Run): void {
  const objections = objectionsOf(run);
  for (const story of unruled(run)) story.review = { as: "rejected", why: "A person refused its changed checks." };
  run.review.roundsFixed = 0;
  build(run, objections);
}

export function overruleObjections(run: Run, by: string): void {
  for (const story of unruled(run))
    story.allowed.checks = story.inspection.changedChecks?.files.map(({ path }) => path);
  for (const story of rejected(run)) story.review = { as: "overruled", why: whyOf(story) ?? "", by };
  Object.assign(run.review, { overruled: by, roundsFixed: 0 });
}

function build(run: Run, findings: readonly Finding[]): void {
  for (const { title, description, criteria } of findings)
    addStory(run, "review", { title, description, criteria: criteria?.length ? [...criteria] : [title] });
  run.review.findings = [];
}

function rejected(run: Run): RunStory[] {
  return reviewable(run).filter(({ review }) => review?.as === "rejected");
}

/** Their changed checks landed for the review to rule on, and it has not. */
function unruled(run: Run): RunStory[] {
  return reviewable(run).filter((story) => changesChecks(story) && whyOf(story) === undefined);
}

function whyOf({ review }: RunStory): string | undefined {
  return review && "why" in review ? review.why : undefined;
}

function asFinding(story: RunStory): Finding {
  const why = whyOf(story);
  const { files = [], effect = "" } = story.inspection.changedChecks ?? {};
  if (why !== undefined) {
    const criteria = openCriteria(story).map((number) => story.criteria[number - 1] ?? "");
    return { title: `Finish ${story.id}: ${story.title}`, description: why, criteria };
  }
  const changed = files.map(({ path, why: reason }) => `${path}${reason ? ` (${reason})` : ""}`).join(", ");
  return {
    title: `Make ${story.id} pass the checks as they were`,
    description: `It changed ${changed || "which tests run"}, and no review ruled on that. ${effect}`,
  };
}
