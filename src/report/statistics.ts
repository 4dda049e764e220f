import type { Attempt, Run, RunStory } from "../run/run.ts";
import { allAttempts, spendOf, statusOf, type Total } from "../run/status.ts";
import { isSettled, landingOf } from "../run/stories.ts";

const HOUR_MS = 3_600_000;

/** The stories that this run's agents finished, and when. */
function finished(run: Run): { story: RunStory; at: number }[] {
  return run.stories.flatMap((story) => {
    const isMet = story.progress.state === "done" || story.progress.state === "satisfied";
    const at = landingOf(story)?.at ?? story.attempts.at(-1)?.endedAt;
    return isMet && at !== undefined ? { story, at } : [];
  });
}

function remaining(run: Run): RunStory[] {
  return run.stories.filter((story) => !isSettled(story));
}

/** The time during which any agent was at work, so a night spent waiting for an answer does not count. */
export function activeMs(run: Run): number {
  let total = 0;
  let covered = 0;
  for (const { startedAt, endedAt = run.ledger.updatedAt } of allAttempts(run).sort(
    (a, b) => a.startedAt - b.startedAt,
  )) {
    total += Math.max(0, endedAt - Math.max(startedAt, covered));
    covered = Math.max(covered, endedAt);
  }
  return total;
}

/** Stories finished per active hour. Nothing until there is one. */
export function velocity(run: Run): number | undefined {
  const [count, ms] = [finished(run).length, activeMs(run)];
  return count > 0 && ms > 0 ? (count * HOUR_MS) / ms : undefined;
}

/** Where the pace so far leads. There is a time only while the run moves, and a cost only if every one is known. */
export function projection(run: Run): { finishAt?: number; usd?: number } {
  const left = remaining(run);
  const perHour = velocity(run);
  if (perHour === undefined || left.length === 0 || run.closed) return {};
  const finishAt = Math.round(run.ledger.updatedAt + (left.length * HOUR_MS) / perHour);
  const samples = finished(run).map(({ story }) => story.attempts);
  const sampled = spendOf(samples.flat());
  const usual = sampled.usd / samples.length;
  const owed = left.reduce((sum, story) => sum + Math.max(0, usual - spendOf(story.attempts).usd), 0);
  return {
    ...(statusOf(run) === "running" && { finishAt }),
    ...(sampled.unknown === 0 && { usd: spendOf(allAttempts(run)).usd + owed }),
  };
}

/** How many of today's stories were still to do: at the start, and after each one that was finished. */
export function burnDown(run: Run): { at: number; stories: number }[] {
  const times = finished(run).map(({ at }) => at);
  const total = times.length + remaining(run).length;
  return [run.createdAt, ...times.sort((a, b) => a - b)].map((at, done) => ({ at, stories: total - done }));
}

/** The total spent: at the start, and after each attempt of known cost. */
export function costOverTime(run: Run): { at: number; usd: number }[] {
  const costs = allAttempts(run).flatMap(({ endedAt: at, usd }) =>
    at === undefined || usd === undefined ? [] : { at, usd },
  );
  const points = [{ at: run.createdAt, usd: 0 }];
  for (const { at, usd } of costs.sort((a, b) => a.at - b.at))
    points.push({ at, usd: (points.at(-1)?.usd ?? 0) + usd });
  return points;
}

/** Commonest first. An attempt that has not ended counts as `running`. */
export function attemptsByOutcome(run: Run): { outcome: string; attempts: number }[] {
  const counts = new Map<string, number>();
  for (const { outcome = "running" } of allAttempts(run)) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
  return [...counts].map(([outcome, attempts]) => ({ outcome, attempts })).sort((a, b) => b.attempts - a.attempts);
}

/** In the plan's order. Phases that have had no attempt are left out. */
export function tokensByPhase(run: Run): { phase: string; tokens: Total["tokens"] }[] {
  const phases = new Map<string, Attempt[]>();
  const rows = [
    ...run.stories.map(({ phase, origin, attempts }) => ({
      phase: phase ?? (origin === "plan" ? "Stories" : "Added stories"),
      attempts,
    })),
    { phase: "Added stories", attempts: run.chores.flatMap(({ attempts }) => attempts) },
    { phase: "Planning and review", attempts: run.attempts },
  ];
  for (const { phase, attempts } of rows.filter((row) => row.attempts.length > 0)) {
    const known = phases.get(phase);
    if (known) known.push(...attempts);
    else phases.set(phase, [...attempts]);
  }
  return [...phases].map(([phase, attempts]) => ({ phase, tokens: spendOf(attempts).tokens }));
}
