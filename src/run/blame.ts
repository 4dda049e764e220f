import { askAboutIntegrity } from "./harness-questions.ts";
import type { CheckResult, Run } from "./run.ts";
import { asStory, changeById, isChore } from "./stories.ts";
import { fail, isOptional, skip } from "./story.ts";
import { dissolve, leaveTrain } from "./train.ts";
import { isProof, lastGreen, namesOf, redResults } from "./verdicts.ts";

/** Takes the first unproven car off the train: its parent is green and it is not. */
export function eject(run: Run, at: number): void {
  const { cleared } = lastGreen(run);
  const car = run.train.cars[cleared];
  const verdict = car?.red;
  const change = changeById(run, car?.change);
  if (!change || !verdict) return;
  // An earlier story's criteria have held on its own commit since. Later stories are free to build on or replace it.
  const red = redResults(run, verdict).filter((result) => !isProof(result) || result.story === change.id);
  if (red.length === 0) {
    delete car.red;
    return;
  }
  const isWeakened = red.some(isIntegrity);
  const summary = isWeakened ? "It weakens the checks, which the story does not ask for." : summaryOf(run, red);
  if (isChore(change) && change.kind === "record") {
    run.train.cars.splice(cleared, 1);
    skip(change, undefined);
    run.plan.warnings.push(`Progress was not recorded in ${run.source.path}. ${summary}`);
    dissolve(run, cleared);
    return;
  }
  leaveTrain(run, change.id);
  const { settings, review } = run;
  // A review that has ended saw work that is about to change.
  review.owed ||= settings.review && asStory(change)?.origin === "plan" && review.rounds < settings.limits.reviews;
  const attempt = change.attempts.findLast(({ outcome }) => outcome === "changed");
  if (attempt) Object.assign(attempt, { outcome: "red", detail: summary });
  const failure = { summary, verdict: { commit: verdict.commit, results: red } };
  const { tries } = change;
  const isLastTry = tries.failure?.verdict?.results.some(isIntegrity) || tries.failures + 1 >= settings.limits.attempts;
  if (isWeakened && isLastTry && !isOptional(change)) askAboutIntegrity(run, change, failure, at);
  else fail(run, change, failure, at);
}

function isIntegrity({ kind }: CheckResult): boolean {
  return kind === "integrity";
}

function summaryOf(run: Run, red: readonly CheckResult[]): string {
  if (red.every(isProof)) return `Its proof failed: ${namesOf(red)}.`;
  const { verdict } = lastGreen(run);
  const wasLeftOut =
    verdict?.partial &&
    red.some(({ kind, name }) => kind === "gate" && !verdict.results.some((each) => each.name === name));
  const doubt = wasLeftOut
    ? " A final gate did not run on the stories before this one, so the cause may lie in them."
    : "";
  return `The gates failed: ${namesOf(red)}.${doubt}`;
}
