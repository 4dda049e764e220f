import { askAboutIntegrity } from "./harness-questions.ts";
import type { CheckResult, Run } from "./run.ts";
import { changeById, isChore } from "./stories.ts";
import { fail, isOptional, skip, unmerge } from "./story.ts";
import { dissolve, leaveTrain } from "./train.ts";
import { isIntegrity, isProof, lastGreen, namesOf, redResults } from "./verdicts.ts";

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
  const changed = red.find(isIntegrity);
  const summary = changed
    ? `It changes existing checks${changed.isDeclared ? "" : " without declaring that"}.`
    : summaryOf(run, red);
  if (isChore(change) && change.kind === "record") {
    run.train.cars.splice(cleared, 1);
    skip(change, undefined);
    run.plan.warnings.push(`Progress was not recorded in ${run.source.path}. ${summary}`);
    dissolve(run, cleared);
    return;
  }
  leaveTrain(run, change.id);
  if (!changed && change.work?.merged) {
    unmerge(change, { commit: verdict.commit, results: red });
    return;
  }
  const attempt = change.attempts.findLast(({ outcome }) => outcome === "changed");
  if (attempt && !changed?.isDeclared) Object.assign(attempt, { outcome: "red", detail: summary });
  const failure = { summary, verdict: { commit: verdict.commit, results: red } };
  const { tries } = change;
  const isLastTry =
    tries.failure?.verdict?.results.some(isIntegrity) || tries.failures + 1 >= run.settings.limits.attempts;
  if (changed && (changed.isDeclared || isLastTry) && !isOptional(change)) askAboutIntegrity(run, change, failure, at);
  else fail(run, change, failure, at);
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
