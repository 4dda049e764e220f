import type { Run } from "../run/run.ts";
import { allAttempts, listedChanges } from "../run/status.ts";
import { changesOf, isSettled } from "../run/stories.ts";
import { cost, duration, storyCount } from "./figures.ts";

/** The few lines that a terminal keeps up to date while a run goes: totals, slots and the train. */
export function liveLines(run: Run, since: number, now: number): string[] {
  const stories = listedChanges(run);
  const owners = [
    { title: "", attempts: run.attempts },
    ...changesOf(run).map(({ id, title, attempts }) => ({ title: `${id} ${title}`, attempts })),
  ];
  const slots = owners
    .flatMap(({ title, attempts }) =>
      attempts.filter(({ endedAt }) => endedAt === undefined).map((attempt) => ({ ...attempt, title })),
    )
    .sort((a, b) => a.slot - b.slot)
    .map(
      ({ slot, kind, startedAt, title }) =>
        `  slot ${slot + 1}  ${kind.padEnd(9)} ${duration(now - startedAt).padStart(9)}  ${title}`,
    );
  const checking = new Set(run.train.checks.map(({ commit }) => commit));
  const cars = run.train.cars.map(
    ({ change, commit, red }) => `${change}${red ? " (red)" : checking.has(commit) ? " (gates)" : ""}`,
  );
  const progress = stories.length > 0 ? `${stories.filter(isSettled).length} of ${storyCount(stories.length)} · ` : "";
  return [
    `${progress}${duration(now - since)} · cost: ${cost(allAttempts(run))}`,
    ...slots,
    ...(cars.length > 0 ? [`  train   ${cars.join(" ← ")}`] : []),
  ];
}
