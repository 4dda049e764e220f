import { isAllAboard } from "../run/board.ts";
import type { Gate } from "../run/gates.ts";
import type { CheckResult, Run, Verdict } from "../run/run.ts";
import { changesOf, tipOf } from "../run/stories.ts";

/** Nothing is left to come on top of this commit. */
export function isLastCheck(run: Run, commit: string): boolean {
  return commit === tipOf(run) && isAllAboard(run);
}

/** The gates that a commit owes. `baseline` is the verdict that it stands on, when that is known. */
export function dueGates(run: Run, commit: string, gates: readonly Gate[], baseline: Verdict | undefined): Gate[] {
  if (!baseline || commit === run.head || isLastCheck(run, commit)) return [...gates];
  // A final gate that has failed runs until it passes: that is how its cause is found, and its repair proven.
  const verdicts = [
    baseline,
    ...run.train.cars.map(({ red }) => red),
    ...changesOf(run).map((story) => (story.progress.state === "queued" ? story.tries.failure?.verdict : undefined)),
  ];
  const red = new Set(
    verdicts.flatMap((verdict) => verdict?.results.flatMap(({ name, ok }) => (ok ? [] : name)) ?? []),
  );
  return gates.filter(({ name, final }) => !final || red.has(name));
}

/** The result that stands in for running a gate again on the same contents. */
export function standingResult(
  name: string,
  fingerprint: string | undefined,
  baseline: Verdict | undefined,
): CheckResult | undefined {
  const earlier = baseline?.results.find((result) => result.name === name);
  if (!earlier?.ok || fingerprint === undefined || earlier.fingerprint !== fingerprint) return undefined;
  return { kind: "gate", name, ok: true, skipped: true, ms: 0, output: "", fingerprint, tests: earlier.tests };
}
